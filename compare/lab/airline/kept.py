"""Refuses a `--state` folder that is damaged, before a passenger's message can act on it."""

import contextlib
from pathlib import Path

from compare.core.processes.watchdog import Stalled
from compare.lab.hosting import state
from compare.lab.hosting.session import Session
from compare.lab.hosting.workers import WorkerError
from compare.shared.airline.catalog import Catalog
from compare.shared.airline.desk import Airline
from compare.shared.errors import InputError

_SMALLEST_PAGE = 512
"""A whole SQLite file is a multiple of this many bytes."""


def check_airline(folder: Path, catalog: Catalog, *, threads_elsewhere: bool) -> None:
    """A new airline beside old threads has forgotten their payments, and would charge again."""
    file, threads = folder / state.AIRLINE, folder / state.THREADS
    size = file.stat().st_size if file.exists() else None
    has_threads = threads.is_dir() and (threads_elsewhere or any(threads.iterdir()))
    if has_threads and (not size or size % _SMALLEST_PAGE):
        fault = "missing" if size is None else "cut short or damaged" if size else "empty"
        raise InputError(
            f"{file} is {fault}, so what its saved threads paid is unknown; "
            "restore it from a copy, or use another --state folder"
        )
    if size:
        Airline(catalog, file).close()


async def thread_damage(
    session: Session, thread: str, blank: contextlib.AbstractAsyncContextManager[Session]
) -> str | None:
    """What to say if the impl cannot read the thread, though it can in `blank`'s empty folder.

    Each framework stores threads in its own way, so only the impl can tell that they are whole.
    """
    if not any(session.state_dir.iterdir()):
        return None
    try:
        await session.saved(thread)
    except Stalled:
        return None
    except WorkerError as error:
        with contextlib.suppress(WorkerError, Stalled):
            async with blank as other:
                await other.saved(thread)
            return (
                f"thread {thread} in {session.state_dir} is damaged or unreadable ({error}); "
                "restore that folder from a copy, or use another --state folder"
            )
    return None
