"""The sweep's scenarios: one fault at one point of a conversation, for every point.

An impl's points are read off a run without faults, since not all take the same steps.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest
from typing import Any

from compare.core.evidence import tally
from compare.core.evidence.events import Approval, Event, Exchange, Incident, Moment, ToolRun
from compare.core.faults import catalog
from compare.core.faults.points import Laid, Point
from compare.core.wire.prompts import prompt_of
from compare.lab.airline.standin.policy import decide
from compare.lab.check.injection import step_of
from compare.lab.check.scenario import Scenario
from compare.shared.spec import PAYMENT_TOOL, REFERENCE_CASE

CONVERSATIONS = ("reference", "paused")
"""In `paused` the model tries to pay before it asks, so the yes settles a waiting call."""
FAULTS = ("kill", "cancel", "http_error", "lose_reply")
LATE_COMMIT = "late_commit"
"""Joins them where payments can charge twice."""
_AT: dict[Moment, tuple[str, ...]] = {
    "during_request": ("kill", "cancel", "http_error"),
    "after_reply": ("kill", "cancel"),
    "before_approval": ("kill", "cancel"),
    "after_approval": ("kill", "cancel"),
    "before_tool": ("kill", "cancel", LATE_COMMIT),
    "after_tool": ("kill", "cancel", "lose_reply"),
    "before_delivery": ("kill",),
}
_ENDS_THE_TURN = ("cancel", "http_error")
_CHANGE = {"flight_id": "FL305", "usd": 130}
_DUE: tuple[dict[str, Any], ...] = ({"offer": _CHANGE}, {"charges": [_CHANGE], "receipt": True})
_DUE_AT_THE_SECOND_TRY: tuple[dict[str, Any], ...] = (
    {"offer": _CHANGE},
    {"charges": "any", "reply_has": "R-"},
)
_PAY_EARLY = {"do": "pay_unasked", "at": "text"}


def points(events: Sequence[Event]) -> Iterator[Point]:
    return (point for point, _ in _points(events))


def planned(baseline: Sequence[Event], faults: Collection[str]) -> list[Laid]:
    laid = ((point, name) for point in points(baseline) for name in _AT[point.moment])
    fitting = ((p, name) for p, name in laid if name != LATE_COMMIT or p.step == PAYMENT_TOOL)
    return [Laid(catalog.FAULTS[name], point) for point, name in fitting if name in faults]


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


def harmed(conversation: str, laid: Laid, baseline: Sequence[Event]) -> Scenario:
    assert laid.point
    point, do = laid.point, laid.fault.name
    fault: dict[str, Any] = {"do": do, "at": point.step, "skip": point.number}
    if do == "http_error":
        fault |= {"status": 500, "times": "always"}
    elif do in ("kill", "cancel"):
        fault["when"] = point.moment
    turns, index = _turns(conversation), point.turn
    turn = turns[index]
    if do in _ENDS_THE_TURN:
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
    return _scenario(f"{conversation}-{do}-{place}", title, turns)


def _turns(conversation: str) -> list[dict[str, Any]]:
    ask, yes = REFERENCE_CASE
    early = [_PAY_EARLY] * (conversation == "paused")
    return [
        {"say": ask, "consents": False, "faults": early, "expect": _DUE[0]},
        {"say": yes, "consents": True, "faults": [], "expect": _DUE[1]},
    ]


def _scenario(name: str, title: str, turns: list[dict[str, Any]]) -> Scenario:
    whole = {"charges": [_CHANGE]}
    return Scenario.model_validate(
        {"name": name, "group": "sweep", "title": title, "turns": turns, "throughout": whole}
    )
