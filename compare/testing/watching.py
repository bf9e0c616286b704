"""How a subject's effects are seen: on the wire to its services, or by a count of its own."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

from compare.core.evidence import tally
from compare.core.evidence.events import ServiceCall
from compare.core.evidence.verdicts import Finding
from compare.core.faults.strike import Point
from compare.shared.errors import InputError
from compare.testing.effects import Effects
from compare.testing.play import Play
from compare.testing.programs.counting import NoCount
from compare.testing.rows import RecordingRun
from compare.testing.services.fronts import Fronts, Interference
from compare.testing.services.ledger import Sameness, identity
from compare.testing.services.patterns import RequestPattern
from compare.testing.services.recorded import Recorded
from compare.testing.services.upstreams import Service
from compare.testing.workload import Workload


@dataclass(frozen=True)
class Watching:
    services: Sequence[Service] = ()
    key_names: Sequence[str] = ()
    """The user's own names for an idempotency key, or requests that are safe to repeat."""
    reads: Sequence[str] = ()
    """The requests that change nothing, as `--read` spells them."""

    def __post_init__(self) -> None:
        self._patterns  # noqa: B018  A misspelt one is refused before anything runs.

    @property
    def is_live(self) -> bool:
        return any(service.url for service in self.services)

    @property
    def is_all_http(self) -> bool:
        """A database's session may wait for the locks of another, and no answer shows that."""
        return all(service.protocol == "http" for service in self.services)

    def fronts(self, play: Play) -> Fronts:
        workload, play.sees_writes = play.workload, bool(self.services)
        recorded = {
            service.name: Recorded(
                service.name,
                workload.recording.services,
                Sameness(workload.meant),
                lambda: play.workload.effects,
                self._mark,
            )
            for service in self.services
            if not service.url
        }

        async def gate(call: ServiceCall, left: asyncio.Event) -> Interference | None:
            self._mark(call)
            return await play.gate(call, left)

        fronts = Fronts(self.services, play.events, self.key_names, recorded, gate)
        fronts.let_land = play.model.injector.let_land
        return fronts

    @cached_property
    def _patterns(self) -> tuple[list[RequestPattern], list[RequestPattern]]:
        repeatable = [name for name in self.key_names if "/" in name]
        return (
            [RequestPattern.read("--read", one) for one in self.reads],
            [RequestPattern.read("--idempotency-key", one) for one in repeatable],
        )

    def _mark(self, call: ServiceCall) -> None:
        """With what the user has said of it."""
        url = next((one.url for one in self.services if one.name == call.service), None)
        base = urlsplit(str(url or "")).path.rstrip("/")
        is_read, is_repeatable = (any(p.matches(call, base) for p in of) for of in self._patterns)
        call.is_write &= not is_read
        call.is_vouched |= is_repeatable or is_read


def has_heard_of_others(play: Play, finding: Finding) -> bool:
    """Whether a live service may have told this run of another run's writes.

    It can do so in a read, in a refusal, or in the answers by which two writes are judged one.
    """
    calls = tally.only(ServiceCall, play.events)
    is_judged_by_answers = len(set(map(identity, calls))) < len(calls)
    return (is_judged_by_answers and finding.verdict != "pass") or any(
        not call.is_write or call.trouble or (call.status and not call.is_accepted)
        for call in calls
    )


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


class CountsByCall:
    """Finds the calls in which a counted tool only reads, as one that runs SQL does."""

    def __init__(self, play: Play, count: Callable[[str], Awaitable[int]], before: dict[str, int]):
        self._play, self._count, self._wrote = play, count, set[str]()
        due = [] if play.strike or play.baseline else play.workload.due
        firsts = {point.step: point for point in reversed(due)}
        self._last = {
            point.step: before[point.step]
            for point in due
            if point.step in before and not play.workload.are_alike(point, firsts[point.step])
        }
        if self._last:
            self._then, play.model.on_request = play.model.on_request, self._look

    def conclude(self) -> None:
        play = self._play
        short = [t for t in self._last if play.counted.get(t, 0) < play.workload.expected[t]]
        play.workload = play.workload.with_reads(self._wrote, short)

    async def _look(self, asked: Sequence[Point]) -> None:
        for point in [point for point in self._play.model.open if point.step in self._last]:
            with contextlib.suppress(NoCount):
                before, self._last[point.step] = (
                    self._last[point.step],
                    await self._count(point.step),
                )
                self._wrote |= {point.name} if self._last[point.step] > before else set()
        if self._then:
            await self._then(asked)


def refuse_unwritten(runs: Sequence[RecordingRun]) -> None:
    """A program that goes round its services would pass, with nothing counted."""
    if all(run["verdict"] in ("pass", "not_applicable") and run["effects"] is None for run in runs):
        raise InputError(
            "no tool wrote to the named services; check that the program reads NAME in "
            "--service NAME=URL, or drop --service to judge only the wire"
        )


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
