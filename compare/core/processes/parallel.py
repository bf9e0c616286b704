"""Runs jobs, as many at a time as there are cores."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import TypeVar

Job = TypeVar("Job")
T = TypeVar("T")
_MOST_WAITING, _LOOK_S = 8, 0.05


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Room:
    """Lets in a job for each core, and a few more while those that are in only wait."""

    def __init__(self) -> None:
        self.most = cores() + min(2 * cores(), _MOST_WAITING)
        self._door = asyncio.Lock()
        self._inside: list[Callable[[], bool]] = []

    @contextlib.asynccontextmanager
    async def entered(self, is_busy: Callable[[], bool]) -> AsyncIterator[None]:
        async with self._door:
            while len(self._inside) >= cores():
                await asyncio.sleep(_LOOK_S)  # The last to come in needs a moment to get busy.
                if sum(look() for look in self._inside) < cores():
                    break
            self._inside.append(is_busy)
        try:
            yield
        finally:
            self._inside.remove(is_busy)


async def in_slots(
    jobs: Sequence[Job],
    work: Callable[[Job], Awaitable[T]],
    heaviness: Callable[[Job], float],
    slots: int | None = None,
) -> list[T]:
    """Heavy jobs start first; results keep the jobs' order. One failure cancels the rest."""
    free = asyncio.Semaphore(slots or cores())

    async def take(job: Job) -> T:
        async with free:
            return await work(job)

    order = sorted(range(len(jobs)), key=lambda index: -heaviness(jobs[index]))
    try:
        async with asyncio.TaskGroup() as group:
            tasks = {index: group.create_task(take(jobs[index])) for index in order}
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [tasks[index].result() for index in range(len(jobs))]
