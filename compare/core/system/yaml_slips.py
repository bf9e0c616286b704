"""What people write in YAML that means something other than they think."""

import re

from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.events import Event
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

# A comment has a space after its `#`, or stands well apart. These read as part of the value.
_NUMBER = r"[ \t]+#[\w-]*\d.*"
_IN_PROSE = re.compile(rf"{_NUMBER}| # \d.*| #[^\s#].*")
_AFTER_A_WORD = re.compile(_NUMBER)
_FOR_A_VALUE = re.compile(rf"[ \t]*:?({_NUMBER}| #[^\s#].*)")
_NEXT_LINE = re.compile(r"[ \t]*\r?\n( +)#\d.*")
_IN_BRACES = re.compile(r" #[^#]*[\]}]")
_HASH = "put the whole value in quotes"


class Slip(Exception):
    """A line's number, and what is wrong there."""


def at(node: Node | Event, problem: str) -> Slip:
    return Slip(node.start_mark.line + 1, problem)


def check_hash(node: ScalarNode, key: Node | None, text: str, *, is_text: bool) -> None:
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
        raise Slip(text.count("\n", 0, cut.end()) + 1, problem)


def check_names(node: MappingNode, text: str) -> None:
    seen, before = set(), None
    for key, item in node.value:
        # Inside braces a comma ends a value, and YAML takes the rest for a name.
        has_colon = text[key.end_mark.index : key.end_mark.index + 80].lstrip().startswith(":")
        if node.flow_style and not has_colon and isinstance(before, ScalarNode):
            is_number = before.value[-1:].isdigit() and key.value[:1].isdigit()
            whole = ("," if is_number else ", ").join(map(_shown, (before.value, key.value)))
            remedy = "write a number as in 1234.50" if is_number else "put it in quotes"
            raise at(key, f"inside braces, the comma cuts `{whole}` in two; {remedy}")
        if key.value.lower() in seen:
            raise at(key, f"`{_shown(key.value)}` is given twice; keep one")
        seen.add(key.value.lower())
        before = item


def behind(error: MarkedYAMLError, text: str) -> tuple[int, str]:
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
