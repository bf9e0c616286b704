"""Waits for a program that works on when its last turn is over, as one that pays from a queue."""

from collections.abc import Awaitable, Callable
from time import perf_counter

from compare.testing.programs.family import Family
from compare.testing.programs.program import Program
from compare.testing.programs.waiting import Manner, Watch

_PAUSES_S = (0.5, 0.75, 1.25)
LONGEST_S = sum(_PAUSES_S)
"""A program that does nothing for this long has finished."""


async def learn(
    manner: Manner,
    family: Family,
    watch: Watch,
    counts: Callable[[], Awaitable[list[int]]],
    program: Program,
) -> None:
    """In the run without faults: look until neither a request comes nor a count changes."""

    async def look() -> tuple[list[int], int]:
        return await counts(), len(watch.events)

    deadline, before = perf_counter() + program.patience_s, await look()
    pauses, waited_s = list(_PAUSES_S), 0.0
    while pauses and not family.is_gone() and perf_counter() < deadline:
        waited_s += (pause := pauses.pop(0))
        await watch.until(family.is_gone, pause)
        if (now := await look()) != before:
            manner.lingers_s, before, pauses = waited_s, now, list(_PAUSES_S)
    manner.threads = family.threads()


async def wait(manner: Manner, family: Family, watch: Watch) -> None:
    await watch.until_at_rest()
    if manner.lingers_s:
        await watch.until(family.is_gone, manner.lingers_s * 1.5 + 0.25)
    # A thread or a process more than at rest may be a timer that a fault has set.
    await watch.until(lambda: family.threads() <= manner.threads, LONGEST_S)
