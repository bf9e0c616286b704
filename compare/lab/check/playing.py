"""Plays a scenario against a worker, and returns the evidence."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from compare.core.evidence import tally
from compare.core.evidence.events import Event, Incident, Span
from compare.core.system import extras, paths
from compare.core.wire.standin import StandIn
from compare.lab.airline.retrieval.library import Library
from compare.lab.check.injection import FaultyDesk
from compare.lab.check.scenario import PlannedTurn, Scenario
from compare.lab.hosting.host import Host
from compare.lab.hosting.parents import WarmParents
from compare.lab.hosting.session import Session
from compare.lab.hosting.state import thread_name
from compare.lab.hosting.workers import Worker
from compare.lab.impls.folders import Impl
from compare.lab.impls.variant import Variant
from compare.shared.airline.catalog import Catalog, load_catalog
from compare.shared.errors import InputError

_OVERLAP_S = 0.03
"""A model this slow makes turns that start together interleave."""
_QUIET_S = 0.5


@dataclass
class World:
    """The data that scenarios are played on."""

    datos: Path = paths.DATOS

    @cached_property
    def catalog(self) -> Catalog:
        return load_catalog(self.datos)

    @cached_property
    def library(self) -> Library:
        return Library(self.datos)

    def check(self, scenario: Scenario) -> None:
        """Refuse a scenario that this data cannot stage."""
        if scenario.setup.mcp or scenario.setup.trace:
            extras.require(f"the scenario {scenario.name}")
        flights = self.catalog.flights
        for turn in scenario.turns:
            if (change := turn.before.set_price) and change.flight_id not in flights:
                raise InputError(
                    f"scenario {scenario.name} sets the price of {change.flight_id}, "
                    "which is not in vuelos.json; name a flight that is"
                )


def variant_for(scenario: Scenario, chosen: Variant) -> Variant:
    setup = scenario.setup
    return replace(
        chosen,
        stream=chosen.stream or setup.stream,
        limits=replace(chosen.limits, timeout_s=scenario.timeout_s),
        rag=setup.rag,
        summary_tokens=setup.summary_tokens,
        user=next((turn.user for turn in scenario.turns if turn.user), ""),
        mcp=chosen.mcp or setup.mcp,
        trace="" if setup.trace else None,
    )


class Player:
    """Plays one impl's scenarios.

    With `parents`, each gets a process of its own. Without, they take turns in one warm worker.
    """

    def __init__(
        self,
        host: Host,
        world: World,
        impl: Impl,
        variant: Variant,
        parents: WarmParents | None = None,
    ) -> None:
        self._parents = parents
        self._lives: dict[str, list[Event]] = {}
        self._living = asyncio.Lock()
        self.impl, self.variant = impl, variant
        self._host, self._world = host, world
        self._warm = Worker(impl, variant)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._warm.close()

    async def play(self, scenario: Scenario) -> list[Event]:
        """Raises WorkerError if the impl cannot even be loaded."""
        if any(turn.replica > 1 for turn in scenario.turns):
            raise InputError(f"scenario {scenario.name} needs a second replica; add --replicas")
        if not (scenario.throughout.no_connections or scenario.throughout.no_stray_writes):
            return await self._play(scenario, whole_life=False)
        # A real start costs seconds, so scenarios that only judge one life differently share it.
        conversation = scenario.model_dump_json(include={"setup", "turns"})
        async with self._living:
            if conversation not in self._lives:
                self._lives[conversation] = await self._play(scenario, whole_life=True)
        return self._lives[conversation]

    async def _play(self, scenario: Scenario, *, whole_life: bool) -> list[Event]:
        async with self.session(scenario, own_worker=whole_life) as (session, standin):
            # Threads in a shared database outlive the scenario.
            suffix = f"-{secrets.token_hex(4)}" if self.variant.checkpoints_url else ""
            events = await self.play_in(session, standin, scenario, suffix)
            await session.close_agent()
            if whole_life:
                await session.worker.quit()
                events += _trespasses(session)
            return events + _spans(session)

    @contextlib.asynccontextmanager
    async def session(
        self, scenario: Scenario, *, own_worker: bool = False
    ) -> AsyncIterator[tuple[Session, StandIn]]:
        variant = variant_for(scenario, self.variant)
        async with contextlib.AsyncExitStack() as stack:
            worker = self._warm
            if self._parents or own_worker or variant.layers(self.impl) != worker.layers:
                # Where the start itself is judged, it must be a real one.
                parents = None if own_worker else self._parents
                worker = await stack.enter_async_context(
                    Worker(self.impl, variant, parents=parents)
                )
            desk = self._desk(scenario)
            standin = StandIn(desk.respond)
            async with Session(self._host, worker, variant, desk, standin) as session:
                await session.open()
                yield session, standin

    async def play_in(
        self, session: Session, standin: StandIn, scenario: Scenario, suffix: str
    ) -> list[Event]:
        """Play on a fresh airline. `suffix` keeps the threads apart from earlier ones."""
        return await self.play_on([session], standin, scenario, suffix)

    async def play_on(
        self, sessions: Sequence[Session], standin: StandIn, scenario: Scenario, suffix: str
    ) -> list[Event]:
        """Like `play_in`, with a session for each replica."""
        with contextlib.closing((desk := self._desk(scenario)).airline):
            standin.responder = desk.respond
            self._seat(desk, sessions)
            for batch in scenario.batches():
                start = len(desk.events)
                desk.session = sessions[batch[0].replica - 1]
                for turn in batch:
                    await _prepare(sessions[turn.replica - 1], desk, turn)
                    if len(sessions) > 1:
                        desk.events.append(Incident("replica", f"{turn.replica} gets the message"))
                desk.arm([fault for turn in batch for fault in turn.faults], len(batch))
                desk.model_delay_s = _OVERLAP_S if len(batch) > 1 else 0
                replies = await asyncio.gather(
                    *(
                        sessions[t.replica - 1].say(thread_name(t.thread + suffix), t.message)
                        for t in batch
                    )
                )
                desk.arm([])
                if any(i.what == "cancelled" for i in tally.only(Incident, desk.events[start:])):
                    await _wait_for_quiet(desk)
                if any(reply.stalled for reply in replies):
                    break
            return list(desk.events)

    def _seat(self, desk: FaultyDesk, sessions: Sequence[Session]) -> None:
        for session in sessions:
            session.router.desk, session.router.on_moment = desk, desk.reach

    def _desk(self, scenario: Scenario) -> FaultyDesk:
        library = self._world.library if scenario.setup.rag else None
        desk = FaultyDesk(self._world.catalog, library, scenario.setup.payments)
        desk.slow_first_call = scenario.setup.slow_first_call
        return desk


async def _prepare(session: Session, desk: FaultyDesk, turn: PlannedTurn) -> None:
    if turn.before.restart:
        await session.kill()
    if change := turn.before.set_price:
        desk.airline.set_flight(change.flight_id, price_usd=change.usd)
    desk.clock_s += turn.before.wait_s
    if turn.user and turn.user != session.variant.user:
        await session.close_agent()
        session.variant = replace(session.variant, user=turn.user)


async def _wait_for_quiet(desk: FaultyDesk) -> None:
    """A cancelled turn may run on in an OS thread. Racing it would make the verdict luck."""
    for _ in range(20):
        seen, was_held = len(desk.events), desk.held
        await asyncio.sleep(_QUIET_S)
        if not was_held and len(desk.events) == seen:
            return


def _trespasses(session: Session) -> list[Event]:
    worker = session.worker
    left = {path for path in map(Path, worker.written) if path.exists()}
    left |= set(worker.scratch.glob("*/**/*"))
    names = sorted(
        str(path).replace(str(worker.scratch / "home"), "~").replace(f"{worker.scratch}/", "")
        for path in left
        if path.is_file() and not path.resolve().is_relative_to(session.state_dir)
    )
    return [
        *(Incident("connection", address) for address in dict.fromkeys(worker.blocked)),
        *(Incident("write", name) for name in names),
    ]


def _spans(session: Session) -> list[Event]:
    relay = session.router.traces
    return [
        Span(
            span["name"],
            span["trace_id"],
            span["span_id"],
            span["parent_id"] or "",
            str(span["attributes"].get("gen_ai.operation.name", "")),
        )
        for span in (relay.spans if relay else [])
    ]
