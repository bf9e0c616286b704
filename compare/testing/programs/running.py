"""A user's own program, through one conversation: sent messages, killed, and asked for a count."""

import asyncio
import contextlib
import re
import secrets
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Self

from compare.core.evidence import tally
from compare.core.evidence.events import Event, Incident, Replied, Said
from compare.core.processes.leftovers import scratch
from compare.shared.errors import InputError
from compare.testing.programs import counting, lingering, surroundings, terminal_loop
from compare.testing.programs.children import Child
from compare.testing.programs.commands import Command
from compare.testing.programs.counting import NoCount
from compare.testing.programs.dummies import GUARD_STORE
from compare.testing.programs.family import Family
from compare.testing.programs.program import Program
from compare.testing.programs.redirects import hint_for
from compare.testing.programs.server import Server
from compare.testing.programs.streams import read_reply
from compare.testing.programs.waiting import Manner, Stalled, Watch

_Answer = tuple[str, str | None]
"""A reply's text, and its error."""
_TICK_S = 0.5
_FIRST_QUIET_S = 10
"""How long an unfinished turn may be silent, while nothing is known of the program."""
_QUIET_S = 3


def never_called(error: str | None, events: Sequence[Event] = ()) -> InputError:
    blocked = [event.detail for event in tally.only(Incident, events) if event.what == "blocked"]
    remedy = "check that it runs, and that it reads ANTHROPIC_BASE_URL or OPENAI_BASE_URL"
    if host := next(filter(hint_for, blocked), None):
        remedy = f"it asked {host} in its place. {hint_for(host)}"
    elif blocked:
        remedy = (
            f"it was kept from {blocked[0]}. If that is its model, make it read ANTHROPIC_BASE_URL "
            f"or OPENAI_BASE_URL, and otherwise add --allow {blocked[0]}"
        )
    elif error and re.match(r"HTTP [34]", error):
        remedy = "check that --post, --body and --header are what the server expects"
    elif error and "EOFError" in error:
        remedy = "it reads messages in a loop, so give its command as --start, with no --run"
    elif error and re.search(r"curl: \(22\)|JSONDecodeError|in JSON at", error):
        remedy = "to send a server JSON, use --post and --body, which quote the message"
    elif error and error.startswith("--start"):
        remedy = "check that command"
    return InputError(
        f"the program never called the stand-in model ({error or 'it ended with no error'}); "
        + remedy
    )


