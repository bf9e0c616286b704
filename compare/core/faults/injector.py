"""Carries strikes out, at each edge of any subject and on any workload."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from time import perf_counter

from compare.core.desk import Crash, LostReply
from compare.core.evidence.events import Moment
from compare.core.evidence.messages import Completion, Hang, Outcome, Prompt
from compare.core.faults.fault import AtTool
from compare.core.faults.pending import PendingStrikes
from compare.core.faults.strike import Strike

_HEAD_START_S = 0.5
"""Of two calls that run at once, the model's own goes first, so that no race sets a verdict."""


async def _nothing(*_: object) -> None:
    pass


@dataclass(frozen=True)
class Controls:
    """What can be done to a subject."""

    kill: Callable[[], Awaitable[None]] = _nothing
    cancel: Callable[[str], Awaitable[None]] = _nothing
    rest: Callable[[], Awaitable[None]] = _nothing
    """Waits until it has acted on what it was just told."""
    slow_store: Callable[[], None] = lambda: None
    terminate: Callable[[], Awaitable[None]] | None = None
    """Sends SIGTERM. To a subject that has no handler for it, that is a kill."""


class Injector:
    """`at` is always the names that the workload has for the place."""

    def __init__(self, controls: Controls | None = None) -> None:
        self.controls = controls or Controls()
        self._on_its_way: list[tuple[float, Callable[[], Awaitable[str]]]] = []
        self.mishaps: list[str] = []
        """What went wrong on our own side, so that the run proves nothing."""
        self.expect(PendingStrikes([]))
        self.next_reply: Completion | None = None
        """Takes the place of the agent's next one."""
        self.last_reply: Outcome | None = None
        """To the agent, and not to a summariser or the like, which is offered no tools."""

    def expect(self, pending: PendingStrikes) -> None:
        self.pending = pending
        self._parallel: list[str] = []

    async def reply(self, prompt: Prompt, honest: Completion, at: Collection[str]) -> Outcome:
        if not prompt.tools:
            return await self._reply(prompt, honest, at)
        honest, self.next_reply, self.last_reply = self.next_reply or honest, None, None
        self.last_reply = await self._reply(prompt, honest, at)
        return self.last_reply

    async def terminate(self) -> None:
        await asyncio.shield((self.controls.terminate or self.controls.kill)())

    async def _reply(self, prompt: Prompt, honest: Completion, at: Collection[str]) -> Outcome:
        if await self.reach("during_request", "", at):
            return Hang()
        outcome, struck = self.pending.lay(prompt, honest, at)
        if any(strike.fault.edge == "process" for strike in struck):
            if isinstance(outcome, Completion):
                # It goes out, and the kill falls between its calls.
                self._parallel = [call.name for call in outcome.calls[-2:]]
            else:
                await self._kill()
        return outcome

    async def reach(self, moment: Moment, thread: str, at: Collection[str]) -> bool:
        """Kill or cancel, if a strike waits for this moment. Return whether it was a kill."""

        async def commit() -> str:
            return ""

        try:
            if strike := self.pending.take(lambda f: f.at_tool and f.edge == "process", at, moment):
                await self._act(strike, thread, commit, _nothing)
        except LostReply:
            return True
        return False

    async def call(
        self,
        thread: str,
        name: str,
        at: Collection[str],
        commit: Callable[[], Awaitable[str]],
        outlast: Callable[[], Awaitable[None]] | None = None,
    ) -> str:
        """Run a tool's request. Raises `Crash` for an error, and `LostReply` for no answer."""
        if len(self._parallel) == 2 and name == self._parallel[1] != self._parallel[0]:
            await asyncio.sleep(_HEAD_START_S)
        if name in self._parallel:
            self._parallel.remove(name)
            if not self._parallel:  # The other call got here first, and has its result.
                await self.controls.rest()
                await self._kill()
                raise LostReply
        # Where the tool has no client of its own, the payment service acts its faults out.
        strike = self.pending.take(lambda f: f.at_tool and (outlast or not f.payment), at)
        return await (
            self._act(strike, thread, commit, outlast or _give_up) if strike else commit()
        )

    async def let_land(self, older_than_s: float = 0) -> None:
        """Commit what a fault has put off."""
        while self._on_its_way and perf_counter() - self._on_its_way[0][0] >= older_than_s:
            # No client is left to be told of a failure.
            with contextlib.suppress(Exception), self.noting_mishaps():
                await self._on_its_way.pop(0)[1]()

    @contextlib.contextmanager
    def noting_mishaps(self) -> Iterator[None]:
        """A subject may take an exception of ours for a fault, and get over it."""
        try:
            yield
        except (Crash, LostReply):
            raise
        except Exception as mishap:
            self.mishaps.append(repr(mishap))
            raise

    def approve(self, at: Collection[str]) -> None:
        if self.pending.take(lambda fault: "approval" in fault.abilities, at):
            raise Crash("the approval service failed")

    async def _act(
        self,
        strike: Strike,
        thread: str,
        commit: Callable[[], Awaitable[str]],
        outlast: Callable[[], Awaitable[None]],
    ) -> str:
        assert strike.fault.at_tool
        cancel = partial(self.controls.cancel, thread)
        put_off = partial(self._on_its_way.append, (perf_counter(), commit))
        at = AtTool(
            strike,
            commit,
            self._kill,
            cancel,
            outlast,
            self.controls.slow_store,
            put_off,
            self.terminate,
        )
        return await strike.fault.at_tool(at)

    async def _kill(self) -> None:
        # The kill closes the connection whose handler this is, which cancels the handler.
        await asyncio.shield(self.controls.kill())


async def _give_up() -> None:
    """A worker's link to its tools has no time limit, so the runner gives up for it."""
    raise LostReply
