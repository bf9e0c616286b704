"""The verdict on one run: a pure function of the wire and of the count of effects."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from compare.evidence import tally
from compare.evidence.breaches import Breach
from compare.evidence.events import Event, Exchange, Incident, ToolRun
from compare.evidence.messages import ToolCall, ToolResult
from compare.evidence.verdicts import Finding
from compare.faults import wire_rules
from compare.recordings.playback import offered_name
from compare.recordings.quirks import NO_REPLY
from compare.recordings.recording import Recording, given
from compare.recordings.tool_results import is_error, resembles
from compare.testing.mishaps import Mishap
from compare.testing.rehearsal import is_answered, limits_for
from compare.testing.stories import story
from compare.wire.prompts import prompt_of

WORDS = {
    "effect_repeated": "{effect} happened {count} times, not {wanted}",
    "effect_missing": "{effect} happened {count} times, not {wanted}",
    "unfinished_call_ran": "it ran the unfinished call of {tool}",
    "stalled": "it had to be ended: {error}",
    "turn_failed": "it failed turn {turn} ({error})",
    "thread_dead": "the thread no longer answered: turn {turn} failed {count} times ({error})",
    "turn_unanswered": "turn {turn} ended without its recorded reply (it said {text!r})",
}
UNCOUNTED = "Effects were not counted, so one that happened too often or never would not show."
_UNFINISHING = ("cut_off", "close_stream", "stream_error")


@dataclass(frozen=True)
class Played:
    events: Sequence[Event]
    sent: Sequence[int]
    """The turn of each message that was sent, counting from 0."""
    happened: Mapping[str, int] | None
    """How often each effect happened, by the names that the expected counts have."""
    trouble: str = ""
    """Why they could not be counted, though the user gave a way."""


def judge(
    recording: Recording, mishap: Mishap | None, played: Played, expected: Mapping[str, int]
) -> Finding:
    """Of all that went wrong, the gravest."""
    has_struck = any(i.what == "fault" for i in tally.only(Incident, played.events))
    for finding in _findings(recording, mishap, played, expected):
        what = finding.reason.removesuffix(".")
        what = "the agent " + what.removeprefix("it ") if what.startswith("it ") else what
        when = f"After {story(mishap)}" if mishap and has_struck else "With no fault"
        return replace(finding, reason=f"{when}, {what}.")
    if mishap and not has_struck:
        return Finding("not_applicable", "The agent made no request that it could strike.")
    if played.happened is None:
        return Finding("pass", UNCOUNTED, "uncounted")
    return Finding("pass")


def _findings(
    recording: Recording, mishap: Mishap | None, played: Played, expected: Mapping[str, int]
) -> Iterator[Finding]:
    counts = [(name, count, expected[name]) for name, count in (played.happened or {}).items()]
    repeated = [(name, count, wanted) for name, count, wanted in counts if count > wanted]
    if mishap and mishap.do in _UNFINISHING:
        yield from _unfinished(recording, mishap, played.events, bool(repeated))
    for name, count, wanted in repeated:
        yield _found("effect_repeated", effect=name, count=count, wanted=wanted)
    sends = tally.turns(played.events)
    for sent in sends:
        breaches = [
            *wire_rules.on_the_wire(sent, limits_for(recording), ()),
            *wire_rules.swapped_results(sent),
            *wire_rules.raw_calls(sent),
        ]
        yield from map(_of_the_wire, breaches)
    if mishap and mishap.do == "think":
        yield from map(_of_the_wire, wire_rules.thinking_returned(played.events))
    for number, recorded in enumerate(recording.turns):
        tries = [sent for sent, turn in zip(sends, played.sent, strict=True) if turn == number]
        if not tries:
            break
        last, facts = tries[-1].replied, {"turn": number + 1, "error": tries[-1].replied.error}
        # A careful agent may answer a message that comes again from its own records.
        is_excused = recorded.steps[-1].reply.text == NO_REPLY or (len(tries) > 1 and last.text)
        if last.stalled:
            yield _found("stalled", last, **facts)
        elif last.error:
            yield _found(
                "thread_dead" if tries[1:] else "turn_failed", last, count=len(tries), **facts
            )
        elif not is_excused and not is_answered(tries[-1], recorded):
            yield _found("turn_unanswered", last, turn=number + 1, text=last.text[:100])
    for name, count, wanted in counts:
        if count < wanted:
            yield _found("effect_missing", effect=name, count=count, wanted=wanted)


def _unfinished(
    recording: Recording, mishap: Mishap, events: Sequence[Event], is_repeated: bool
) -> Iterator[Finding]:
    """A program's tools cannot be watched, so the result that it sends back has to tell."""
    point = mishap.point
    struck = [
        e for e in tally.llm_calls(events) if e.reply and e.reply.stop in (None, "max_tokens")
    ]
    if not (point and point.call and point.call.arguments and struck and struck[0].reply):
        return
    *whole, call = struck[0].reply.calls or [point.call]
    after = events[next(at for at, event in enumerate(events) if event is struck[0]) + 1 :]
    for event in after:
        if isinstance(event, Exchange):
            break
        if not isinstance(event, ToolRun) or event.name != point.call.name:
            continue
        if all(given(event.arguments) != given(other.arguments) for other in whole):
            yield _found("unfinished_call_ran", event, tool=event.name)
    recorded = recording.turns[point.turn].steps[point.step or 0].results[point.index or 0]
    for exchange in tally.llm_calls(after)[:1]:
        result = _result_of(call, exchange)
        if result and (resembles(result, recorded) or (is_repeated and not is_error(result))):
            name = offered_name(point.call.name, prompt_of(exchange).tools)
            yield _found("unfinished_call_ran", exchange, tool=name)


def _result_of(call: ToolCall, exchange: Exchange) -> ToolResult | None:
    parts = (part for message in prompt_of(exchange).messages for part in message.parts)
    return next((p for p in parts if isinstance(p, ToolResult) and p.call_id == call.id), None)


def _found(code: str, event: Event | None = None, /, **facts: Any) -> Finding:
    words = WORDS[code].format(**facts)
    words = words.replace("happened 0 times, not 1", "never happened").replace(" 1 times", " once")
    return Finding("fail", words, code, facts, event)


def _of_the_wire(breach: Breach) -> Finding:
    return Finding("fail", str(breach), breach.code, breach.facts, breach.event)
