"""Makes an agent's store slow, as a busy database is, to show what does not wait for its save."""

import asyncio
import sqlite3
from pathlib import Path

_HELD_S = 2
"""Far longer than the step to the next model request, and within SQLite's usual wait of 5 s."""


def hold_writes(folder: Path) -> None:
    """Be another writer of each SQLite database in the folder, for a while. Reads go on."""
    for file in [*folder.glob("*.sqlite"), *folder.glob("*.db")]:
        writer = sqlite3.connect(file, isolation_level=None)
        writer.execute("BEGIN IMMEDIATE")
        asyncio.get_running_loop().call_later(_HELD_S, writer.close)
