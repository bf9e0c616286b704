"""Decides whether another trial may start under `--max-cost`."""

import asyncio
from collections.abc import Iterable


class Budget:
    """Each running trial has set aside for it what the dearest so far has cost."""

    def __init__(self, limit: float | None, earlier_costs: Iterable[float] = ()) -> None:
        self._limit, self._costs = limit, list(earlier_costs)
        self._running = 0
        self._settled = asyncio.Event()

    @property
    def spent(self) -> float:
        return sum(self._costs)

    async def admit(self) -> bool:
        """Wait for room. False if there will be none."""
        while not self._has_room():
            if not self._running:
                return False
            self._settled.clear()
            await self._settled.wait()
        self._running += 1
        return True

    def settle(self, cost: float = 0) -> None:
        self._costs.append(cost)
        self._running -= 1
        self._settled.set()

    def _has_room(self) -> bool:
        if self._limit is None:
            return True
        dearest = max(self._costs, default=0)
        if not dearest:
            return not self._running  # The first trial runs alone, to learn what one costs.
        return self.spent + dearest * (self._running + 1) <= self._limit
