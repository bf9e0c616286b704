"""How the requests of two conversations differ, call ids aside."""

import json
import re
from collections.abc import Iterator
from typing import Any

from compare.core.evidence.events import SavedEvent

_ID_KEYS = ("id", "tool_use_id", "tool_call_id")
_ABSENT = object()
_SHOWN = 3
_WIDTH = 50


def request_changes(before: list[SavedEvent], after: list[SavedEvent]) -> str | None:
    """Takes saved evidence. A difference that recurs in a list or in later requests counts once."""
    found: dict[str, str] = {}
    for old, new in zip(_bodies(before), _bodies(after), strict=False):
        for path, was, now in _differences(old, new, ""):
            found.setdefault(re.sub(r"\[\d+]", "[]", path), _contrast(was, now))
    listed = [f"{path.lstrip('.')}: {change}" for path, change in list(found.items())[:_SHOWN]]
    more = [f"and {len(found) - _SHOWN} more"] if len(found) > _SHOWN else []
    return "; ".join(listed + more) or None


def _bodies(evidence: list[SavedEvent]) -> Iterator[Any]:
    for event in evidence:
        if event["kind"] == "exchange" and not event["side"]:
            try:
                yield json.loads(str(event["request"]))
            except ValueError:
                yield event["request"]


def _differences(old: Any, new: Any, path: str) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            if key not in _ID_KEYS:
                was, now = old.get(key, _ABSENT), new.get(key, _ABSENT)
                yield from _differences(was, now, f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            yield f"{path} length", len(old), len(new)
        else:
            for index, pair in enumerate(zip(old, new, strict=True)):
                yield from _differences(*pair, f"{path}[{index}]")
    elif old != new:
        yield path, old, new


def _contrast(*values: Any) -> str:
    """Both values in short, from near where they part: a long shared start would hide that."""
    texts = ["absent" if v is _ABSENT else json.dumps(v, ensure_ascii=False) for v in values]
    shared = next((n for n, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), 0)
    if shared > _WIDTH // 2:
        texts = ["..." + text[shared - _WIDTH // 4 :] for text in texts]
    return " -> ".join(t if len(t) <= _WIDTH else t[: _WIDTH - 3] + "..." for t in texts)
