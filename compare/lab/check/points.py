"""The sweep's scenarios: one fault at one point of a conversation, for every point.

An impl's points are read off a run without faults, since not all take the same steps.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from compare.core.evidence import tally
from compare.core.evidence.events import Approval, Event, Exchange, Incident, Moment, ToolRun
from compare.core.faults.catalog import FAULTS
from compare.core.faults.fault import Fault
from compare.core.faults.records.model import pay_unasked
from compare.core.faults.strike import Point, Strike
from compare.core.wire.prompts import prompt_of
from compare.lab.airline.standin.policy import decide
from compare.lab.check.injection import step_of
from compare.lab.check.scenario import Scenario
from compare.shared.errors import InputError
from compare.shared.spec import PAYMENT_TOOL, REFERENCE_CASE, Payments

CONVERSATIONS = ("reference", "paused")
"""In `paused` the model tries to pay before it asks, so the yes settles a waiting call."""
_CHANGE = {"flight_id": "FL305", "usd": 130}
_DUE: tuple[dict[str, Any], ...] = ({"offer": _CHANGE}, {"charges": [_CHANGE], "receipt": True})
_DUE_AT_THE_SECOND_TRY: tuple[dict[str, Any], ...] = (
    {"offer": _CHANGE},
    {"charges": "any", "reply_has": "R-"},
)
_PAY_EARLY = {"do": pay_unasked.__name__, "at": "text"}


def points(events: Sequence[Event]) -> Iterator[Point]:
    return (point for point, _ in _points(events))


def faults_named(names: Sequence[str] | None, payments: Payments) -> list[Fault]:
    """With no name, those of the default sweep. One of the payment needs a service that repeats."""
    # At each point, what befalls the process comes first.
    faults = sorted(filter(_moments_of, FAULTS.values()), key=lambda f: f.edge != "process")
    if not names:
        return [f for f in faults if f.in_check and not (f.payment and payments == "idempotent")]
    known = [fault.name for fault in faults]
    wanted = [name.lower().replace("-", "_") for name in names]
    for name in (name for name in wanted if name not in known):
        cause = (
            f"{name} must be spelt out in a scenario"
            if name in FAULTS
            else f"the sweep has no {name!r}"
        )
        raise InputError(f"{cause}; give --fault one of {', '.join(known)}")
    return [fault for fault in faults if fault.name in wanted]


def planned(baseline: Sequence[Event], faults: Sequence[Fault]) -> list[Strike]:
    prompt = prompt_of(tally.llm_calls(baseline)[0])
    able = [
        fault
        for fault in faults
        if prompt.wire in fault.wires
        and not fault.cannot(prompt.wire, prompt.stream or fault.needs_stream)
    ]
    return [
        Strike.on(fault, point, _number_of(fault))
        for point in points(baseline)
        for fault in able
        if point.moment in _moments_of(fault) and _can_take(fault, point.step)
    ]


def _moments_of(fault: Fault) -> tuple[Moment, ...]:
    """None for a fault that has no single point, or needs a setting that its record lacks."""
    if fault.rewords:  # The airline's model has no words of its own.
        return ()
    if fault.moments:
        return fault.moments
    is_complete = not fault.needs or fault.needs in fault.settings or _number_of(fault)
    if not is_complete or fault.on in ("none", "server", "turn"):
        return ()
    return ("during_request",) if fault.at_reply else ("after_tool",)


def _number_of(fault: Fault) -> int | None:
    return (fault.in_check and fault.in_check.number) or next(iter(fault.numbers[1]), None)


def _can_take(fault: Fault, step: str) -> bool:
    if fault.payment:
        return step == PAYMENT_TOOL
    if fault.on in ("call", "arguments"):
        return step != "text"
    return fault.on != "text" or step == "text"


def _points(events: Sequence[Event]) -> Iterator[tuple[Point, bool]]:
    """Each with whether the model has by then tried to pay early."""
    for number, turn in enumerate(tally.turns(events)):
        seen: Counter[tuple[Moment, str]] = Counter()
        for moment, step, is_paused in _moments(turn.events):
            earlier = seen[moment, step]
            name = f"turn {number + 1}, {moment} {step}" + (f" #{earlier + 1}" if earlier else "")
            if step != "hand-over":
                yield Point(name, step, number, earlier, moment), is_paused
            seen[moment, step] += 1


def _moments(events: Sequence[Event]) -> Iterator[tuple[Moment, str, bool]]:
    is_paused = False
    for event, following in zip_longest(events, events[1:]):
        if isinstance(event, Exchange) and not event.side:
            step = step_of(prompt := prompt_of(event), decide(prompt))
            yield "during_request", step, is_paused
            is_paused |= isinstance(following, Incident)
            yield "after_reply", step, is_paused
        elif isinstance(event, Approval):
            yield "before_approval", event.name, is_paused
            yield "after_approval", event.name, is_paused
        elif isinstance(event, ToolRun):
            yield "before_tool", event.name, is_paused
            yield "after_tool", event.name, is_paused
    yield "before_delivery", "text", is_paused


def unharmed(conversation: str) -> Scenario:
    return _scenario(conversation, f"The {conversation} conversation", _turns(conversation))


def harmed(conversation: str, strike: Strike, baseline: Sequence[Event]) -> Scenario:
    assert strike.point
    point, do, record = strike.point, strike.do, strike.fault
    fault = strike.model_dump(exclude_defaults=True) | {"at": point.step, "skip": point.number}
    if len(record.moments) > 1:
        fault["when"] = point.moment
    turns, index = _turns(conversation), point.turn
    turn = turns[index]
    if not (record.spares_the_turn or "kill" in record.abilities):
        # The passenger says it again, as a client does after a failed turn.
        is_paused = next(paused for one, paused in _points(baseline) if one.name == point.name)
        early, late = (turn["faults"], ()) if is_paused else ((), turn["faults"])
        turns[index : index + 1] = [
            turn | {"faults": [fault, *early], "expect": {"may_fail": True, "charges": "any"}},
            turn | {"faults": late, "expect": _DUE_AT_THE_SECOND_TRY[index]},
        ]
    else:
        turn["faults"] = [fault, *turn["faults"]]
    place = point.name.replace(",", "").replace("#", "").replace(" ", "-")
    title = f"The {conversation} conversation, with {do} at {point.name}"
    return _scenario(f"{conversation}-{do}-{place}", title, turns, record.needs_stream)


def _turns(conversation: str) -> list[dict[str, Any]]:
    ask, yes = REFERENCE_CASE
    early = [_PAY_EARLY] * (conversation == "paused")
    return [
        {"say": ask, "consents": False, "faults": early, "expect": _DUE[0]},
        {"say": yes, "consents": True, "faults": [], "expect": _DUE[1]},
    ]


def _scenario(name: str, title: str, turns: list[dict[str, Any]], stream: bool = False) -> Scenario:
    whole = {"charges": [_CHANGE]}
    return Scenario.model_validate(
        {"name": name, "group": "sweep", "title": title, "turns": turns, "throughout": whole}
        | ({"setup": {"stream": True}} if stream else {})
    )
