"""How often each effect happened in a run: by the subject's own count, or else on the wire."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from compare.core.evidence import tally
from compare.core.evidence.events import Event, ServiceCall
from compare.core.evidence.messages import ToolResult
from compare.testing.play import Play
from compare.testing.recordings.refusals import did_nothing
from compare.testing.services import ledger
from compare.testing.services.ledger import Account, Sameness


@dataclass
class Effects:
    happened: dict[str, int] = field(default_factory=dict)
    """Only of those that could be seen."""
    accounts: dict[str, Account] = field(default_factory=dict)
    strays: list[ServiceCall] = field(default_factory=list)
    """Writes that are no part of an effect, and that the run without faults did not make."""
    left_out: list[ServiceCall] = field(default_factory=list)
    """Those of the run without faults that are no part of an effect, and that this run lacks."""
    unproven: list[ServiceCall] = field(default_factory=list)
    """Writes that were taken for repeats that did nothing, with no proof of it."""
    known: Sequence[ServiceCall] = ()
    """The writes that the run was held against."""


def effects_of(play: Play, events: Sequence[Event]) -> Effects:
    baseline, calls = play.baseline, tally.only(ServiceCall, events)
    sameness = baseline.sameness if baseline else Sameness(play.workload.meant)
    made = [call for call in ledger.commits(calls, sameness) if not _is_declined_again(play, call)]
    known = baseline.writes if baseline else _without_twins(made, sameness, bool(play.strike))
    found = Effects(known=known)
    found.unproven = [c for c in ledger.unproven(calls, sameness) if c.tool not in play.counted]
    points = {point.name for point in play.workload.due}
    for effect, expected in play.workload.expected.items():
        own = [call for call in made if call.tool == effect]
        if due := [call for call in known if call.tool == effect and call.call_point in points]:
            counted = [call for call in own if any(_is_like(one, call, sameness) for one in due)]
            strays = [call for call in own if not any(call is one for one in counted)]
            counted += [call for call in made if _is_unasked_twin(call, due, sameness)]
            found.accounts[effect] = account = ledger.account(due, counted, sameness)
            # With no other run to go by, each call that is due must have written.
            written = expected if baseline else len({call.call_point for call in due})
            # Where a write is missing, a stray one may be a fallback's. Only a count can tell.
            in_place = min(len(strays), max(0, -account.surplus))
            found.strays += strays[in_place * (effect in play.counted) :]
            found.happened[effect] = max(0, written + account.surplus + in_place)
        elif play.sees_writes and (not expected or (play.strike and not baseline)):
            found.happened[effect] = len(own)
        elif baseline:
            found.strays += own
    others = [[c for c in of if c.tool not in play.workload.effects] for of in (known, made)]
    extra, found.left_out = _unmatched(others[0], others[1], sameness)
    found.strays += extra
    found.happened |= play.counted
    return found


def _is_declined_again(play: Play, call: ServiceCall) -> bool:
    """Where the recording has a call declined, the service may say so inside a 200."""
    workload = play.workload
    return any(
        did_nothing(point.call, workload.result(point))
        and did_nothing(point.call, ToolResult("", call.answer))
        for point in workload.points
        if point.call and point.name == call.call_point
    )


def _unmatched(
    known: list[ServiceCall], made: Sequence[ServiceCall], sameness: Sameness
) -> tuple[list[ServiceCall], list[ServiceCall]]:
    """The writes that were made and not known, and those that were known and not made."""
    left, extra = list(known), []
    for call in made:
        alike = (one for one in left if one.route == call.route)
        if match := next((one for one in alike if not sameness.differences(one, call)), None):
            left = [one for one in left if one is not match]
        else:
            extra.append(call)
    return extra, left


def _is_unasked_twin(call: ServiceCall, due: Sequence[ServiceCall], sameness: Sameness) -> bool:
    """The effect's own write, made when the model had not called its tool."""
    alike = (one for one in due if (one.service, one.route) == (call.service, call.route))
    return not call.tool and any(not sameness.differences(one, call) for one in alike)


def _is_like(due: ServiceCall, call: ServiceCall, sameness: Sameness) -> bool:
    """A fallback sends the same thing another way."""
    is_same_way = (due.service, due.route) == (call.service, call.route)
    return is_same_way or (bool(due.fields) and not sameness.differences(due, call))


def _without_twins(
    writes: Sequence[ServiceCall], sameness: Sameness, is_faulted: bool
) -> list[ServiceCall]:
    """One call does not mean to make the same write twice.

    Under a fault a retry may be worded anew, so only the call's own values tell two writes apart.
    """

    def are_two(one: ServiceCall, other: ServiceCall) -> bool:
        names = sameness.differences(one, other)
        values = ({one.fields.get(name), other.fields.get(name)} for name in names)
        return any(both <= sameness.meant for both in values) if is_faulted else bool(names)

    kept: list[ServiceCall] = []
    for call in writes:
        earlier = (one for one in kept if (one.point, one.route) == (call.point, call.route))
        if all(are_two(one, call) for one in earlier):
            kept.append(call)
    return kept
