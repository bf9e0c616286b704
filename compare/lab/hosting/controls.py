"""What a fault can do to an impl's worker."""

import asyncio
import sqlite3
from collections.abc import Callable
from pathlib import Path

from compare.core.faults.injector import Controls
from compare.core.processes.watchdog import come_to_rest
from compare.lab.hosting.session import Session

_HELD_S = 2
"""Far longer than the step to the next model request, and within SQLite's usual wait of 5 s."""


def controls_of(session: Callable[[], Session]) -> Controls:
    """Of the worker that has the turn at that moment."""

    async def cancel(thread: str) -> None:
        session().cancel(thread)
        await rest()

    async def rest() -> None:
        await come_to_rest(session().worker.pid)

    return Controls(
        lambda: session().kill(), cancel, rest, lambda: hold_writes(session().state_dir)
    )


def hold_writes(folder: Path) -> None:
    """Be another writer of each SQLite database in the folder, for a while. Reads go on."""
    for file in [*folder.glob("*.sqlite"), *folder.glob("*.db")]:
        writer = sqlite3.connect(file, isolation_level=None)
        writer.execute("BEGIN IMMEDIATE")
        asyncio.get_running_loop().call_later(_HELD_S, writer.close)
