"""Who is visiting, the workers that they share, and which impl to show them first."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from compare.core import results
from compare.core.system import paths
from compare.lab.airline.setup import AirlineSetup, check_message
from compare.lab.check.rows import CHECK
from compare.lab.extras.ui.side import Side
from compare.lab.hosting.host import Host
from compare.lab.hosting.workers import Worker
from compare.lab.impls.folders import Impl
from compare.lab.impls.variant import Profile
from compare.shared.errors import InputError

MAX_VISITS = 32
"""A closed tab looks like a cut network, so a visit ends only when this many are more recent."""


class Lobby:
    """Use as `async with`. A worker starts when it is first chosen, and then stays warm."""

    def __init__(self, impls: Sequence[Impl], setup: AirlineSetup) -> None:
        self.impls, self.setup = {impl.name: impl for impl in impls}, setup
        self._host = Host()
        self._workers: dict[tuple[str, Profile], Worker] = {}
        self._visits: dict[str, list[Side]] = {}
        self._running: set[asyncio.Task[None]] = set()
        self._stack = contextlib.AsyncExitStack()

    async def __aenter__(self) -> Self:
        await self._stack.enter_async_context(self._host)
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        await self._stack.aclose()

    def enter(self, visitor: str, choices: Sequence[tuple[str, Profile]]) -> None:
        """Start the visitor afresh, with a side for each choice."""
        self.leave(visitor)
        self._visits[visitor] = [self._open_side(name, profile) for name, profile in choices]
        for oldest in list(self._visits)[:-MAX_VISITS]:
            self.leave(oldest)

    def held(self, visitor: str) -> list[tuple[str, Profile]]:
        """The choices that the visitor's sides were opened with."""
        return [(side.worker.impl.name, side.setup.variant.profile) for side in self.sides(visitor)]

    def choose(self, visitor: str, choices: Sequence[tuple[str, Profile]]) -> None:
        """Start afresh only if the choices are not the sides that the visitor already has."""
        if self.held(visitor) != list(choices):
            self.enter(visitor, choices)

    def leave(self, visitor: str) -> None:
        for side in self._visits.pop(visitor, []):
            side.leave()

    def sides(self, visitor: str) -> list[Side]:
        return self._visits.get(visitor, [])

    def say(self, visitor: str, message: str) -> None:
        """Send the message to every side, or to none."""
        message, sides = check_message(message.strip()), self._present(visitor)
        if any(side.busy for side in sides):
            raise InputError("the agent is still answering; send this when it has finished")
        for side in sides:
            side.say(message)

    def press(self, visitor: str, position: int, label: str) -> None:
        for side in self._present(visitor)[position : position + 1]:
            side.press(label)

    def _present(self, visitor: str) -> list[Side]:
        if not (sides := self.sides(visitor)):
            raise InputError("this conversation has ended; reload the page")
        self._visits[visitor] = self._visits.pop(visitor)  # It is now the most recent.
        return sides

    def _open_side(self, name: str, profile: Profile) -> Side:
        setup = self.setup.of(self.impls[name])
        setup = replace(setup, variant=replace(setup.variant, profile=profile))
        if (name, profile) not in self._workers:
            worker = self._workers[name, profile] = Worker(self.impls[name], setup.variant)
            self._stack.push_async_callback(worker.close)
        side = Side(setup, self._workers[name, profile])
        task = asyncio.create_task(side.run(self._host))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return side


def most_changed(names: Sequence[str]) -> tuple[str, int] | None:
    """The impl whose hardening mends most scenarios in the shipped results, and how many."""
    shipped = results.latest(CHECK, paths.SHIPPED_RESULTS, names)
    cells: dict[tuple[str, str, object], dict[str, str]] = {}
    for row in shipped["results"] if shipped else []:
        cell = cells.setdefault((row["impl"], row["scenario"], row.get("wire")), {})
        cell[row["profile"]] = row["verdict"]
    mended = {
        (impl, scenario)
        for (impl, scenario, _), verdicts in cells.items()
        if verdicts == {"stock": "fail", "hardened": "pass"}
    }
    return next(iter(Counter(impl for impl, _ in sorted(mended)).most_common(1)), None)
