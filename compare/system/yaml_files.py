"""Reads the YAML that people write by hand, and remembers the line of every value."""

import json
import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from shared.airline.spellings import AMBIGUOUS_NUMBER
from shared.encodings import decode
from shared.errors import InputError

MAX_DEPTH = 100
_MAX_VALUES = 100_000
"""How many values aliases may add to a file."""
_LITERAL = re.compile(r"true|false|-?(0|[1-9]\d{0,17})(\.\d+)?", re.IGNORECASE)
_TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep, or holds itself; flatten it"
Place = tuple[str, ...]
"""The keys, in lower case, and the indexes that lead to a value."""


@dataclass(frozen=True)
class YamlFile:
    content: Any
    lines: dict[Place, int]

    def locate(self, steps: Sequence[int | str]) -> Place:
        """The value that a validation error is about."""
        place: Place = ()
        for step in steps:  # Steps that are not in the file name the branches of a union.
            inner = (*place, str(step).lower())
            place = inner if inner in self.lines else place
        return place


def read_yaml(
    path: Path, max_bytes: int, texts: Collection[str] = (), typed: Collection[str] = ()
) -> YamlFile:
    """Unlike YAML 1.1, this leaves `no`, `yes` and dates as the words that they are.

    The keys in `texts` hold text even if it looks like a number. Under the keys in `typed`,
    values have the types of YAML 1.1.
    """
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path} is over the limit of {max_bytes // 10**6} MB; shorten it")
        text = decode(path.read_bytes())
        reader, root = _Reader(path, text, texts, typed), yaml.compose(text, yaml.BaseLoader)
        return YamlFile(reader.value(root, ()) if root else None, {(): 1} | reader.lines)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; make it readable") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not text in a known encoding; save it as UTF-8") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = f"not valid YAML ({error.problem}); correct it"
        if ":\xa0" in "".join(text.split("\n")[max(0, line - 2) : line]):
            problem = "not valid YAML (a no-break space follows a colon); type a plain space"
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        problem = f"it holds the control character U+{error.character:04X}; remove it"
    except RecursionError:
        line, problem = 1, _TOO_DEEP
    raise InputError(f"{path}, line {line}: {problem}")


class _Reader:
    def __init__(
        self, path: Path, text: str, texts: Collection[str], typed: Collection[str]
    ) -> None:
        self.lines: dict[Place, int] = {}
        self._path, self._text, self._texts, self._typed = path, text, texts, set(typed)
        self._values_left = _MAX_VALUES + len(text)

    def value(self, node: yaml.Node, place: Place) -> Any:
        self.lines.setdefault(place, node.start_mark.line + 1)
        self._values_left -= 1
        if self._values_left < 0:
            raise self._refusal(node, "its aliases make too many values; use fewer")
        if len(place) > MAX_DEPTH:
            raise self._refusal(node, _TOO_DEEP)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, (*place, str(at))) for at, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        return self._scalar(node, place)

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        seen, before = set(), None
        for key, item in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._refusal(key, "a list or mapping stands for a name; put it in quotes")
            if node.flow_style:
                self._check_comma(before, key, item)
            if key.value.lower() in seen:
                raise self._refusal(key, f"`{_shown(key)}` is given twice; keep one")
            seen.add(key.value.lower())
            inner, before = (*place, key.value.lower()), item
            self.lines[inner] = key.start_mark.line + 1
            mapping[key.value] = self.value(item, inner)
        merged = mapping.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise self._refusal(node, "`<<` takes a mapping; give it one")
            mapping = defaults | mapping
        return mapping

    def _check_comma(self, before: yaml.Node | None, key: yaml.Node, item: yaml.Node) -> None:
        """Inside braces a comma ends a value, and YAML takes the rest for a name."""
        between = self._text[key.end_mark.index : item.end_mark.index]
        if ":" in between or not isinstance(before, yaml.ScalarNode):
            return
        if before.value[-1:].isdigit() and key.value[:1].isdigit():
            whole, remedy = f"{_shown(before)},{_shown(key)}", "write a number as in 1234.50"
        else:
            whole, remedy = f"{_shown(before)}, {_shown(key)}", "put it in quotes"
        raise self._refusal(key, f"inside braces, the comma cuts `{whole}` in two; {remedy}")

    def _scalar(self, node: yaml.Node, place: Place) -> Any:
        written: str = node.value
        if getattr(node, "style", None) or self._text.startswith("!!str", node.start_mark.index):
            return written
        if written.lower() in ("null", "~"):
            return None
        if place and place[-1] in self._texts:
            return written
        if "." in written and AMBIGUOUS_NUMBER.fullmatch(written):
            logging.getLogger(__name__).warning(
                f"warning: {self._path}, line {node.start_mark.line + 1}: {written} is read as "
                f"{float(written):g}; if you mean {written.replace('.', '')}, leave out the point"
            )
        if not self._typed.isdisjoint(place):
            try:
                return yaml.safe_load(written)
            except ValueError as error:
                raise self._refusal(node, f"`{_shown(node)}`: {error}; correct it") from None
        return json.loads(written.lower()) if _LITERAL.fullmatch(written) else written

    def _refusal(self, node: yaml.Node, problem: str) -> InputError:
        return InputError(f"{self._path}, line {node.start_mark.line + 1}: {problem}")


def _shown(node: yaml.Node) -> str:
    return repr(node.value[:40])[1:-1]
