"""Reads a tool's result: whether it is like a known success, and which new ids it gives."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any

from compare.core.evidence.messages import JsonObject, ToolResult

_EXCEPTION = re.compile(
    r"\s*([\w.]*(error|exception)(:|\(|\s*$)|error [a-z]+ing\b|an error occurred\b"
    r"|traceback \(most recent|<(tool_use_)?error>)",
    re.IGNORECASE,
)
"""How languages and frameworks open the text of an exception."""
_ERROR_FIELDS = ("error", "errors", "iserror", "errormessage", "exception")
WORD = re.compile(r"\w(?:[\w.:-]*\w)?")
_LONGEST_LITERAL = 100_000


class Likeness(IntEnum):
    """How a result stands to a success of the same call."""

    ERROR = 0
    UNLIKE = 1
    """Other words, or a flag turned off. So may an error look that the wire does not mark."""
    UNSURE = 2
    """No error, and no proof of success: `{"status": "pending"}`."""
    SAME = 3


def is_error(result: ToolResult) -> bool:
    """Whether the wire marks it as an error, or it has the structure of one."""
    return result.is_error or _holds_error(content(result.text))


def likeness(result: ToolResult, successes: Sequence[ToolResult]) -> Likeness:
    found = content(result.text)
    marked_alike = (success for success in successes if success.is_error >= result.is_error)
    if any(result.text == success.text for success in marked_alike):
        return Likeness.SAME
    if result.is_error or _holds_error(found):
        return Likeness.ERROR
    return max((_beside(found, content(one.text)) for one in successes), default=Likeness.UNLIKE)


def content(text: str) -> Any:
    """The object or list that the text spells, in JSON or as Python prints one. Else the text."""
    if text.lstrip()[:1] not in ("{", "[", '"'):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            found = ast.literal_eval(text[:_LONGEST_LITERAL].strip())
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return text
    return found if isinstance(found, dict | list) else text


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    elif value is not None:
        yield value


def words(text: str) -> list[str]:
    return WORD.findall(text)


def is_figure(word: str) -> bool:
    return any(map(str.isdigit, word))


def shape(text: str) -> tuple[str, ...]:
    """The words without the figures, which are ids, times and amounts."""
    return tuple(word for word in words(text) if not is_figure(word))


def _holds_error(found: Any) -> bool:
    if isinstance(found, str):
        return bool(_EXCEPTION.match(found))
    if not isinstance(found, dict):
        return False
    fields = {str(key).lower().replace("_", ""): value for key, value in found.items()}
    status = fields.get("status") or fields.get("statuscode")
    return (
        any(fields.get(name) for name in _ERROR_FIELDS)
        or any(fields.get(name) is False for name in ("ok", "success"))
        or str(status).lower() in ("error", "failed", "failure")
        or (isinstance(status, int) and 400 <= status < 600)
        # Some frameworks put whatever a tool returns under one key.
        or (len(fields) == 1 and _holds_error(*fields.values()))
    )


def _beside(found: Any, success: Any) -> Likeness:
    if isinstance(found, str):
        return _texts_beside(found, success if isinstance(success, str) else str(success))
    if isinstance(found, list):
        return Likeness.SAME if isinstance(success, list) else Likeness.UNSURE
    if not (isinstance(success, dict) and success.keys() <= found.keys()):
        return Likeness.UNSURE
    if len(success) == 1 == len(found):
        (now,), (then,) = found.values(), success.values()
        if isinstance(then, dict | str) and type(now) is type(then) and " " in str(then):
            return _beside(now, then)
    pairs = [(found[key], then) for key, then in success.items()]
    if any(then is True and now is False for now, then in pairs):
        return Likeness.UNLIKE
    return Likeness.SAME if all(_is_kept(now, then) for now, then in pairs) else Likeness.UNSURE


def _is_kept(now: Any, then: Any) -> bool:
    if isinstance(now, str) and isinstance(then, str):
        return shape(now) == shape(then) or (not shape(then) and len(now) == len(then))
    return now is not None or then is None


def _texts_beside(found: str, success: str) -> Likeness:
    now, then = shape(found), shape(success)
    lines = [{shape(line) for line in text.splitlines()} - {()} for text in (found, success)]
    if now == then or (lines[1] and lines[1] <= lines[0]):
        return Likeness.SAME
    new, old = words(found), words(success)
    if len(new) == len(old):
        # A name or a weekday may change, and an id may happen to have no digit.
        changed = [(a, b) for a, b in zip(new, old, strict=True) if shape(a) != shape(b)]
        if 3 * len(changed) <= len(old) or all(len(a) == len(b) for a, b in changed):
            return Likeness.UNSURE
    return Likeness.UNLIKE


class Renames:
    """The ids that the real tools gave, for later calls to use in place of the recorded ones."""

    def __init__(self) -> None:
        self._new: dict[str | float, JsonObject] = {}
        """By recorded value, then by its key. An id has no key, as it is the same anywhere."""

    def learn(self, found: str, recorded: str) -> None:
        for key, old, new in _changed("", content(recorded), content(found)):
            self._new.setdefault(old, {})[key] = new

    def update(self, other: "Renames") -> None:
        self._new |= other._new

    def applied(self, value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            return {key: self.applied(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self.applied(item, name) for item in value]
        if isinstance(value, bool) or not self._new:
            return value
        for key, new in self._new.get(value, {}).items():
            if name.endswith(key):
                return new
        return WORD.sub(self._in_a_sentence, value) if isinstance(value, str) else value

    def _in_a_sentence(self, word: re.Match[str]) -> str:
        return str(self._new.get(word[0], {}).get("", word[0]))


def _changed(key: str, then: Any, now: Any) -> Iterator[tuple[str, str | float, Any]]:
    if then == now:
        return
    if isinstance(then, dict) and isinstance(now, dict):
        for name in then:
            yield from _changed(str(name), then[name], now.get(name))
    elif isinstance(then, list) and isinstance(now, list):
        for old, new in zip(then, now, strict=False):
            yield from _changed(key, old, new)
    elif isinstance(now, str) and (isinstance(then, dict | list) or not key or " " in str(then)):
        was, found = (list(filter(is_figure, words(text))) for text in (str(then), now))
        pairs = zip(was, found, strict=True) if len(was) == len(found) else ()
        yield from (("", old, new) for old, new in pairs if old != new and len(old) > 2)
        if key and isinstance(then, str):
            yield key, then, now
    elif isinstance(then, str) and isinstance(now, str):
        yield "" if is_figure(then) and len(then) > 2 else key, then, now
    elif key and type(then) in (int, float) and type(now) in (int, float):
        yield key, then, now
