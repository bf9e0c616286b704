"""Gives a program one message, by `--run`, `--post` or typing, and waits for the turn to end."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping

from compare.core.evidence import tally
from compare.core.evidence.events import Incident, Said
from compare.core.processes.watchdog import Stalled
from compare.testing.programs import terminal_loop
from compare.testing.programs.asking import Asking
from compare.testing.programs.chat import Chat
from compare.testing.programs.commands import Command
from compare.testing.programs.starting import Launcher, Server
from compare.testing.programs.streams import read_reply
from compare.testing.programs.waiting import Waiter, Watch

_Answer = tuple[str, str | None]
"""A reply's text, and its error."""
_TICK_S = 0.5
_LEFT = "the client left"
_AFTER_LEAVING_S = 1.5
_PATIENCE_PER_PAUSE = 10


class Sender:
    def __init__(
        self,
        launcher: Launcher,
        server: Server,
        waiter: Waiter,
        asking: Asking,
        stopped: Callable[[], Awaitable[None]],
    ) -> None:
        """`stopped` waits for the end of a program that was told to stop."""
        self._launcher, self._server, self._waiter = launcher, server, waiter
        self._program, self._family, self._habits = launcher.program, launcher.family, waiter.habits
        self._kills = self._in_flight = 0
        self._signal = ""
        self._hang_up: Callable[[], object] = lambda: None
        self._has_left = False
        self._chats: dict[str, Chat] = {}
        self._chat: Chat | None = None
        self.asking, self._stopped = asking, stopped

    def note_kill(self, signal: str = "SIGKILL") -> None:
        self._kills, self._signal = self._kills + 1, signal

    def leave(self) -> None:
        self._has_left = True
        self._hang_up()

    def has_paused(self) -> bool:
        """Whether the latest stream of a protocol ended in a question."""
        return bool(self._chat and self._chat.has_paused)

    def keeps_its_question(self) -> bool:
        """A client takes a question away once it has seen the call's result."""
        return self._program.sender is not None and not (self._chat and self._chat.has_seen_result)

    async def send(self, message: str, id: str, watch: Watch, thread: str) -> _Answer:
        """Raises `Stalled`."""
        self._in_flight += 1
        try:
            given = {"message": message, "id": id, "thread": thread}
            return await self._play(self._server.values | given, watch)
        except Stalled:
            await self._family.end()
            raise
        finally:
            self._in_flight -= 1

    async def _play(self, values: Mapping[str, str], watch: Watch) -> _Answer:
        kills, overlaps = self._kills, self._in_flight > 1
        if self._program.run:
            text, error = await self._run(self._program.run, values, watch)
        elif self._program.post:
            text, error = await self._post(values, watch)
        else:
            text, error = await self._type(values["message"], watch)
            was_stopped = self._kills > kills and watch.is_unfinished()
            return text, self._signal if was_stopped else error
        if self._has_left:
            self._has_left = False
            await watch.until(lambda: not watch.is_unfinished(), _AFTER_LEAVING_S)
            await watch.until_at_rest()
            return text, _LEFT
        if error and self._kills > kills:
            return text, self._signal
        may_go_on = (
            self._waiter.is_learning or self._habits.replies_early or not self._habits.shows_reply
        )
        # In a protocol, the end of the stream is the end of the turn.
        if may_go_on and not (error or self._program.protocol):
            error = await self._follow(watch, kills)
            if overlaps:  # The last words may have been the other delivery's.
                await watch.until(self._family.is_gone, self._waiter.quiet_s)
        return text, error

    async def _run(self, run: Command, values: Mapping[str, str], watch: Watch) -> _Answer:
        typed = "" if run.has("message") else values["message"] + "\n"
        child = await self._launcher.start(run, values, typed)
        self._hang_up = child.kill
        while not await child.ends_within(_TICK_S):
            watch.check(child)
        text, reported = read_reply(child.output())
        return text, child.failure(self._program.hide) or reported

    async def _post(self, values: Mapping[str, str], watch: Watch) -> _Answer:
        assert self._program.post
        server, hide = self._server.lives[-1], self._program.hide
        printed = server.printed_bytes
        link = self._program.post.link(values, self._launcher.env, self._launcher.swap, hide)
        if self._program.protocol:
            thread = values["thread"]
            self._chat = self._chats.setdefault(thread, Chat(self._program, thread))
        sent = asyncio.create_task((self._chat or self._program.post).send(link, values))
        self._hang_up = sent.cancel
        try:
            while not (await asyncio.wait([sent], timeout=_TICK_S))[0]:
                watch.check(server)
        finally:
            sent.cancel()
        text, error = ("", None) if sent.cancelled() else sent.result()
        if error and not error.startswith(("HTTP 3", "HTTP 4")) and not server.was_killed:
            await server.ends_within(0.05)  # It logs the cause after it has answered.
            # A framework's server logs much else.
            words = server.last_exception if self._chat else server.last_words
            if server.printed_bytes > printed and (said := words(hide)):
                error += f"; the server printed: {said}"
        return text, error

    async def _type(self, message: str, watch: Watch) -> _Answer:
        loop = self._server.lives[-1]
        text = await terminal_loop.turn(
            loop, message, watch, self._habits.prompt, self._waiter.quiet_s, self.asking
        )
        if self._waiter.is_learning and not self._habits.prompt and not self.asking.is_open():
            messages = len(tally.only(Said, self._waiter.events)) - self.asking.times
            self._habits.prompt = terminal_loop.prompt_of(loop, messages)
        return text.removesuffix(self._habits.prompt).strip(), loop.failure(self._program.hide)

    async def _follow(self, watch: Watch, kills: int) -> str | None:
        """Wait for a turn that goes on after its reply. Returns its error."""
        if self._family.is_gone() and self._kills == kills:
            return None
        rest, was_killed = self._waiter.watch(), False

        def is_over() -> bool:
            if self._kills > kills or self._family.is_gone():
                return True
            watch.check()
            return not watch.is_unfinished()

        was_unfinished = watch.is_unfinished()
        # A question is in the reply only if the model had made its call by then.
        has_asked = self.asking.is_open() and not self._habits.replies_early
        quiet_s = self._waiter.quiet_s
        if self._program.post and self._waiter.is_learning and _has_called(watch):
            quiet_s = min(quiet_s, self._program.patience_s / _PATIENCE_PER_PAUSE)
        if await self.asking.until(watch, is_over, quiet_s, lambda: has_asked):
            self._habits.replies_early |= self._waiter.is_learning and rest.has_stirred()
            return None
        while self._kills > kills:
            # The sender has its answer, so first the program may take the turn up by itself.
            kills, was_killed = self._kills, True
            await self._stopped()
            if trouble := await self._server.ready() if self._program.start else self._signal:
                return trouble
            if await self.asking.until(watch, is_over, self._waiter.quiet_s, lambda: False):
                return None
        if was_unfinished or self._habits.replies_early:
            await watch.until_at_rest()
        if self._waiter.is_learning and was_unfinished and rest.has_stirred():
            self._habits.replies_early = True
            self._habits.longest_pause_s = max(self._habits.longest_pause_s, watch.longest_pause_s)
        if not (was_killed and watch.is_unfinished()):
            return None
        if not self._habits.replies_early:
            return self._signal
        self._waiter.events.append(Incident("lost", "it had accepted the message, and dropped it"))
        return None


def _has_called(watch: Watch) -> bool:
    """A server that answers only after the model's call does not reply early: its turn ends so."""
    return any(one.ended and one.reply and one.reply.calls for one in tally.llm_calls(watch.events))
