"""Starts a program's commands, and keeps that of `--start` running for as long as it is needed."""

import asyncio
import itertools
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from time import perf_counter

from compare.core.processes.children import Child
from compare.core.processes.family import Family
from compare.core.system.loopback import listen
from compare.shared.errors import InputError
from compare.testing.programs import terminal_loop
from compare.testing.programs.commands import Command
from compare.testing.programs.program import Program
from compare.testing.programs.waiting import Waiter
from compare.testing.programs.warmth import Warmth

# Below the range from which the system hands out ports, so none is taken before the server binds.
_PORTS = range(20_000, 32_000)
_turns = itertools.count(random.SystemRandom().randrange(len(_PORTS)))


@dataclass(frozen=True)
class Launcher:
    """What every process of one run is started with."""

    program: Program
    family: Family
    env: dict[str, str]
    values: dict[str, str]
    """For the blanks that stay the same through the run: `{state}` and `{thread}`."""
    swap: Callable[[str], str]
    """Puts a dummy in the place of each secret."""
    warmth: Warmth | None = None

    async def start(
        self, command: Command, values: Mapping[str, str], typed: str | None, **more: str
    ) -> Child:
        command, env = replace(command, words=tuple(map(self.swap, command.words))), self.env | more
        if self.warmth:
            return await self.warmth.start(self.family, command, values, env, typed)
        return await self.family.start(command.flag, command.filled(values), env, typed)


class Server:
    """The process of `--start`: started when it is needed, and again after it has died."""

    def __init__(self, launcher: Launcher, waiter: Waiter) -> None:
        self._launcher, self._waiter = launcher, waiter
        self._program, self._family = launcher.program, launcher.family
        self._one_at_a_time = asyncio.Lock()
        self.lives: list[Child] = []
        self.port = ""
        self.is_in_doubt = False
        """A turn has failed, so the server may be dying, or dead inside its launcher."""

    async def ready(self) -> str | None:
        """Have it listening, or running if it is a terminal loop. Returns why it is not."""
        async with self._one_at_a_time:
            is_in_doubt, self.is_in_doubt = self.is_in_doubt, False
            if self.lives:
                if self.lives[-1].is_alive and (not is_in_doubt or await self._listens()):
                    return None
                await self._family.end()
            self.port = _free_port()
            if self._program.post and not self._is_told and await self._listens():
                port = self._program.post.address("")[1]
                raise InputError(
                    f"port {port} of --post is in use; stop that server, or use {{port}}"
                )
            self.lives.append(child := await self._start())
            return await self._wait_for(child)

    @property
    def values(self) -> dict[str, str]:
        return self._launcher.values | {"port": self.port}

    async def _start(self) -> Child:
        assert self._program.start
        typed = "" if self._program.sender else None
        child = await self._launcher.start(self._program.start, self.values, typed, PORT=self.port)
        if not self._program.sender:
            await terminal_loop.greeting(child, self._waiter.watch(), self._waiter.habits.prompt)
        return child

    async def _wait_for(self, child: Child) -> str | None:
        patience_s, hide = self._program.patience_s, self._program.hide
        deadline, tick = perf_counter() + patience_s, 0.01
        while not await self._listens():
            if await child.ends_within(tick):
                return f"--start ended before it listened ({child.failure(hide) or 'exit code 0'})"
            if perf_counter() > deadline:
                await self._family.end()
                where = " on 127.0.0.1:{port}" if self._is_told else ""
                return f"--start did not listen{where} within {patience_s:g} s"
            tick = min(tick * 1.3, 0.1)
        return None

    @property
    def _is_told(self) -> bool:
        return bool(self._program.sender and self._program.sender.has("port"))

    async def _listens(self) -> bool:
        if post := self._program.post:
            return await _accepts(*post.address(self.port))
        if self._is_told:
            return await _accepts("127.0.0.1", int(self.port))
        return not self._program.run or self._family.listens()


def _free_port() -> str:
    for turn in itertools.islice(_turns, len(_PORTS)):
        try:
            listen(port := _PORTS[turn % len(_PORTS)]).close()
        except InputError:
            continue
        return str(port)
    raise InputError("no port is free for --start; end some servers")


async def _accepts(host: str, port: int) -> bool:
    try:
        _, writer = await asyncio.open_connection(host, port)
    except OSError:
        return False
    writer.close()
    return True
