"""Who is visiting, and what each has chosen."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from compare.core.faults.strike import NO_FAULT
from compare.lab.airline.setup import AirlineSetup, check_message
from compare.lab.extras.ui.side import Side
from compare.lab.hosting.host import Host
from compare.lab.hosting.parents import WarmParents
from compare.lab.hosting.workers import Worker
from compare.lab.impls.folders import Impl
from compare.lab.impls.variant import Profile
from compare.shared.errors import InputError
from compare.shared.spec import Payments

MAX_VISITS = 8
"""A closed tab looks like a cut network, so a visit ends only when this many are more recent."""


@dataclass(frozen=True)
class PageSettings:
    sides: tuple[tuple[str, Profile], ...]
    payments: Payments = "idempotent"
    fault: str = NO_FAULT


@dataclass
class _Visit:
    settings: PageSettings
    sides: list[Side]


class Lobby:
    """Use as `async with`. Each side has its own worker, so that a kill touches no other."""

    def __init__(self, impls: Sequence[Impl], setup: AirlineSetup) -> None:
        self.impls, self.setup = {impl.name: impl for impl in impls}, setup
        self.delivered: deque[str] = deque(maxlen=1000)
        """The ids of the latest messages that reached their sides."""
        self._host, self._parents = Host(), WarmParents()
        self._visits: dict[str, _Visit] = {}
        self._running: set[asyncio.Task[None]] = set()
        self._stack = contextlib.AsyncExitStack()

    async def __aenter__(self) -> Self:
        await self._stack.enter_async_context(self._host)
        await self._stack.enter_async_context(self._parents)
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        await self._stack.aclose()

    def enter(self, visitor: str, settings: PageSettings) -> None:
        """Start the visitor afresh."""
        self.leave(visitor)
        sides = [self._open_side(*side, settings.payments) for side in settings.sides]
        self._visits[visitor] = _Visit(settings, sides)
        for oldest in list(self._visits)[:-MAX_VISITS]:
            self.leave(oldest)

    def held(self, visitor: str) -> PageSettings | None:
        return visit.settings if (visit := self._visits.get(visitor)) else None

    def choose(self, visitor: str, settings: PageSettings) -> None:
        """Start afresh, unless only the fault has changed."""
        if (held := self.held(visitor)) and replace(held, fault=settings.fault) == settings:
            self._visits[visitor].settings = settings
        else:
            self.enter(visitor, settings)

    def leave(self, visitor: str) -> None:
        for side in self.sides(visitor):
            side.leave()
        self._visits.pop(visitor, None)

    def sides(self, visitor: str) -> list[Side]:
        return visit.sides if (visit := self._visits.get(visitor)) else []

    def say(self, visitor: str, message: str, message_id: str = "") -> None:
        """Send the message to every side, or to none. One id is sent once."""
        if message_id in self.delivered:
            return
        message, visit = check_message(message.strip()), self._present(visitor)
        if any(side.busy for side in visit.sides):
            raise InputError("the agent is still answering; send this when it has finished")
        for side in visit.sides:
            side.say(message, visit.settings.fault)
        if message_id:
            self.delivered.append(message_id)

    def press(self, visitor: str, position: int, label: str) -> None:
        visit = self._present(visitor)
        for side in visit.sides[position : position + 1]:
            side.press(label, visit.settings.fault)

    def _present(self, visitor: str) -> _Visit:
        if visitor not in self._visits:
            raise InputError("this conversation has ended; reload the page")
        self._visits[visitor] = self._visits.pop(visitor)  # It is now the most recent.
        return self._visits[visitor]

    def _open_side(self, name: str, profile: Profile, payments: Payments) -> Side:
        setup = self.setup.of(self.impls[name])
        setup = replace(setup, variant=replace(setup.variant, profile=profile), payments=payments)
        side = Side(setup, Worker(self.impls[name], setup.variant, parents=self._parents))
        task = asyncio.create_task(side.run(self._host))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return side
