"""Tells a worker that is slow from one that is stuck."""

import asyncio
from collections.abc import Callable
from time import perf_counter
from typing import TypeVar

T = TypeVar("T")
_TICK_S = 0.5
_BUSY_CPU_S = 0.03
"""More CPU than this in a tick is work, not polling. A loaded machine must not look like a hang."""
_SPIN_CPU_S = 40


class Stalled(Exception):
    """The worker will not finish. The message says what it was doing."""


class Watchdog:
    def __init__(
        self, pid: int, patience_s: float, activity: Callable[[], float] = lambda: 0.0
    ) -> None:
        """`activity` gives the time of the latest sign of life, and may raise `Stalled` itself."""
        self._pid, self._patience_s, self._activity = pid, patience_s, activity

    async def wait(self, result: "asyncio.Future[T]") -> T:
        active = busy = perf_counter()
        cpu = spun = 0.0
        try:
            while not (await asyncio.wait([result], timeout=_TICK_S))[0]:
                now, before, cpu = perf_counter(), cpu, self._cpu_s()
                used = cpu - before if before else 0
                if (latest := self._activity()) > active:
                    active, spun = latest, 0
                if used > _BUSY_CPU_S:
                    busy, spun = now, spun + used
                if spun > _SPIN_CPU_S:
                    raise Stalled(f"it computed for {_SPIN_CPU_S} s with no request or reply")
                if now - max(active, busy) > self._patience_s:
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