class Running:
    """Use as `async with`. Nothing that the program started outlives it."""

    def __init__(
        self,
        program: Program,
        origin: str,
        events: list[Event],
        variables: Mapping[str, str] = {},
        fronts: Mapping[str, int] = {},
        manner: Manner | None = None,
        real: bool = False,
    ) -> None:
        """Without `manner`, this is the run without faults, and it learns one."""
        self.program, self.events = program, events
        self.manner, self._is_learning = manner or Manner(), manner is None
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
        self._kills = self._in_flight = 0
        self._has_spoken = False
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
            self._values = {"state": state, "thread": f"test-{secrets.token_hex(4)}"}
            env, starter = await stack.enter_async_context(self._around)
            # A loop that prints to a file would otherwise keep its reply in a buffer.
            self._env = env | {"PYTHONUNBUFFERED": "1", **self._variables}
            self._env[GUARD_STORE] = f"{state}/effects"
            self._family = Family(self.program.folder, state, starter)
            self._server = Server(self.program, self._family, self._start_server)
            stack.push_async_callback(self._close)
            if self.program.reset:
                await counting.reset(self.program, await self._values_for(self.program.reset))
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, failure: object, *_: object) -> None:
        async with self._stack:
            if not failure:
                await self.settle()

    async def say(self, message: str, id: str = "") -> Replied:
        """Deliver a message and wait for its turn. The program's failure is the reply's `error`."""
        thread, delivery = self._values["thread"], secrets.token_hex(4)
        trouble = await self._server.ready() if self.program.start else None
        self.events.append(Said(thread, message, id=delivery))
        self._has_spoken, self._has_waited_long = True, False
        watch, text, is_stalled = self._watch(), "", False
        error = trouble
        if not trouble:
            values = {"message": message, "id": id or delivery, "port": self._server.port}
            self._in_flight += 1
            try:
                text, error = await self._play(self._values | values, watch)
            except Stalled as stall:
                await self._family.end()
                error, is_stalled = str(stall), True
            finally:
                self._in_flight -= 1
        self._server.is_in_doubt |= bool(error)
        if self._is_learning and not error:
            said = (call.reply.text for call in tally.llm_calls(watch.events) if call.reply)
            shown = "".join(text.split())
            self.manner.shows_reply &= any(w.strip() and "".join(w.split()) in shown for w in said)
        hide = self.program.hide
        replied = Replied(thread, hide(text), error and hide(error), is_stalled, id=delivery)
        self.events.append(replied)
        self._unsettled = self._watch()
        return replied

    async def kill(self) -> None:
        """SIGKILL the program, as a crash would. `--start` runs again when it is next needed."""
        self.events.append(Incident("killed", "SIGKILL"))
        self._kills += 1
        self._family.kill()
        if dying := [child.ended for child in self._family.children]:
            await asyncio.wait(dying)

    async def count(self, tool: str | None = None) -> int:
        """Once a message has been sent, this first waits for work that follows a reply."""
        await self.settle()
        if not self._has_spoken:
            first = self._counted_at_first[tool] = await self._count(tool)
            return first
        before = 0 if self.program.counts_apart else self._counted_at_first.get(tool, 0)
        counted = await self._count(tool)
        if self._is_learning:
            self.manner.effects = {**self.manner.effects, tool: counted - before}
        elif counted - before < self.manner.effects.get(tool, 0) and await self.wait_long():
            return await self._count(tool)
        return counted

    async def settle(self) -> None:
        """Wait for the work that follows the last reply, if this program does any."""
        watch, self._unsettled = self._unsettled, None
        if not watch or self._family.is_gone():
            return
        if self._is_learning:
            await lingering.learn(self.manner, self._family, watch, self._counts, self.program)
        else:
            await lingering.wait(self.manner, self._family, watch)

    async def wait_long(self) -> bool:
        """Give an effect that is missing time to come. Returns whether it waited."""
        if self._has_waited_long or self._family.is_gone():
            return False
        self._has_waited_long = True
        await self._watch().until(self._family.is_gone, lingering.LONGEST_S)
        return True

    async def _play(self, values: Mapping[str, str], watch: Watch) -> _Answer:
        kills, overlaps = self._kills, self._in_flight > 1
        if self.program.run:
            text, error = await self._run(self.program.run, values, watch)
        elif self.program.post:
            text, error = await self._post(values, watch)
        else:
            return await self._type(values["message"], watch)
        if error and self._kills > kills:
            return text, "SIGKILL"
        may_go_on = self._is_learning or self.manner.replies_early or not self.manner.shows_reply
        if may_go_on and not error:
            error = await self._follow(watch, kills)
            if overlaps:  # The last words may have been the other delivery's.
                await watch.until(self._family.is_gone, self._quiet_s)
        return text, error

    async def _run(self, run: Command, values: Mapping[str, str], watch: Watch) -> _Answer:
        typed = "" if run.has("message") else values["message"] + "\n"
        child = await self._start(run, values, typed)
        while not await child.ends_within(_TICK_S):
            watch.check(child)
        text, reported = read_reply(child.output())
        return text, child.failure(self.program.hide) or reported

    async def _post(self, values: Mapping[str, str], watch: Watch) -> _Answer:
        assert self.program.post
        server, hide = self._server.lives[-1], self.program.hide
        printed = server.printed_bytes
        sent = asyncio.create_task(self.program.post.send(values, self._env, self._swap, hide))
        try:
            while not (await asyncio.wait([sent], timeout=_TICK_S))[0]:
                watch.check(server)
        finally:
            sent.cancel()
        text, error = sent.result()
        if error and not error.startswith(("HTTP 3", "HTTP 4")) and not server.was_killed:
            await server.ends_within(0.05)  # It logs the cause after it has answered.
            if server.printed_bytes > printed and (said := server.last_words(hide)):
                error += f"; the server printed: {said}"
        return text, error

    async def _type(self, message: str, watch: Watch) -> _Answer:
        loop = self._server.lives[-1]
        text = await terminal_loop.turn(loop, message, watch, self.manner.prompt, self._quiet_s)
        if self._is_learning and not self.manner.prompt:
            self.manner.prompt = terminal_loop.prompt_of(loop, len(tally.only(Said, self.events)))
        return text.removesuffix(self.manner.prompt).strip(), loop.failure(self.program.hide)

    async def _follow(self, watch: Watch, kills: int) -> str | None:
        """Wait for a turn that goes on after its reply. Returns its error."""
        if self._family.is_gone() and self._kills == kills:
            return None
        rest, was_killed = self._watch(), False

        def is_over() -> bool:
            if self._kills > kills or self._family.is_gone():
                return True
            watch.check()
            return not watch.is_unfinished()

        was_unfinished = watch.is_unfinished()
        await watch.until(is_over, self._quiet_s)
        while self._kills > kills:
            # The sender has its answer, so first the program may take the turn up by itself.
            kills, was_killed = self._kills, True
            if trouble := await self._server.ready() if self.program.start else "SIGKILL":
                return trouble
            await watch.until(is_over, self._quiet_s)
        if was_unfinished or self.manner.replies_early:
            await watch.until_at_rest()
        if self._is_learning and was_unfinished and rest.has_stirred():
            self.manner.replies_early = True
            self.manner.longest_pause_s = max(self.manner.longest_pause_s, watch.longest_pause_s)
        return "SIGKILL" if was_killed and watch.is_unfinished() else None

    async def _counts(self) -> list[int]:
        with contextlib.suppress(NoCount):
            return [await self._count(tool) for tool in self.program.counts]
        return []

    async def _count(self, tool: str | None) -> int:
        values = await self._values_for(self.program.counts[tool])
        return await counting.count(self.program, tool, values)

    async def _values_for(self, command: Command) -> dict[str, str]:
        asks_server = command.has("port") or not (
            command.has("state") or command is self.program.reset
        )
        if self.program.start and self.program.sender and asks_server:
            await self._server.ready()
        return self._values | {"port": self._server.port}

    async def _start_server(self, port: str) -> Child:
        assert self.program.start
        values, typed = self._values | {"port": port}, "" if self.program.sender else None
        child = await self._start(self.program.start, values, typed, PORT=port)
        if not self.program.sender:
            await terminal_loop.greeting(child, self._watch(), self.manner.prompt)
        return child

    async def _start(
        self, command: Command, values: Mapping[str, str], typed: str | None, **more: str
    ) -> Child:
        words = replace(command, words=tuple(map(self._swap, command.words))).filled(values)
        return await self._family.start(command.flag, words, self._env | more, typed)

    def _watch(self) -> Watch:
        return Watch(self.program, self._family, self.events, self)

    @property
    def _quiet_s(self) -> float:
        if self._is_learning:
            return max(_FIRST_QUIET_S, self.program.patience_s / 3)
        return max(_QUIET_S, 2 * self.manner.longest_pause_s)

    async def _close(self) -> None:
        await self._family.close()
        # A server is alive whenever its clients are.
        lives = self._server.lives or self._family.children
        self.seconds = sum(child.ended.result() for child in lives)
