"""Tells a process that is working, however slowly, from one that is at rest or stuck."""

import asyncio
import contextlib
import os
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import TypeVar

from compare.core.processes.parallel import cores

T = TypeVar("T")
_TICK_S = 0.5
_BUSY_CPU_S = 0.03
"""More CPU than this in a tick is work, not polling. A loaded machine must not look like a hang."""
_SPIN_CPU_S = 40
_LEAST_REST_S, _MOST_REST_S = 0.2, 5
_LOOK_S = 0.01


def is_working(pid: int) -> bool:
    """Whether a thread wants a core (R) or waits for the disk (D). Only Linux shows that."""
    with contextlib.suppress(OSError):  # The process, or one of its threads, has just ended.
        for thread in Path(f"/proc/{pid}/task").iterdir():
            if (thread / "stat").read_bytes().rpartition(b") ")[2][:1] in (b"R", b"D"):
                return True
    return False


async def until_calm(is_busy: Callable[[], bool], looks: int, most_s: float) -> None:
    """It takes several looks in a row: one could fall between two threads that hand over work."""
    deadline, calm = perf_counter() + most_s, 0
    while calm < looks and perf_counter() < deadline:
        await asyncio.sleep(_LOOK_S)
        calm = 0 if is_busy() else calm + 1


async def come_to_rest(pid: int) -> None:
    """Wait until a process has acted on what it was just told, however busy the machine is."""
    await asyncio.sleep(_LEAST_REST_S)
    await until_calm(lambda: is_working(pid), 3, _MOST_REST_S)


def _crowding() -> float:
    """How many processes want each core. A busy one gets that much less of one."""
    return max(1.0, os.getloadavg()[0] / cores())


class Stalled(Exception):
    """The process will not finish. The message says what it was doing."""


class Watchdog:
    def __init__(
        self, pid: int, patience_s: float, activity: Callable[[], float] = lambda: 0.0
    ) -> None:
        """`activity` gives the time of the latest sign of life, and may raise `Stalled` itself."""
        self._pid, self._patience_s, self._activity = pid, patience_s, activity

    async def wait(self, result: "asyncio.Future[T]") -> T:
        # Idleness is counted in ticks, so a pause of the runner or the machine is not counted.
        active = perf_counter()
        cpu = spun = idle = 0.0
        try:
            while not (await asyncio.wait([result], timeout=_TICK_S))[0]:
                before, cpu, idle = cpu, self._cpu_s(), idle + _TICK_S
                if (latest := self._activity()) > active:
                    active, spun, idle = latest, 0, 0
                if before and cpu - before > _BUSY_CPU_S / _crowding():
                    spun, idle = spun + cpu - before, 0
                if spun > _SPIN_CPU_S:
                    raise Stalled(f"it computed for {_SPIN_CPU_S} s with no request or reply")
                if idle > self._patience_s:
                    raise Stalled(f"it did nothing for {self._patience_s:g} s")
            return result.result()
        finally:
            result.cancel()

    def _cpu_s(self) -> float:
        import psutil

        try:
            times = psutil.Process(self._pid).cpu_times()
        except psutil.Error:
            return 0
        return float(times.user + times.system)
