"""Runs jobs, as many at a time as there are cores."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

Job = TypeVar("Job")
T = TypeVar("T")


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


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
