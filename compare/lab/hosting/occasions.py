"""Tells a second purchase from a repeat of the first, for a call that names nothing to go by.

A call is a new purchase only if the model made it knowing what the equal calls before it returned.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from compare.core.evidence import tally
from compare.core.evidence.events import Event, Exchange, Said, ToolRun
from compare.core.evidence.messages import Prompt, Text, ToolCall, ToolResult
from compare.core.wire.prompts import prompt_of

_SPELLING = re.compile(r"\\+u[0-9a-f]{4}|\\+[nrt]|[^a-z0-9]")
"""What a framework may change as it wraps a result."""


def occasion(
    events: Sequence[Event],
    first_deliveries: Mapping[str, Said],
    thread: str,
    name: str,
    arguments: dict[str, Any],
) -> int:
    """How many calls with these `arguments`, whatever their others, came before this one.

    `first_deliveries` goes by a delivery's id.
    """

    def is_equal(call: object) -> bool:
        if not (isinstance(call, ToolCall | ToolRun) and call.name == name):
            return False
        return all(call.arguments.get(one) == value for one, value in arguments.items())

    asking = [
        e for e in tally.only(Exchange, events) if e.reply and any(map(is_equal, e.reply.calls))
    ]
    heard = [s for s in tally.only(Said, events) if s.thread == thread]
    if not (heard := [s for s in heard if not asking or s.at < asking[-1].at]):
        return 0
    said = first_deliveries.get(heard[-1].id, heard[-1])
    runs = [r for r in tally.only(ToolRun, events) if r.thread == thread and is_equal(r)]
    answers = [(run.at, _bare(run.result)) for run in runs if run.result is not None]
    earlier = sum(at < said.at for at, _ in answers)
    if not asking:
        return earlier
    seen = 0
    calls: set[str] = set()
    for part in _since(said.text, prompt_of(asking[-1])):
        if isinstance(part, ToolCall) and is_equal(part):
            calls.add(part.id)
        elif isinstance(part, ToolResult) and part.call_id in calls:
            text = _bare(part.text)
            if any(answer in text for _, answer in answers[earlier:]):
                seen, calls = seen + 1, set()  # Equal calls in one reply count as one.
    return earlier + seen


def _since(message: str, prompt: Prompt) -> list[object]:
    parts: list[object] = []
    for turn in prompt.messages:
        for part in turn.parts:
            is_message = turn.role == "user" and isinstance(part, Text) and message in part.text
            parts = [] if is_message else [*parts, part]
    return parts


def _bare(text: str) -> str:
    return _SPELLING.sub("", text.lower())
