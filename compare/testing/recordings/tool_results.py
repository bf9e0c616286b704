"""Reads a tool's result by its structure, and beside results that are known to be successes."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from enum import IntEnum
from typing import Any

from compare.core.evidence.messages import ToolResult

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
