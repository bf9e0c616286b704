"""A sweep: one run without faults, and then one for each strike that is planned from it."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any, Protocol, TypeVar

from compare.core.evidence.verdicts import Finding
from compare.core.faults.strike import Strike
from compare.core.processes.parallel import in_slots
from compare.core.system.terminal import warn


class HasFinding(Protocol):
    @property
    def finding(self) -> Finding: ...


J = TypeVar("J", bound=HasFinding)
T = TypeVar("T")


async def run_sweep(
    play: Callable[[Strike | None], Awaitable[J]],
    plan: Callable[[J], Sequence[Strike]],
    keep: Callable[[Strike | None, J], T],
    slots: Callable[[], int | None],
) -> list[T]:
    """`plan` reads the baseline, unless that failed. Of each run only what `keep` gives is held.

    `slots` is asked after the baseline. If it gives none, all runs are asked for at once, and
    `play` makes them wait for a core.
    """
    baseline = await play(None)
    first = keep(None, baseline)
    if baseline.finding.verdict not in ("pass", "unverified"):
        return [first]

    async def run(strike: Strike) -> T:
        return keep(strike, await play(strike))

    def is_long(strike: Strike) -> bool:
        return strike.lasts or strike.fault.on == "tool"

    planned = plan(baseline)
    return [
        first,
        *await in_slots(planned, run, is_long, slots() or len(planned)),
    ]


EXIT_CODE = 130


def is_interrupted(work: Coroutine[Any, Any, object]) -> bool:
    """Do work that hands on each result as it comes."""
    try:
        asyncio.run(work)
    except KeyboardInterrupt:
        warn("interrupted, so only the runs that had finished are shown and kept")
        return True
    return False
