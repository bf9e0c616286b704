"""How a subject's effects are seen: on the wire to its services, or by a count of its own."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from compare.core.evidence import tally
from compare.core.evidence.events import ServiceCall
from compare.shared.errors import InputError
from compare.testing.effects import Effects
from compare.testing.play import Play
from compare.testing.services.fronts import Fronts
from compare.testing.services.ledger import Sameness
from compare.testing.services.recorded import Recorded
from compare.testing.services.upstreams import Service
from compare.testing.workload import Workload


@dataclass(frozen=True)
class Watching:
    services: Sequence[Service] = ()
    key_names: Sequence[str] = ()
    """The user's own names for an idempotency key."""

    @property
    def is_live(self) -> bool:
        return any(service.url for service in self.services)

    def fronts(self, play: Play) -> Fronts:
        workload, play.sees_writes = play.workload, bool(self.services)
        recorded = {
            service.name: Recorded(
                service.name,
                workload.recording.services,
                Sameness(workload.meant),
                workload.effects,
            )
            for service in self.services
            if not service.url
        }
        return Fronts(self.services, play.events, self.key_names, recorded, play.gate)


def counted_tools(
    workload: Workload, counts: Collection[str | None], watching: Watching, how: str
) -> dict[str, str | None]:
    """Each counted effect, with its key among `counts`. `how` spells a count of the tool `{}`."""
    effects = workload.effects
    if None in counts and len(effects) != 1:
        raise InputError(
            f"one count cannot tell {' from '.join(effects)}; "
            f"give each its own, as {how.format('TOOL')}"
            if effects
            else "there is a count, but no effect; name the tool that it counts as an effect"
        )
    counted = {effects[0] if key is None else key: key for key in counts}
    if len(counted) < len(counts):
        raise InputError(f"{effects[0]} has two counts; keep one")
    for tool in (tool for tool in counted if tool not in effects):
        raise InputError(
            f"{tool} is counted, but is no effect; name it as one, or check its spelling"
        )
    for effect in () if watching.services else (e for e in effects if e not in counted):
        raise InputError(
            f"nothing shows how often {effect} happens; name the service that it writes to "
            f"(--service NAME=URL) or give {how.format(effect)}, "
            "or name no effect to judge only the wire"
        )
    return counted


def refuse_unseen(baseline: Play, effects: Effects, how: str) -> None:
    for effect in (
        effect for effect in baseline.workload.effects if effect not in effects.happened
    ):
        routes = dict.fromkeys(call.route for call in tally.only(ServiceCall, baseline.events))
        got = f"they got only {', '.join(list(routes)[:3])}" if routes else "they got no request"
        blocked = tally.blocked_hosts(baseline.events)
        hint = (
            f"name {blocked[0]}, which was blocked,"
            if blocked
            else "check that the program reads NAME,"
        )
        raise InputError(
            f"{effect} made no write that the named services accepted ({got}); "
            f"{hint} in --service NAME=URL, or give {how.format(effect)}"
        )
