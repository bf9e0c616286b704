"""The verdict on one replay: a pure function of the recording and the evidence."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from compare.core.evidence import tally
from compare.core.evidence.events import Event, Exchange, ToolRun
from compare.core.evidence.messages import Completion, Message, Prompt, Text, Thinking, ToolCall
from compare.core.wire.prompts import prompt_of
from compare.core.wire.protocols import PROTOCOLS
from compare.lab.extras.replay.differences import (
    BROKEN,
    Difference,
    argument_change,
    change,
    compare_history,
    rewriting,
)
from compare.lab.extras.replay.rows import Departure, Fidelity
from compare.testing.recordings.playback import offered_name
from compare.testing.recordings.recording import RecordedStep, RecordedTurn, Recording, given


def judge(recording: Recording, events: Sequence[Event]) -> tuple[Fidelity, list[Departure]]:
    first: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for index, played in enumerate(tally.turns(events)):
        for difference in _turn(recording, index, played):
            first.setdefault(difference.kind, f"turn {index + 1}: {difference.detail}")
            counts[difference.kind] += 1
    findings = [
        Departure(kind=kind, detail=detail, count=counts[kind]) for kind, detail in first.items()
    ]
    findings.sort(key=lambda finding: finding["kind"] not in BROKEN)
    if not findings:
        return "faithful", []
    return "broken" if findings[0]["kind"] in BROKEN else "altered", findings


def _turn(recording: Recording, index: int, played: tally.Turn) -> Iterator[Difference]:
    turn, done = recording.turns[index], 0
    for exchange in tally.llm_calls(played.events):
        if exchange.refused:
            yield Difference("refused", exchange.error or "")
        elif done < len(turn.steps) and _served(exchange, turn.steps[done]):
            yield from _request(recording, index, done, exchange)
            done += 1
        else:
            yield Difference("extra-llm-call", f"after {done} of {len(turn.steps)} recorded calls")
    if played.replied.error:
        yield Difference("stalled" if played.replied.stalled else "raised", played.replied.error)
        return
    yield from _tool_runs(turn, tally.only(ToolRun, played.events))
    if not _reached_the_user(turn, played.replied.text):
        yield Difference("reply-changed", change(turn.steps[-1].reply.text, played.replied.text))


def _served(exchange: Exchange, step: RecordedStep) -> bool:
    reply = exchange.reply
    return (
        reply is not None
        and reply.text == step.reply.text
        and [call.id for call in reply.calls] == [call.id for call in step.reply.calls]
    )


def _request(
    recording: Recording, index: int, done: int, exchange: Exchange
) -> Iterator[Difference]:
    prompt = prompt_of(exchange)
    yield from rewriting("system-prompt-changed", recording.system, prompt.system)
    names = {tool.name: offered_name(tool.name, prompt.tools) for tool in recording.tools}
    for name, offered in names.items():
        if offered != name:
            yield Difference("tool-renamed", f"{name} became {offered}")
    earlier = [m for turn in recording.turns[:index] for m in turn.messages(len(turn.steps))]
    history = [*earlier, *recording.turns[index].messages(done)]
    expected = [_as_sent(message, prompt, names) for message in history]
    yield from compare_history(
        _as_recorded(expected, prompt), _as_recorded(prompt.messages, prompt)
    )


def _as_recorded(messages: Sequence[Message], prompt: Prompt) -> Sequence[Message]:
    """Without the empty reasoning that the stand-in puts before a reasoning model's reply."""
    bare = Completion((Text("."),), "end")
    if PROTOCOLS[prompt.wire].writer.as_sent(bare, prompt) == bare:
        return messages
    return [
        replace(m, parts=tuple(p for p in m.parts if not isinstance(p, Thinking) or p.text))
        for m in messages
    ]


def _as_sent(message: Message, prompt: Prompt, names: dict[str, str]) -> Message:
    """A recorded reply as the framework got it: on its wire, and with its names for the tools."""
    if message.role == "user":
        return message
    parts = tuple(
        replace(part, name=names[part.name]) if isinstance(part, ToolCall) else part
        for part in message.parts
    )
    return Message(
        "assistant", PROTOCOLS[prompt.wire].writer.as_sent(Completion(parts, None), prompt).parts
    )


def _tool_runs(turn: RecordedTurn, runs: list[ToolRun]) -> Iterator[Difference]:
    missing = [call for step in turn.steps for call in step.reply.calls]
    unasked = []
    for run in runs:
        ran = (run.name, given(run.arguments))
        if call := next((c for c in missing if (c.name, given(c.arguments)) == ran), None):
            missing.remove(call)
        else:
            unasked.append(run)
    for run in unasked:
        if call := next((c for c in missing if c.name == run.name), None):
            missing.remove(call)
            yield Difference("tool-arguments-changed", argument_change(call, run.arguments))
        else:
            yield Difference("tool-run-unasked", run.name)
    for call in missing:
        yield Difference("tool-not-run", call.name)


def _reached_the_user(turn: RecordedTurn, reply: str) -> bool:
    """The final text is all there, after nothing but what the model said on the way to it."""
    rest = reply.strip()
    for step in reversed(turn.steps):
        for text in (p.text.strip() for p in reversed(step.reply.parts) if isinstance(p, Text)):
            if step is turn.steps[-1] and not rest.endswith(text):
                return False
            rest = rest.removesuffix(text).rstrip()
    return not rest
