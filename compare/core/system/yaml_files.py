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
from ruamel.yaml.events import CollectionEndEvent, CollectionStartEvent, Event
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError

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
# A comment has a space after its `#`, or stands well apart. These read as part of the value.
_NUMBER = r"[ \t]+#[\w-]*\d.*"
_IN_PROSE = re.compile(rf"{_NUMBER}| # \d.*| #[^\s#].*")
_AFTER_A_WORD = re.compile(_NUMBER)
_FOR_A_VALUE = re.compile(rf"[ \t]*:?({_NUMBER}| #[^\s#].*)")
_NEXT_LINE = re.compile(r"[ \t]*\r?\n( +)#\d.*")
_IN_BRACES = re.compile(r" #[^#]*[\]}]")
_HASH = "put the whole value in quotes"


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
    except _Slip as slip:
        line, problem = slip.args
    except MarkedYAMLError as error:
        line, problem = _cause_of(error, text)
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
            raise _slip(event, _TOO_DEEP)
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
            raise _slip(node, "its aliases make too many values; use fewer")
        if len(place) > MAX_DEPTH:
            raise _slip(node, _TOO_DEEP)
        if isinstance(node, SequenceNode):
            return [self.value(item, (*place, str(at))) for at, item in enumerate(node.value)]
        if isinstance(node, MappingNode):
            return self._mapping(node, place)
        return self._scalar(node, place, key)

    def _mapping(self, node: MappingNode, place: Place) -> dict[str, Any]:
        if not all(isinstance(key, ScalarNode) for key, _ in node.value):
            raise _slip(node, "a list or mapping stands for a name; put it in quotes")
        if self.by_hand:
            _check_names(node, self.text)
        mapping = {
            k.value: self.value(item, (*place, k.value.lower()), k) for k, item in node.value
        }
        merged = mapping.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise _slip(node, "`<<` takes a mapping; give it one")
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
            _check_hash(node, key, self.text, is_text=is_text)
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
                raise _slip(node, f"{written[:40]!r}: {why}; correct it") from None
        return json.loads(written.lower()) if is_literal else written


class _Slip(Exception):
    """YAML that does not mean what its writer thinks: a line's number, and what is wrong."""


def _slip(node: Node | Event, problem: str) -> _Slip:
    return _Slip(node.start_mark.line + 1, problem)


def _check_hash(node: ScalarNode, key: Node | None, text: str, *, is_text: bool) -> None:
    """After a space, `#` starts a comment, even in the middle of a sentence."""
    is_prose, end = is_text or " " in node.value, node.end_mark.index
    cut = None
    if key and (not node.value or (is_text and key.end_mark.line < node.start_mark.line)):
        cut = _FOR_A_VALUE.match(text, key.end_mark.index)
    if node.value or not key:
        cut = cut or (_IN_PROSE if is_prose else _AFTER_A_WORD).match(text, end)
        below = _NEXT_LINE.match(text, end)
        if below and key and is_prose and len(below[1]) > key.start_mark.column:
            cut = below
    if cut:
        lost = _shown(cut[0][cut[0].index("#") :].strip())
        problem = f"`{lost}` would be dropped as a comment; {_HASH}, or start a comment with `  # `"
        raise _Slip(text.count("\n", 0, cut.end()) + 1, problem)


def _check_names(node: MappingNode, text: str) -> None:
    seen, before = set(), None
    for key, item in node.value:
        # Inside braces a comma ends a value, and YAML takes the rest for a name.
        has_colon = text[key.end_mark.index : key.end_mark.index + 80].lstrip().startswith(":")
        if node.flow_style and not has_colon and isinstance(before, ScalarNode):
            is_number = before.value[-1:].isdigit() and key.value[:1].isdigit()
            whole = ("," if is_number else ", ").join(map(_shown, (before.value, key.value)))
            remedy = "write a number as in 1234.50" if is_number else "put it in quotes"
            raise _slip(key, f"inside braces, the comma cuts `{whole}` in two; {remedy}")
        if key.value.lower() in seen:
            raise _slip(key, f"`{_shown(key.value)}` is given twice; keep one")
        seen.add(key.value.lower())
        before = item


def _cause_of(error: MarkedYAMLError, text: str) -> tuple[int, str]:
    """The line and the likely cause of a syntax error."""
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    line = min(line, text.count("\n") + 1)  # The parser adds a line end where the file has none.
    if "flow" in (error.context or "") and error.context_mark:
        opened = error.context_mark.line
        if _IN_BRACES.search("".join(text.split("\n")[opened : opened + 1])):
            return opened + 1, f"a `#` turns the rest of the line into a comment; {_HASH}"
        if error.problem_mark and text.startswith("?", error.problem_mark.index):
            return line, f"inside braces, a `?` ends a value; {_HASH}"
    if error.problem_mark and text.startswith("\t", error.problem_mark.index):
        return line, "not valid YAML (a tab); indent with spaces"
    if ":\xa0" in "".join(text.split("\n")[max(0, line - 2) : line]):
        return line, "not valid YAML (a no-break space follows a colon); type a plain space"
    return line, f"not valid YAML ({error.problem}); correct it"


def _shown(written: str) -> str:
    return repr(written[:40])[1:-1]
