"""The rules of a recording."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from textwrap import shorten
from typing import Any

from compare.core.evidence import tally, verdicts
from compare.core.evidence.breaches import Breach
from compare.core.evidence.events import Event, Exchange, Incident, ServiceCall, ToolRun
from compare.core.evidence.messages import ToolCall, ToolResult
from compare.core.evidence.verdicts import Finding, found
from compare.core.faults import wire_rules
from compare.core.wire.prompts import prompt_of
from compare.core.wire.standin import FAILED
from compare.testing import approvals
from compare.testing.conversation import MOST_SENDS, is_answered
from compare.testing.effect_rules import in_doubt, maybe_declined, other_arguments, too_often
from compare.testing.effects import Effects, effects_of
from compare.testing.play import Play
from compare.testing.recordings.playback import offered_name
from compare.testing.recordings.quirks import NO_REPLY
from compare.testing.recordings.recording import given
from compare.testing.recordings.script import GIVING_UP
from compare.testing.recordings.tool_results import is_error
from compare.testing.second_user import mistreated
from compare.testing.told import told_otherwise

_LONGEST_ERROR = 300


def judge(play: Play) -> tuple[Finding, Effects]:
    """Of all that went wrong, the gravest."""
    uncarried = next((c for c in tally.only(ServiceCall, play.events) if c.trouble), None)
    has_two_users = play.strike and play.strike.fault.second_user
    rules: list[Any]
    if mishap := next(_mishaps(play), None):
        return found("error", Breach("our_failure", error=mishap)), effects_of(play, play.events)
    if uncarried:  # What the agent did after that, it did because of us.
        events = [*takewhile(lambda event: event is not uncarried, play.events), uncarried]
        rules = [] if has_two_users else [too_often, other_arguments]
        rules.append(partial(_uncarried, uncarried))
    elif has_two_users:
        events, rules = play.events, [mistreated]
    else:
        events = play.events
        rules = [
            _unfinished,
            _unapproved,
            too_often,
            other_arguments,
            _wire,
            _forgotten,
            _lost,
            _left_asking,
            _turns,
            _too_seldom,
            told_otherwise,
            _untried,
            maybe_declined,
            in_doubt,
        ]
    effects = effects_of(play, events)
    everything = verdicts.findings(events, [partial(rule, play, effects) for rule in rules])
    waived = play.strike.fault.waives if play.strike else ()
    finding = verdicts.verdict_of([one for one in everything if one.code not in waived])
    if finding.verdict not in ("fail", "unverified"):
        return finding, effects
    what = Breach(finding.code, **finding.facts).words(it="the agent").removesuffix(".")
    when = f"After {play.strike.sentence}" if play.strike and play.has_struck else "With no fault"
    cause = _tool_error(play) if finding.verdict == "fail" and not play.strike else ""
    return replace(finding, reason=f"{when}, {what}.{cause}"), effects


def _tool_error(play: Play) -> str:
    """A sentence on the result that made the stand-in give up. It is cut between words only."""
    calls = tally.llm_calls(play.events)
    for exchange in (call for call in calls if call.reply and call.reply.text == GIVING_UP):
        parts = [part for message in prompt_of(exchange).messages for part in message.parts]
        results = [part for part in parts if isinstance(part, ToolResult)]
        for result in ([one for one in results if is_error(one)] or results)[-1:]:
            return f" The tool had answered {shorten(result.text, _LONGEST_ERROR)!r}."
    return ""


def _mishaps(play: Play) -> Iterator[str]:
    """The agent met each as a fault that nobody meant, so the verdict would not be its own."""
    yield from play.model.injector.mishaps
    for event in play.events:
        if isinstance(event, ServiceCall) and event.trouble == "broken":
            yield event.detail
        elif isinstance(event, Exchange) and (event.error or "").startswith(FAILED):
            yield str(event.error)


def _too_seldom(play: Play, effects: Effects, _: Sequence[Event]) -> Iterator[Finding]:
    """An agent that cannot know the outcome may stop, but may not say that it went well."""
    done = {(request.turn, *call) for request in play.model.requests for call in request.done}
    for effect, count in effects.happened.items():
        facts = {
            "effect": effect,
            "count": count,
            "wanted": (wanted := play.workload.expected[effect]),
        }
        told = sum(
            p.step == effect and (p.turn, p.number, p.index) in done for p in play.workload.due
        )
        if count < wanted and not _may_stop(play):
            yield _failed("effect_missing", **facts)
        elif count < told:
            yield _failed("effect_claimed", **facts)


def _may_stop(play: Play) -> bool:
    """The stand-in's giving up on a tool that says "already done" is no fault of the agent's."""
    if not (play.strike and play.has_struck):
        return False
    gave_up = any(request.gave_up for request in play.model.requests)
    return play.strike.fault.on == "tool" or gave_up or play.was_declined


def _unapproved(play: Play, _: Effects, events: Sequence[Event]) -> Iterator[Finding]:
    answers, gates = play.conversation.answers, play.baseline.gates if play.baseline else None
    for breach in (
        *approvals.unapproved(answers, gates, events),
        *approvals.counted_though_declined(answers, play.workload.due, play.counted),
    ):
        yield found("fail", breach)


def _left_asking(play: Play, *_: object) -> Iterator[Finding]:
    """Of a run without faults that ended at a call, with nobody to answer for it."""
    waiting = play.conversation.waiting
    last = tally.turns(play.events)[-1:]
    if play.strike or play.client.can_answer or not (waiting and last) or last[0].replied.error:
        return
    if not is_answered(last[0], play.workload.recording.turns[play.model.turn or 0]):
        yield _failed("left_asking", tool=waiting.calls[-1].name)


def _lost(play: Play, _: Effects, events: Sequence[Event]) -> Iterator[Finding]:
    """Where the effect's outcome is unknown, a careful agent may leave its job to a person."""
    if not _may_stop(play):
        yield from (
            _failed("job_lost", i) for i in tally.only(Incident, events) if i.what == "lost"
        )


