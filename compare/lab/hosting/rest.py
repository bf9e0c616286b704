"""Waits until a worker has acted on what it was just told, however busy the machine is."""

import asyncio
import contextlib
from pathlib import Path

_LEAST_S = 0.2
_MOST_S = 5
_TICK_S = 0.01
_QUIET_TICKS = 3
"""One look could fall between two threads that hand work to each other."""


async def come_to_rest(pid: int) -> None:
    """Only Linux shows what each thread is doing. Elsewhere this waits the least time."""
    await asyncio.sleep(_LEAST_S)
    quiet = 0
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_MOST_S):
            while quiet < _QUIET_TICKS:
                await asyncio.sleep(_TICK_S)
                quiet = 0 if _is_working(pid) else quiet + 1


def _is_working(pid: int) -> bool:
    """Whether a thread wants a core (R) or waits for the disk (D)."""
    with contextlib.suppress(OSError):  # The process, or one of its threads, has just ended.
        for stat in Path(f"/proc/{pid}/task").glob("*/stat"):
            if stat.read_bytes().rpartition(b")")[2].split()[0] in (b"R", b"D"):
                return True
    return False
