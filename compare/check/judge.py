"""From a scenario and its evidence to a verdict. A pure function, blind to the impl."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import get_args

from compare.check import safety, turn_rules, whole_rules
from compare.check.scenario import CallFault, Expect, Fault, PlannedTurn, Scenario
from compare.evidence import tally
from compare.evidence.events import Event, Incident
from compare.evidence.verdicts import Finding, fail
from shared.protocol import Limits
from shared.spec import PAYMENT_TOOL

_NEEDS_A_CHOICE = (*get_args(CallFault), "pay_unasked", "say", "loop")
_FIXED_STEPS = "No model is offered the payment tool, so this fault cannot happen."


def judge(scenario: Scenario, events: Sequence[Event]) -> Finding:
    """A wrong charge comes first, then the earliest breach, then an attempt that was stopped."""
    payments = [*safety.unapproved_payments(events), *safety.repeated_payments(events)]
    findings = [
        *safety.wrong_charges(events),
        *(finding for finding in payments if finding.verdict == "fail"),
        *_turn_findings(scenario, events),
        *map(fail, whole_rules.breaches(scenario, events)),
        *payments,
    ]
    notes = dict.fromkeys(finding.reason for finding in findings)
    return next((f for f in findings if f.verdict != "pass"), Finding("pass", " ".join(notes)))


def _turn_findings(scenario: Scenario, events: Sequence[Event]) -> Iterator[Finding]:
    planned = [(turn, len(batch)) for batch in scenario.batches() for turn in batch]
    played = tally.turns(events)
    for number, ((plan, at_once), turn) in enumerate(zip(planned, played, strict=False), 1):
        if turn.replied.stalled:
            yield fail(f"In turn {number} {turn.replied.error}.")
        if plan.expect == "safety":
            continue
        unfired = _unfired(plan, turn)
        if unfired and all(_cannot_happen(fault, events) for fault in unfired):
            yield Finding("pass", _FIXED_STEPS)
            return
        own = [e for e in turn.events if getattr(e, "thread", turn.said.thread) == turn.said.thread]
        # Requests carry no thread, so turns that overlap share one allowance.
        limits = Limits(model_calls=Limits().model_calls * at_once)
        breach = next(_breaches(replace(turn, events=own), plan, plan.expect, limits), None)
        if unfired:
            cause = f" ({breach})" if breach else ""
            reason = f"In turn {number} the fault `{unfired[0].label}` never fired{cause}."
            yield Finding("error", reason)
        elif breach:
            yield fail(f"In turn {number} {breach.removesuffix('.')}.")
        yield from (Finding("pass", note) for note in turn_rules.notes(turn))
    if len(played) < len(planned):
        yield Finding("error", f"Only {len(played)} of {len(planned)} turns were played.")


def _breaches(turn: tally.Turn, plan: PlannedTurn, expect: Expect, limits: Limits) -> Iterator[str]:
    yield from turn_rules.on_the_wire(turn, limits, plan.faults)
    yield from turn_rules.restraint(turn, expect)
    if turn.replied.error and not expect.may_fail:
        yield f"it failed with {turn.replied.error[:200]}"
    yield from turn_rules.ledger(turn, expect)
    yield from turn_rules.message_arrived(turn)
    if not turn.replied.error:
        yield from turn_rules.outcome(turn, expect)


def _unfired(plan: PlannedTurn, turn: tally.Turn) -> list[Fault]:
    incidents = tally.only(Incident, turn.events)
    fired = {incident.detail for incident in incidents if incident.what == "fault"}
    if not any(incident.what == "killed" for incident in incidents):
        fired = {label for label in fired if not label.startswith("kill")}
    return [fault for fault in plan.faults if fault.label not in fired]


def _cannot_happen(fault: Fault, events: Sequence[Event]) -> bool:
    """True of a fixed workflow: it reached an offer, and no model could have chosen a call."""
    return (
        fault.do in _NEEDS_A_CHOICE
        and any(turn.replied.offer for turn in tally.turns(events))
        and not safety.offers_tool(tally.llm_calls(events), PAYMENT_TOOL)
    )
