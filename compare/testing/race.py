"""Two deliveries of one message, made to overlap in the same way every time.

The first is held at a point until the second has come as far, or plainly waits for it.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager

from compare.core.evidence.events import Event

_LEAST_PAUSE_S = 1.0
_PAUSES = 4
"""The second is taken to be waiting after this many times the subject's longest known pause."""


class Race:
    def __init__(self, events: Sequence[Event], longest_pause_s: float) -> None:
        self._events, self._quiet_s = events, max(_LEAST_PAUSE_S, _PAUSES * longest_pause_s)
        self._held = asyncio.Event(), asyncio.Event()
        self._freed = asyncio.Event(), asyncio.Event()

    @property
    def is_holding(self) -> bool:
        return any(
            held.is_set() and not freed.is_set()
            for held, freed in zip(self._held, self._freed, strict=True)
        )

    async def run(
        self, deliver: Callable[[], Awaitable[None]], again: Callable[[], Awaitable[None]]
    ) -> None:
        async with self._while_held(deliver) as (group, first):
            if not first.done():
                second = group.create_task(_awaited(again))
                await self._until_quiet(second, self._held[1])
            self._freed[0].set()
            await self._until_quiet(first, self._freed[1])

    async def midway(
        self, deliver: Callable[[], Awaitable[None]], act: Callable[[], Awaitable[None]]
    ) -> None:
        """One delivery, with something else in the place of the second."""
        async with self._while_held(deliver) as (_, first):
            if not first.done():
                await act()

    @asynccontextmanager
    async def _while_held(
        self, deliver: Callable[[], Awaitable[None]]
    ) -> AsyncIterator[tuple[asyncio.TaskGroup, asyncio.Task[None]]]:
        """From when the delivery is held at the point, or has ended short of it."""
        async with asyncio.TaskGroup() as group:
            first = group.create_task(_awaited(deliver))
            await _first_of(first, self._held[0])
            yield group, first
            for freed in self._freed:
                freed.set()

    async def hold(self, left: asyncio.Event | None = None) -> None:
        """Call at the point. A write whose client has `left` is not held any longer."""
        if not self._freed[0].is_set():
            place = int(self._held[0].is_set())
            self._held[place].set()
            await _first_of(self._freed[place], *filter(None, [left]))

    def passed(self) -> None:
        """Call at each model request. The first's shows that its effect is behind it."""
        if self._freed[0].is_set():
            self._freed[1].set()

    async def _until_quiet(self, *signs: asyncio.Task[None] | asyncio.Event) -> None:
        seen = None
        while seen != (seen := len(self._events)):
            if await _first_of(*signs, timeout_s=self._quiet_s):
                return


async def _awaited(work: Callable[[], Awaitable[None]]) -> None:
    await work()


async def _first_of(
    *signs: asyncio.Task[None] | asyncio.Event, timeout_s: float | None = None
) -> bool:
    waits = [asyncio.create_task(sign.wait()) for sign in signs if isinstance(sign, asyncio.Event)]
    tasks: list[asyncio.Task[object]] = [*waits, *(s for s in signs if isinstance(s, asyncio.Task))]
    try:
        done, _ = await asyncio.wait(tasks, timeout=timeout_s, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for wait in waits:
            wait.cancel()
    return bool(done)
