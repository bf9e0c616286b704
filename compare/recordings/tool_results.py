"""Reads a real tool's result beside the recorded one, as a model would."""

import json
import re
from collections.abc import Iterator
from typing import Any

from compare.evidence.messages import ToolResult

_OPENS_WITH_ERROR = re.compile(r"\W*(\w*(error|exception)|traceback)\b", re.IGNORECASE)
_TROUBLE = re.compile(
    r"error|exception|traceback|\b(fail(ed|ure)|invalid|interrupted|aborted|rejected|denied"
    r"|unavailable|timed out|cut off|truncated|try again|(was|were) cancell?ed|could not|couldn't"
    r"|unable to|not (been )?(run|executed|completed?))\b",
    re.IGNORECASE,
)
_DONE_BEFORE = re.compile(r"\b(already|duplicate)\b", re.IGNORECASE)
_WORD = re.compile(r"\w(?:[\w.:-]*\w)?")
_OPENING = 200
"""Trouble is announced at the start of a result. Further on, the same words are data."""

Renames = dict[tuple[str, str | float], Any]
"""A recorded value, and what the real tool gave in its place. A number goes with its key."""


def is_error(result: ToolResult) -> bool:
    """Whether it says outright that the call failed."""
    data = _parsed(result.text)
    if not isinstance(data, dict):
        return result.is_error or bool(_OPENS_WITH_ERROR.match(result.text))
    said_so = any(data.get(key) for key in ("error", "is_error", "isError"))
    denied = data.get("ok") is False or data.get("success") is False
    return result.is_error or said_so or denied or data.get("status") == "error"


def went_well(result: ToolResult, recorded: ToolResult) -> bool:
    """Whether a model would go on from this result as it did from the recorded one."""
    if result.text == recorded.text or is_error(recorded):
        return True
    opening = result.text[:_OPENING]
    if _DONE_BEFORE.search(opening):
        return True
    if is_error(result) or isinstance(_parsed(result.text), dict | list):
        return not is_error(result)
    return all(word[0].lower() in recorded.text.lower() for word in _TROUBLE.finditer(opening))


def resembles(result: ToolResult, recorded: ToolResult) -> bool:
    """Whether it is the recorded success but for its ids, times and amounts."""
    return not is_error(result) and _shape(result.text) == _shape(recorded.text)


def renames(result: ToolResult, recorded: ToolResult) -> Renames:
    """The ids that came out differently this time."""
    now, then = _parsed(result.text), _parsed(recorded.text)
    if isinstance(then, dict | list):
        return dict(_changed("", then, now))
    new, old = (list(filter(_is_figure, _WORD.findall(r.text))) for r in (result, recorded))
    pairs = zip(old, new, strict=True) if len(new) == len(old) else ()
    return {("", was): word for was, word in pairs if was != word and len(was) > 2}


def renamed(value: Any, known: Renames, name: str = "") -> Any:
    """A call's arguments, with the ids that the real tools gave."""
    if isinstance(value, dict):
        return {key: renamed(item, known, key) for key, item in value.items()}
    if isinstance(value, list):
        return [renamed(item, known, name) for item in value]
    fitting = (new for (key, old), new in known.items() if old == value and name.endswith(key))
    return value if isinstance(value, bool) else next(fitting, value)


def _changed(key: str, then: Any, now: Any) -> Iterator[tuple[tuple[str, str | float], Any]]:
    if isinstance(then, dict) and isinstance(now, dict):
        for name in then.keys() & now.keys():
            yield from _changed(name, then[name], now[name])
    elif isinstance(then, list) and isinstance(now, list):
        for old, new in zip(then, now, strict=False):
            yield from _changed(key, old, new)
    elif then != now and isinstance(then, str) and isinstance(now, str):
        yield ("" if _is_figure(then) and len(then) > 2 else key, then), now
    elif then != now and type(then) in (int, float) and type(now) in (int, float) and key:
        yield (key, then), now


def _shape(text: str) -> object:
    data = _parsed(text)
    if isinstance(data, dict):
        return sorted(data)
    return [word for word in _WORD.findall(text) if not _is_figure(word)]


def _is_figure(word: str) -> bool:
    return any(character.isdigit() for character in word)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
