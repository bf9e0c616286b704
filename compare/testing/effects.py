"""How often each effect happened in a run: by the subject's own count, or else on the wire."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from compare.core.evidence import tally
from compare.core.evidence.events import Event, ServiceCall
from compare.testing.play import Play
from compare.testing.services import ledger
from compare.testing.services.ledger import Account, Sameness


@dataclass
class Effects:
    happened: dict[str, int] = field(default_factory=dict)
    """Only of those that could be seen."""
    accounts: dict[str, Account] = field(default_factory=dict)
    strays: list[ServiceCall] = field(default_factory=list)
    """Writes of an effect's tool that are unlike any of the run without faults."""


def effects_of(play: Play, events: Sequence[Event]) -> Effects:
    baseline, found = play.baseline, Effects()
    sameness = baseline.sameness if baseline else Sameness(play.workload.meant)
    made = ledger.commits(tally.only(ServiceCall, events), sameness)
    known = baseline.writes if baseline else _without_twins(made, sameness, bool(play.strike))
    for effect, expected in play.workload.expected.items():
        if due := writes_of(effect, known, play, sameness):
            own = writes_of(effect, made, play, sameness, every=True)
            counted = [call for call in own if any(_is_like(one, call, sameness) for one in due)]
            found.strays += [call for call in own if not any(call is one for one in counted)]
            found.accounts[effect] = account = ledger.account(due, counted, sameness)
            # With no other run to go by, each call that is due must have written.
            written = expected if baseline else len({call.call_point for call in due})
            found.happened[effect] = max(0, written + account.surplus)
        elif play.sees_writes and (not expected or (play.strike and not baseline)):
            found.happened[effect] = len(writes_of(effect, made, play, sameness, every=True))
    found.happened |= play.counted
    return found


def writes_of(
    effect: str, writes: Sequence[ServiceCall], play: Play, sameness: Sameness, every: bool = False
) -> list[ServiceCall]:
    """Without those that a harmless tool makes too, such as a lookup by POST."""
    harmless = [call for call in writes if call.tool and call.tool not in play.workload.effects]
    due = {point.name for point in play.workload.due}
    return [
        call
        for call in writes
        if call.tool == effect
        and (every or call.call_point in due)
        and not any(
            one.route == call.route and not sameness.differences(one, call) for one in harmless
        )
    ]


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
        earlier = (
            one for one in kept if call.point and (one.point, one.route) == (call.point, call.route)
        )
        if all(are_two(one, call) for one in earlier):
            kept.append(call)
    return kept
