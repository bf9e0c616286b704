"""What is measured: an impl in one profile, and the samples taken of it."""

import contextlib
import itertools
import random
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from compare.core.evidence import tally
from compare.core.evidence.events import Event
from compare.core.evidence.messages import Responder, ToolSpec
from compare.core.processes.watchdog import Stalled
from compare.core.system import paths
from compare.core.wire.standin import StandIn
from compare.lab.airline.desk import AirlineDesk
from compare.lab.airline.standin.policy import respond
from compare.lab.hosting.host import Host
from compare.lab.hosting.session import Session
from compare.lab.hosting.workers import Worker, WorkerError
from compare.lab.impls.folders import Impl, load_impl
from compare.lab.impls.variant import Variant
from compare.shared.airline.catalog import Catalog, load_catalog
from compare.shared.airline.desk import Airline
from compare.shared.spec import REFERENCE_CASE

FLOOR = Path(__file__).parent / "floor"
_threads = itertools.count()


@dataclass(eq=False)
class BenchSubject:
    impl: Impl
    variant: Variant
    samples: dict[str, dict[int, list[float]]] = field(default_factory=dict)
    """By metric, then by process."""
    error: str | None = None

    def note(self, metric: str, value: float, process: int = 0) -> None:
        self.samples.setdefault(metric, {}).setdefault(process, []).append(value)


def floor() -> BenchSubject:
    return BenchSubject(load_impl(FLOOR), Variant("stock"))


@dataclass
class Bench:
    """The subjects of one run, and what they share."""

    host: Host
    subjects: list[BenchSubject]
    chance: random.Random
    quick: bool
    catalog: Catalog = field(default_factory=lambda: load_catalog(paths.DATOS))

    async def round(self, step: Callable[[BenchSubject], Awaitable[object]]) -> None:
        """One at a time, in a new order."""
        for subject in self.chance.sample(self.subjects, len(self.subjects)):
            await self.attempt(subject, step)

    async def attempt(
        self, subject: BenchSubject, step: Callable[[BenchSubject], Awaitable[object]]
    ) -> None:
        """A subject that fails is measured no further: a failure is no time to report."""
        try:
            if subject.error is None:
                await step(subject)
        except (WorkerError, Stalled) as error:
            subject.error = str(error)

    @contextlib.asynccontextmanager
    async def workers(self) -> AsyncIterator[dict[BenchSubject, Worker]]:
        async with contextlib.AsyncExitStack() as stack:
            yield {
                subject: await stack.enter_async_context(Worker(subject.impl, subject.variant))
                for subject in self.subjects
            }

    @contextlib.asynccontextmanager
    async def sessions(
        self,
        workers: dict[BenchSubject, Worker],
        *,
        stream: bool = False,
        responder: Responder = respond,
        more_tools: Sequence[ToolSpec] = (),
    ) -> AsyncIterator[dict[BenchSubject, Session]]:
        async with contextlib.AsyncExitStack() as stack:
            sessions = {}
            for subject, worker in workers.items():
                desk = AirlineDesk(Airline(self.catalog))
                desk.briefing = replace(desk.briefing, tools=(*desk.briefing.tools, *more_tools))
                variant = replace(subject.variant, stream=stream)
                session = Session(self.host, worker, variant, desk, StandIn(responder))
                sessions[subject] = await stack.enter_async_context(session)
            yield sessions

    async def reference(self, session: Session) -> list[Event]:
        """Play the reference case on a new thread and a new airline."""
        with contextlib.closing(Airline(self.catalog)) as airline:
            desk, before = AirlineDesk(airline), session.desk
            desk.briefing, session.router.desk, thread = before.briefing, desk, new_thread()
            try:
                for message in REFERENCE_CASE:
                    await timed_turn(session, thread, message)
            finally:
                session.router.desk = before
        if len(tally.charges(desk.events)) != 1:
            raise WorkerError("the reference case did not end in one charge")
        return desk.events


def new_thread() -> str:
    return f"t{next(_threads)}"


async def timed_turn(session: Session, thread: str, message: str) -> tally.Turn:
    start = len(session.events)
    if error := (await session.say(thread, message)).error:
        raise WorkerError(error)
    return tally.turns(session.events[start:])[0]


def elapsed_ms(*turns: tally.Turn) -> float:
    return sum(turn.replied.at - turn.said.at for turn in turns) * 1000


def rss_mb(worker: Worker) -> float:
    import psutil

    return float(psutil.Process(worker.pid).memory_info().rss / 1e6)


async def stored_kb(session: Session) -> float:
    await session.close_agent()  # An open SQLite file has a journal beside it.
    return sum(f.stat().st_size for f in session.state_dir.rglob("*") if f.is_file()) / 1000
