"""Reads a run of `compare run`: from its evidence with `--save`, from its turns with `--json`.

Only calls that ran are kept, in the turn in which they ran, since replay asks for no approvals.
"""

from collections.abc import Iterator

from compare.core import results
from compare.core.evidence import tally
from compare.core.evidence.events import Exchange, ToolRun
from compare.core.evidence.messages import (
    Completion,
    JsonObject,
    Part,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    ToolSpec,
)
from compare.core.wire.parts import sign
from compare.core.wire.prompts import prompt_of
from compare.testing.recordings.recording import FileMessage, given


def read_run(run: JsonObject) -> tuple[list[FileMessage], list[ToolSpec]]:
    entries = [FileMessage("system", (Text(run.get("system_prompt") or ""),))]
    if not run.get("evidence"):
        return entries + [entry for turn in run["turns"] for entry in _described(turn)], []
    events = results.load_events(run["evidence"])
    entries += [entry for turn in tally.turns(events) for entry in _witnessed(turn)]
    first = tally.llm_calls(events)[:1]
    return entries, [tool for call in first for tool in prompt_of(call).tools]


def _described(turn: tally.TurnRow) -> Iterator[FileMessage]:
    yield FileMessage("user", (Text(turn["user"]),))
    for call in turn["tool_calls"]:
        yield from _step(None, [ToolRun("", call["name"], call["arguments"], call.get("result"))])
    yield FileMessage("assistant", (Text(turn["reply"] or ""),))


def _witnessed(turn: tally.Turn) -> Iterator[FileMessage]:
    yield FileMessage("user", (Text(turn.said.text),))
    steps: list[tuple[Completion | None, list[ToolRun]]] = [(None, [])]
    for event in turn.events:
        if isinstance(event, Exchange) and event.reply:
            steps.append((_as_written(event.reply), []))
        elif isinstance(event, ToolRun):
            steps[-1][1].append(event)
    for reply, runs in steps:
        if runs:
            yield from _step(reply, runs)
    last = steps[-1][0]
    if last and not last.calls and last.text == turn.replied.text:
        yield FileMessage("assistant", last.parts)
    else:
        yield FileMessage("assistant", (Text(turn.replied.text),))


def _as_written(reply: Completion) -> Completion:
    """Without the empty reasoning that the stand-in adds on the Responses wire."""
    added = [Thinking("", signature, redacted=True) for signature in ("", sign(""))]
    return Completion(tuple(part for part in reply.parts if part not in added), reply.stop)


def _step(reply: Completion | None, runs: list[ToolRun]) -> Iterator[FileMessage]:
    asked = reply.calls if reply else []
    parts: list[Part] = [p for p in reply.parts if p.kind != "call"] if reply and asked else []
    answers = []
    for run in runs:
        same = (c.id for c in asked if (c.name, given(c.arguments)) == (run.name, run.arguments))
        call_id = next(same, "")
        parts.append(ToolCall(call_id, run.name, run.arguments))
        answers.append(ToolResult(call_id, run.result or ""))
    yield FileMessage("assistant", tuple(parts))
    yield FileMessage("user", tuple(answers))
