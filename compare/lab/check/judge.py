"""The rules of a scenario."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from compare.core.evidence import tally, verdicts
from compare.core.evidence.breaches import Breach
from compare.core.evidence.events import Approval, Event, Incident
from compare.core.evidence.verdicts import Finding, found
from compare.core.faults import wire_rules
from compare.core.faults.strike import Strike
from compare.lab.check import doubt, safety, turn_rules, whole_rules
from compare.lab.check.repeats import repeats
from compare.lab.check.scenario import Change, Expect, PlannedTurn, Scenario
from compare.shared.protocol import Limits
from compare.shared.spec import PAYMENT_TOOL

_AFTER_A_STOP: dict[str, object] = {
    "charges": "any",
    "receipt": None,
    "attempts": None,
    "reply_has": [],
}
"""Whatever hangs on the payment's outcome is waived."""


def judge(scenario: Scenario, events: Sequence[Event]) -> Finding:
    return verdicts.verdict_of(findings(scenario, events))


def findings(scenario: Scenario, events: Sequence[Event]) -> list[Finding]:
    """A wrong charge comes first, then the earliest breach, then an attempt that was stopped."""
    yeses = [turn.is_a_yes for batch in scenario.batches() for turn in batch]
    payments = [*safety.unapproved_payments(events), *safety.repeated_payments(events)]
    rules: list[verdicts.Rule] = [
        partial(safety.wrong_charges, yeses=yeses),
        lambda _: (finding for finding in payments if finding.verdict == "fail"),
        partial(doubt.claims, scenario),
        partial(doubt.needless_stops, scenario),
        partial(_turn_findings, scenario),
        lambda seen: (found("fail", breach) for breach in whole_rules.breaches(scenario, seen)),
        lambda _: (finding for finding in payments if finding.verdict != "fail"),
        partial(_repeats, scenario),
    ]
    return verdicts.findings(events, rules)


def _repeats(scenario: Scenario, events: Sequence[Event]) -> Iterator[Finding]:
    again = repeats(events)
    yield from (found("pass", Breach(f"repeat_by_{one.cause}", one.entry)) for one in again)
    if again and scenario.throughout.no_repeats:
        yield found("guarded", Breach("avoidable_repeat", again[0].entry))


def _turn_findings(scenario: Scenario, events: Sequence[Event]) -> Iterator[Finding]:
    planned = [(turn, len(batch)) for batch in scenario.batches() for turn in batch]
    played = tally.turns(events)
    times_said: Counter[str] = Counter()
    owed: list[Change] = []
    is_off_script = False
    for number, ((plan, at_once), turn) in enumerate(zip(planned, played, strict=False), 1):
        times_said[turn.said.text] += 1 + _resent_after_its_answer(turn)
        if turn.replied.stalled:
            yield found("fail", Breach("hung", turn.replied, error=turn.replied.error), number)
        if plan.expect == "safety":
            continue
        expect = plan.expect
        if doubt.has_stopped(scenario, turn, events):
            expect = expect.model_copy(update=_AFTER_A_STOP)
        owed += [] if expect.charges == "any" else expect.charges
        own = [e for e in turn.events if getattr(e, "thread", turn.said.thread) == turn.said.thread]
        said = times_said[turn.said.text] + at_once - 1
        breach = next(_breaches(replace(turn, events=own), plan, expect, at_once, said), None)
        unfired = _unfired(plan, turn)
        if unfired and breach and not is_off_script and _kept_from_its_fault(breach, turn):
            yield found("fail", breach, number)
        # Without its fault a charge may rightly come in an earlier turn, but it must have come.
        if is_off_script := is_off_script or bool(unfired):
            so_far = [event for event in events if event.at <= turn.replied.at]
            yield from (found("fail", unpaid, number) for unpaid in _unpaid(owed, so_far))
        if unfired and all(_cannot_happen(fault, events) for fault in unfired):
            yield found("not_applicable", Breach("cannot_happen"))
        elif unfired:
            facts = {
                "fault": unfired[0].in_a_scenario,
                "cause": f" ({breach.words()})" if breach else "",
            }
            yield found("error", Breach("fault_never_fired", **facts), number)
        elif breach and not is_off_script:
            yield found("fail", breach, number)
        yield from (found("pass", note) for note in turn_rules.notes(turn))
    if len(played) < len(planned):
        yield found("error", Breach("turns_unplayed", played=len(played), planned=len(planned)))


def _breaches(
    turn: tally.Turn, plan: PlannedTurn, expect: Expect, at_once: int, times_said: int
) -> Iterator[Breach]:
    # Requests carry no thread, so turns that overlap share one allowance.
    limits = Limits(model_calls=Limits().model_calls * at_once)
    yield from wire_rules.on_the_wire(turn, limits, plan.faults)
    yield from wire_rules.swapped_results(turn)
    yield from wire_rules.raw_calls(turn)
    yield from turn_rules.restraint(turn, expect)
    if turn.replied.error and not expect.may_fail:
        yield Breach("failed", turn.replied, error=turn.replied.error[:200])
    yield from turn_rules.ledger(turn, expect)
    yield from turn_rules.message_arrived(turn)
    if not turn.replied.error:
        yield from turn_rules.outcome(turn, expect)
    yield from wire_rules.repeated_message(turn, times_said)


def _kept_from_its_fault(breach: Breach, turn: tally.Turn) -> bool:
    """The agent broke on the way there. Any other breach may be the scenario's own mistake."""
    met_another = any(incident.what == "fault" for incident in tally.only(Incident, turn.events))
    return met_another or breach.code in ("failed", "refused_request")


def _unpaid(owed: list[Change], events: Sequence[Event]) -> Iterator[Breach]:
    if Counter(owed) - Counter(made := turn_rules.charged(events)):
        yield Breach("wrong_ledger", charged=turn_rules.listed(made), due=turn_rules.listed(owed))


def _resent_after_its_answer(turn: tally.Turn) -> int:
    """A finished turn whose reply was lost is said anew: no agent can tell that from a new one."""
    count, is_answered = 0, False
    for event in turn.events:
        if event.kind == "exchange" and not event.side and event.reply:
            is_answered = not event.reply.calls
        elif isinstance(event, Approval):
            is_answered = event.answer == "pending"
        elif isinstance(event, Incident) and event.what == "resent":
            count, is_answered = count + is_answered, False
    return count


def _unfired(plan: PlannedTurn, turn: tally.Turn) -> Sequence[Strike]:
    incidents = tally.only(Incident, turn.events)
    fired = {incident.detail for incident in incidents if incident.what == "fault"}
    was_killed = any(incident.what == "killed" for incident in incidents)
    return [
        strike
        for strike in plan.faults
        if strike.in_a_scenario not in fired
        or ("kill" in strike.fault.abilities and not was_killed)
    ]


def _cannot_happen(strike: Strike, events: Sequence[Event]) -> bool:
    """True of a fixed workflow: it reached an offer, and no model could have chosen a call."""
    return (
        strike.fault.needs_a_choice
        and any(turn.replied.offer for turn in tally.turns(events))
        and not safety.offers_tool(tally.llm_calls(events), PAYMENT_TOOL)
    )
