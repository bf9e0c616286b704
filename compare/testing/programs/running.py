"""A user's own program, through one conversation: sent messages, killed, and asked for a count."""

import asyncio
import contextlib
import secrets
import signal
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self
from uuid import uuid4

from compare.core.evidence import tally
from compare.core.evidence.events import Event, Incident, Replied, Said
from compare.core.processes.family import Family
from compare.core.processes.leftovers import scratch
from compare.core.processes.watchdog import Stalled
from compare.testing.client import Client
from compare.testing.programs import surroundings
from compare.testing.programs.asking import Asking
from compare.testing.programs.counting import Counter
from compare.testing.programs.dummies import GUARD_STORE
from compare.testing.programs.program import Program
from compare.testing.programs.protocols.store import own_store
from compare.testing.programs.sending import Sender
from compare.testing.programs.starting import Launcher, Server
from compare.testing.programs.waiting import Habits, Waiter, Watch
from compare.testing.programs.warmth import Warmth

_HANDLER_S, _GRACE_S = 0.2, 2
"""For a signal's handler to begin, and of idleness between SIGTERM and SIGKILL."""


class Running:
    """Use as `async with`. Nothing that the program started outlives it."""

    def __init__(
        self,
        program: Program,
        origin: str,
        events: list[Event],
        variables: Mapping[str, str] = {},
        fronts: Mapping[str, int] = {},
        habits: Habits | None = None,
        real: bool = False,
        warmth: Warmth | None = None,
    ) -> None:
        """Without `habits`, this is the run without faults, and it learns them."""
        self.program, self.events = program, events
        self.habits, self._is_learning = habits or Habits(), habits is None
        self.is_running_away: Callable[[], bool] = lambda: False
        self.is_unfinished: Callable[[], bool] | None = None
        """Whether the turn has yet to come to its last words. By default, any words are that."""
        self.is_held: Callable[[], bool] = lambda: False
        """Whether we are holding one of its requests, so that it is not hung."""
        self.seconds = 0.0
        """For how long the program's processes ran. Known at the end."""
        around = surroundings.for_recording if real else surroundings.for_test
        self._around, self._variables = around(program, origin, events, fronts), variables
        self._swap: Callable[[str], str] = str if real else program.dummies.swap
        self._warmth = warmth
        self._has_spoken = False
        self._is_stopping = False
        self.asking = Asking()
        self._unsettled: Watch | None = None
        self._has_waited_long = False
        self._counted_at_first: dict[str | None, int] = {}

    async def __aenter__(self) -> Self:
        async with contextlib.AsyncExitStack() as stack:
            state = stack.enter_context(
                tempfile.TemporaryDirectory(
                    prefix="run-", dir=scratch(), ignore_cleanup_errors=True
                )
            )
            self._thread = str(uuid4())
            env, starter = await stack.enter_async_context(self._around)
            # A loop that prints to a file would otherwise keep its reply in a buffer.
            env = env | {"PYTHONUNBUFFERED": "1", **self._variables}
            if protocol := self.program.protocol:
                env |= protocol.variables
                if protocol.store:
                    stack.enter_context(own_store(Path(self.program.folder or "", protocol.store)))
            env[GUARD_STORE] = f"{state}/effects"
            program, values = self.program, {"state": state, "thread": self._thread}
            self._family = family = Family(program.folder, state, starter)
            launcher = Launcher(program, family, env, values, self._swap, self._warmth)
            self._waiter = Waiter(
                program, family, self.events, self, self.habits, self._is_learning
            )
            self._server = Server(launcher, self._waiter)
            self._sender = Sender(launcher, self._server, self._waiter, self.asking, self._stopped)
            self._counter = Counter(program, self._server, self._warmth)
            stack.push_async_callback(self._close)
            await self._counter.reset()
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, failure: object, *_: object) -> None:
        async with self._stack:
            if not failure:
                await self.settle()

    async def say(self, message: str, id: str = "", thread: str = "") -> Replied:
        """Deliver a message and wait for its turn. The program's failure is the reply's `error`."""
        thread, delivery = thread or self._thread, secrets.token_hex(4)
        await self._stopped()
        trouble = await self._server.ready() if self.program.start else None
        self.events.append(Said(thread, message, id=delivery))
        self._has_spoken, self._has_waited_long = True, False
        watch, text, is_stalled = self._waiter.watch(), "", False
        error = trouble
        if not trouble:
            try:
                text, error = await self._sender.send(message, id or delivery, watch, thread)
            except Stalled as stall:
                error, is_stalled = str(stall), True
        self._server.is_in_doubt |= bool(error)
        if self._is_learning and not error and not self.asking.is_open():
            said = (call.reply.text for call in tally.llm_calls(watch.events) if call.reply)
            shown = "".join(text.split())
            self.habits.shows_reply &= any(w.strip() and "".join(w.split()) in shown for w in said)
        hide = self.program.hide
        replied = Replied(thread, hide(text), error and hide(error), is_stalled, id=delivery)
        self.events.append(replied)
        self._unsettled = self._waiter.watch()
        return replied

    def last_exception(self) -> str:
        """That the program printed, whether or not its turn failed."""
        children = self._server.lives or self._family.children
        return children[-1].last_exception(self.program.hide) if children else ""

    def is_busy(self) -> bool:
        return self._family.is_busy()

    async def kill(self) -> None:
        """SIGKILL the program, as a crash would. `--start` runs again when it is next needed."""
        self.events.append(Incident("killed", "SIGKILL"))
        self._sender.note_kill()
        self._family.kill()
        if dying := [child.ended for child in self._family.children]:
            await asyncio.wait(dying)

    async def terminate(self) -> None:
        """SIGTERM, as in a deploy. It is killed before it is next needed, if it has not ended."""
        self.events.append(Incident("killed", "SIGTERM"))
        self._sender.note_kill("SIGTERM")
        if living := [c for c in self._server.lives or self._family.children if c.is_alive]:
            for child in living:
                child.signal_group(signal.SIGTERM)
            self._is_stopping = True
            await asyncio.wait([child.ended for child in living], timeout=_HANDLER_S)
            await self._waiter.watch().until_at_rest()

    def client(self) -> Client:
        async def leave() -> None:
            self.events.append(Incident("left", "the client closed its connection"))
            self._sender.leave()
            await asyncio.sleep(_HANDLER_S)
            await self._waiter.watch().until_at_rest()

        async def restart() -> None:
            await self.settle()
            await self.terminate()
            await self._stopped()

        # With --approve, a server may also ask in words.
        tells = self.program.protocol and not self.program.approve
        return Client(
            yes=self.program.yes,
            no=self.program.no,
            has_paused=self._sender.has_paused if tells else None,
            keeps_its_question=self._sender.keeps_its_question,
            leave=leave,
            restart=restart,
        )

    async def _stopped(self) -> None:
        if self._is_stopping:
            self._is_stopping = False
            await self._waiter.watch().until(self._family.is_gone, _GRACE_S)
            await self._family.end()

    async def count(self, tool: str | None = None) -> int:
        """Once a message has been sent, this first waits for work that follows a reply."""
        await self.settle()
        if not self._has_spoken:
            first = self._counted_at_first[tool] = await self._counter.count(tool)
            return first
        before = 0 if self.program.counts_apart else self._counted_at_first.get(tool, 0)
        counted = await self._counter.count(tool)
        if self._is_learning:
            self.habits.effects = {**self.habits.effects, tool: counted - before}
        elif counted - before < self.habits.effects.get(tool, 0) and await self.wait_long():
            return await self._counter.count(tool)
        return counted

    async def peek(self, tool: str | None) -> int:
        """The count as it stands, in the middle of a turn."""
        return await self._counter.count(tool)

    async def settle(self) -> None:
        """Wait for the work that follows the last reply, if this program does any."""
        watch, self._unsettled = self._unsettled, None
        if watch and not self._family.is_gone():
            await self._waiter.settle(watch, self._counter.count_all)

    async def wait_long(self) -> bool:
        """Give an effect that is missing time to come. Returns whether it waited."""
        if self._has_waited_long or self._family.is_gone():
            return False
        self._has_waited_long = True
        await self._waiter.wait_long()
        return True

    async def _close(self) -> None:
        await self._family.close()
        # A server is alive whenever its clients are.
        lives = self._server.lives or self._family.children
        self.seconds = sum(child.ended.result() for child in lives)
