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
from compare.core.processes.parallel import in_slots
from compare.core.processes.watchdog import Stalled
from compare.core.system import paths
from compare.core.wire.standin import StandIn
from compare.lab.airline.desk import AirlineDesk
from compare.lab.airline.standin.policy import respond
from compare.lab.hosting.host import Host
from compare.lab.hosting.parents import WarmParents
from compare.lab.hosting.session import Session
from compare.lab.hosting.workers import Worker, WorkerError
from compare.lab.impls.folders import Impl, load_impl, weight
from compare.lab.impls.variant import Variant
from compare.shared.airline.catalog import Catalog, load_catalog
from compare.shared.airline.desk import Airline
from compare.shared.spec import REFERENCE_CASE

FLOOR = Path(__file__).parent / "floor"
SMALL_TALK = "Déjeme pensarlo un poco más"
"""A message that makes a thread longer, and calls for no tool."""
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

    async def together(
        self, step: Callable[[BenchSubject], Awaitable[object]], among: Sequence[BenchSubject]
    ) -> None:
        """For work that is not timed, so that subjects can share the cores."""
        await in_slots(among, lambda s: self.attempt(s, step), lambda s: weight(s.impl))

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
        folder: Path | None = None,
    ) -> AsyncIterator[dict[BenchSubject, Session]]:
        async with contextlib.AsyncExitStack() as stack:
            sessions = {}
            for subject, worker in workers.items():
                desk = AirlineDesk(stack.enter_context(contextlib.closing(Airline(self.catalog))))
                desk.briefing = replace(desk.briefing, tools=(*desk.briefing.tools, *more_tools))
                variant = replace(subject.variant, stream=stream)
                session = Session(self.host, worker, variant, desk, StandIn(responder), folder)
                sessions[subject] = await stack.enter_async_context(session)
            yield sessions

    @contextlib.asynccontextmanager
    async def alone(
        self, subject: BenchSubject, parents: WarmParents | None = None, folder: Path | None = None
    ) -> AsyncIterator[Session]:
        """One subject's session, in a worker of its own."""
        async with (
            Worker(subject.impl, subject.variant, parents=parents) as worker,
            self.sessions({subject: worker}, folder=folder) as sessions,
        ):
            yield sessions[subject]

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
    return bytes_in(session.state_dir) / 1000


def bytes_in(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
