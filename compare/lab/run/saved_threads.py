"""Asks impls what they have saved: the work of `compare state`."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from pathlib import Path

from compare.core.processes.parallel import in_slots
from compare.core.processes.watchdog import Stalled
from compare.core.system import paths
from compare.core.wire.standin import StandIn
from compare.lab.airline.desk import AirlineDesk
from compare.lab.airline.setup import thread_damage
from compare.lab.airline.standin.policy import respond
from compare.lab.hosting import state
from compare.lab.hosting.host import Host
from compare.lab.hosting.session import Session
from compare.lab.hosting.workers import Worker, WorkerError
from compare.lab.impls.folders import Impl, weight
from compare.lab.impls.variant import Variant
from compare.lab.run.rows import ThreadRow
from compare.shared.airline.catalog import load_catalog
from compare.shared.airline.desk import Airline
from compare.shared.errors import InputError


async def read_threads(
    impls: Sequence[Impl], chosen: Variant, folder: Path, thread: str
) -> list[ThreadRow]:
    stored = {impl: found for impl in impls if (found := state.stored_settings(folder / impl.name))}
    if not stored:
        raise InputError(f"{folder} holds no state of that impl; name the folder given to --state")

    async def read(impl: Impl) -> ThreadRow:
        wire, pattern = stored[impl]["wire"], stored[impl]["pattern"]
        engine, address = stored[impl].get("durable"), stored[impl].get("temporal", "")
        variant = replace(
            chosen, wire=wire, pattern=pattern, durable=engine, temporal_address=address
        )
        threads = folder / impl.name / state.THREADS
        row: ThreadRow = {
            "impl": impl.name,
            "thread": thread,
            "messages": [],
            "paused": [],
            "error": None,
        }
        async with (
            Worker(impl, variant) as worker,
            Session(host, worker, variant, desk, StandIn(respond), threads) as session,
        ):
            try:
                saved = await session.saved(thread)
                return {**row, "messages": saved["messages"], "paused": saved["paused"]}
            except (WorkerError, Stalled) as error:
                damage = await thread_damage(session, thread, blank(worker, variant))
                return {**row, "error": damage or str(error)}

    @contextlib.asynccontextmanager
    async def blank(worker: Worker, variant: Variant) -> AsyncIterator[Session]:
        async with Session(host, worker, variant, desk, StandIn(respond)) as session:
            yield session

    # Reading must change nothing, so the agent is given a throwaway airline.
    with contextlib.closing(Airline(load_catalog(paths.DATOS))) as airline:
        desk = AirlineDesk(airline)
        async with Host() as host:
            return await in_slots(list(stored), read, weight)
