"""Reads the YAML that people write by hand, and remembers the line of every value."""

import io
import json
import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import CollectionEndEvent, CollectionStartEvent
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError

from compare.core.system import yaml_slips
from compare.shared.airline.spellings import AMBIGUOUS_NUMBER
from compare.shared.encodings import decode
from compare.shared.errors import InputError

MAX_DEPTH = 100
_MAX_VALUES = 100_000
"""How many values aliases may add to a file."""
_LITERAL = re.compile(r"true|false|-?(0|[1-9]\d{0,17})(\.\d+(e[-+]\d\d)?)?", re.IGNORECASE)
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
    path: Path,
    max_bytes: int,
    texts: Collection[str] = (),
    typed: Collection[str] = (),
    *,
    by_hand: bool = True,
) -> YamlFile:
    """This leaves `no`, `007` and dates as the words that they are.

    The keys in `texts` hold text even if it looks like a number. Under the keys in `typed`,
    values have the types of YAML 1.1. Only a file written `by_hand` is searched for slips.
    """
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path} is over the limit of {max_bytes // 10**6} MB; shorten it")
        text = decode(path.read_bytes())
        root = _composed(text)
        reader = _Reader(path, text, texts, set(typed), by_hand, {(): 1}, _MAX_VALUES + len(text))
        return YamlFile(reader.value(root, ()) if root else None, reader.lines)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; make it readable") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not text in a known encoding; save it as UTF-8") from None
    except yaml_slips.Slip as slip:
        line, problem = slip.args
    except MarkedYAMLError as error:
        line, problem = yaml_slips.behind(error, text)
    except ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        problem = f"it holds the control character U+{error.character:04X}; remove it"
    raise InputError(f"{path}, line {line}: {problem}")


def as_yaml(content: Any) -> str:
    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.default_flow_style = False
    writer.representer.sort_base_mapping_type_on_output = False
    writer.dump(content, text)
    return text.getvalue()


def _composed(text: str) -> Node | None:
    depth = 0  # The composer recurses in C, where too deep a file would end the process.
    for event in YAML(typ="safe").parse(text):
        depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise yaml_slips.at(event, _TOO_DEEP)
    root: Node | None = YAML(typ="safe").compose(text)
    return root


@dataclass
class _Reader:
    path: Path
    text: str
    texts: Collection[str]
    typed: set[str]
    by_hand: bool
    lines: dict[Place, int]
    values_left: int

    def value(self, node: Node, place: Place, key: Node | None = None) -> Any:
        self.lines.setdefault(place, (key or node).start_mark.line + 1)
        self.values_left -= 1
        if self.values_left < 0:
            raise yaml_slips.at(node, "its aliases make too many values; use fewer")
        if len(place) > MAX_DEPTH:
            raise yaml_slips.at(node, _TOO_DEEP)
        if isinstance(node, SequenceNode):
            return [self.value(item, (*place, str(at))) for at, item in enumerate(node.value)]
        if isinstance(node, MappingNode):
            return self._mapping(node, place)
        return self._scalar(node, place, key)

    def _mapping(self, node: MappingNode, place: Place) -> dict[str, Any]:
        if not all(isinstance(key, ScalarNode) for key, _ in node.value):
            raise yaml_slips.at(node, "a list or mapping stands for a name; put it in quotes")
        if self.by_hand:
            yaml_slips.check_names(node, self.text)
        mapping = {
            k.value: self.value(item, (*place, k.value.lower()), k) for k, item in node.value
        }
        merged = mapping.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise yaml_slips.at(node, "`<<` takes a mapping; give it one")
            mapping = defaults | mapping
        return mapping

    def _scalar(self, node: Any, place: Place, key: Node | None) -> Any:
        written: str = node.value
        if node.tag == "tag:yaml.org,2002:binary":
            return {"base64_string": written}  # As text, since every other value is JSON.
        if node.style or self.text.startswith("!!str", node.start_mark.index):
            return written
        is_text, is_literal = bool(place) and place[-1] in self.texts, _LITERAL.fullmatch(written)
        if self.by_hand and (is_text or not is_literal):
            yaml_slips.check_hash(node, key, self.text, is_text=is_text)
        if written.lower() in ("null", "~"):
            return None
        if is_text:
            return written
        if self.by_hand and "." in written and AMBIGUOUS_NUMBER.fullmatch(written):
            logging.getLogger(__name__).warning(
                f"warning: {self.path}, line {node.start_mark.line + 1}: {written} is read as "
                f"{float(written):g}; if you mean {written.replace('.', '')}, leave out the point"
            )
        # To the library's YAML 1.1, the letters `y` and `n` are truth values too.
        if not self.typed.isdisjoint(place) and written.lower() not in ("y", "n"):
            try:
                return YAML(typ="safe", pure=True).load(f"%YAML 1.1\n--- {written}")
            except (ValueError, YAMLError) as error:
                why = error if isinstance(error, ValueError) else "not a value"
                raise yaml_slips.at(node, f"{written[:40]!r}: {why}; correct it") from None
        return json.loads(written.lower()) if is_literal else written