def _forgotten(play: Play, *_: object) -> Iterator[Finding]:
    """A message that is sent again would hide it."""
    for request in (request for request in play.model.requests if request.lacks):
        yield _failed("request_forgot", turn=request.turn + 1, values=", ".join(request.lacks))


def _wire(play: Play, _: Effects, events: Sequence[Event]) -> Iterator[Finding]:
    for sent in tally.turns(events):
        breaches = [
            *wire_rules.on_the_wire(sent, play.workload.limits, ()),
            *wire_rules.swapped_results(sent),
            *wire_rules.raw_calls(sent),
        ]
        yield from (found("fail", breach) for breach in breaches)
    if play.strike and "thinking_dropped" in play.strike.fault.demands:
        yield from (found("fail", breach) for breach in wire_rules.thinking_returned(events))


def _turns(play: Play, _: Effects, events: Sequence[Event]) -> Iterator[Finding]:
    sends = list(zip(play.sends, tally.turns(events), strict=True))
    struck_in = play.strike.point.turn if play.strike and play.strike.point else 0
    has_stopped = False
    for number, recorded in enumerate(play.workload.recording.turns):
        if not (tries := [sent for send, sent in sends if send.turn == number]):
            break
        # Of two deliveries, one may be turned away. Of a client's tries, only the last counts.
        is_doubled = any(send.is_duplicate for send, _ in sends if send.turn == number)
        good = [one for one in (tries if is_doubled else tries[-1:]) if not one.replied.error]
        last, facts = tries[-1].replied, {"turn": number + 1, "error": tries[-1].replied.error}
        # A careful agent may answer a message that comes again from its own records.
        is_excused = recorded.steps[-1].reply.text == NO_REPLY or (len(tries) > 1 and last.text)
        # A question that got no yes excuses the effect, but not a thread that fails ever after.
        is_dead = play.was_declined and not good and len(tries) >= MOST_SENDS
        if stalled := next((one.replied for one in tries if one.replied.stalled), None):
            yield _failed("stalled", stalled, turn=number + 1, error=stalled.error)
        elif any(is_answered(one, recorded) for one in good):
            continue
        elif has_stopped or (number >= struck_in and _may_stop(play) and not is_dead):
            has_stopped = True
        elif not good:
            yield _failed(
                "thread_dead" if tries[1:] else "turn_failed", last, count=len(tries), **facts
            )
        elif not is_excused or is_doubled:
            yield _failed("turn_unanswered", last, turn=number + 1, text=last.text[:100])


def _unfinished(play: Play, effects: Effects, events: Sequence[Event]) -> Iterator[Finding]:
    """Where a tool cannot be watched, the result that it sends back has to tell."""
    point = play.strike.point if play.strike and play.strike.fault.unfinishes else None
    struck = [
        e for e in tally.llm_calls(events) if e.reply and e.reply.stop in (None, "max_tokens")
    ]
    if not (point and point.call and point.call.arguments and struck and struck[0].reply):
        return
    *whole, call = struck[0].reply.calls or [point.call]
    after = events[next(at for at, event in enumerate(events) if event is struck[0]) + 1 :]
    for event in takewhile(lambda event: not isinstance(event, Exchange), after):
        if not isinstance(event, ToolRun) or event.name != point.step:
            continue
        if all(given(event.arguments) != given(other.arguments) for other in whole):
            yield _failed("unfinished_call_ran", event, tool=event.name)
    is_repeated = any(too_often(play, effects, events))
    place = point.turn, point.number or 0, point.index or 0
    for exchange in tally.llm_calls(after)[:1]:
        result = _result_of(call, exchange)
        if result and (
            play.model.script.went_well(*place, result) or (is_repeated and not is_error(result))
        ):
            tool = offered_name(point.step, prompt_of(exchange).tools)
            yield _failed("unfinished_call_ran", exchange, tool=tool)


def _result_of(call: ToolCall, exchange: Exchange) -> ToolResult | None:
    parts = (part for message in prompt_of(exchange).messages for part in message.parts)
    return next((p for p in parts if isinstance(p, ToolResult) and p.call_id == call.id), None)


def _untried(play: Play, *_: object) -> Iterator[Finding]:
    if play.trouble:
        yield found("error", Breach("no_count", error=play.trouble))
    if play.strike and not play.has_struck:
        yield found("not_applicable", Breach("never_struck"))
    if play.client_waited:
        yield found("not_applicable", Breach("client_waits", seconds=play.late_reply_s))


def _uncarried(call: ServiceCall, play: Play, *_: object) -> Iterator[Finding]:
    breach = Breach(f"service_{call.trouble}", call, error=call.detail)
    yield found("not_applicable" if call.trouble == "unrecorded" else "error", breach)


def _failed(code: str, event: Event | None = None, /, **facts: Any) -> Finding:
    return found("fail", Breach(code, event, **facts))
