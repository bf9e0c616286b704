"""What a way of saving leaves on the disk."""

import contextlib
import tempfile
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path

from compare.core.processes import leftovers
from compare.core.wire.standin import StandIn
from compare.lab.airline.desk import AirlineDesk
from compare.lab.airline.standin.policy import respond
from compare.lab.bench.subjects import Bench, timed_turn
from compare.lab.check.cells import Column
from compare.lab.extras.durability.rows import Figures
from compare.lab.hosting.parents import WarmParents
from compare.lab.hosting.session import Session
from compare.lab.hosting.workers import Worker
from compare.shared.airline.desk import Airline

LONG_THREAD = 1000
_CONVERSATIONS = 10
_CHAT = "Déjeme pensarlo un poco más"


async def measure_size(bench: Bench, parents: WarmParents, column: Column) -> Figures:
    """What a conversation adds to a store that exists, so that empty tables do not count."""
    sizes = []
    with tempfile.TemporaryDirectory(dir=leftovers.scratch()) as folder:
        for conversations in (1, _CONVERSATIONS):
            async with _session(bench, parents, column, Path(folder)) as session:
                for _ in range(conversations):
                    await bench.reference(session)
            sizes.append(_bytes(Path(folder)))
    return {"conversation_kb": (sizes[1] - sizes[0]) / _CONVERSATIONS / 1e3}


async def measure_long_thread(
    bench: Bench, parents: WarmParents, column: Column, messages: int = LONG_THREAD
) -> Figures:
    with tempfile.TemporaryDirectory(dir=leftovers.scratch()) as folder:
        async with _session(bench, parents, column, Path(folder)) as session:
            for _ in range(messages // 2):
                session.events.clear()
                await timed_turn(session, "long", _CHAT)
        return {"messages": messages, "thread_mb": _bytes(Path(folder)) / 1e6}


@contextlib.asynccontextmanager
async def _session(
    bench: Bench, parents: WarmParents, column: Column, folder: Path
) -> AsyncIterator[Session]:
    # Given no address, a session runs a Temporal server of its own, with its database in `folder`.
    impl, variant = column[0], replace(column[1], temporal_address="")
    with contextlib.closing(Airline(bench.catalog)) as airline:
        desk, model = AirlineDesk(airline), StandIn(respond)
        async with (
            Worker(impl, variant, parents=parents) as worker,
            Session(bench.host, worker, variant, desk, model, folder) as session,
        ):
            yield session


def _bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
