"""Tells a worker that is slow from one that is stuck."""

import asyncio
import os
from collections.abc import Callable
from time import perf_counter
from typing import TypeVar

from compare.core.processes.parallel import cores

T = TypeVar("T")
_TICK_S = 0.5
_BUSY_CPU_S = 0.03
"""More CPU than this in a tick is work, not polling. A loaded machine must not look like a hang."""
_SPIN_CPU_S = 40


def _crowding() -> float:
    """How many processes want each core. A busy worker gets that much less of one."""
    return max(1.0, os.getloadavg()[0] / cores())


class Stalled(Exception):
    """The worker will not finish. The message says what it was doing."""


class Watchdog:
    def __init__(
        self, pid: int, patience_s: float, activity: Callable[[], float] = lambda: 0.0
    ) -> None:
        """`activity` gives the time of the latest sign of life, and may raise `Stalled` itself."""
        self._pid, self._patience_s, self._activity = pid, patience_s, activity

    async def wait(self, result: "asyncio.Future[T]") -> T:
        # Idleness is counted in ticks, so a pause of the runner or the machine is not the worker's.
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
