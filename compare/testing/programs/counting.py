"""Runs the user's own commands round a test, `--count` and `--reset`, in the real environment."""

import contextlib
import os
import re

from compare.core.processes.family import Family
from compare.shared.errors import InputError
from compare.testing.programs.commands import Command
from compare.testing.programs.program import Program
from compare.testing.programs.starting import Server
from compare.testing.programs.warmth import Warmth

_COUNT = re.compile(r"\s*(\d{1,15})(\s|$)")


class NoCount(InputError):
    """`--count` printed no number."""


class Counter:
    def __init__(self, program: Program, server: Server, warmth: Warmth | None) -> None:
        self._program, self._server, self._warmth = program, server, warmth

    async def count(self, tool: str | None) -> int:
        output, failure = await self._run(self._program.counts[tool])
        last = output.strip().rpartition("\n")[2]
        if not (number := _COUNT.match(last)):
            raise NoCount(
                f"--count printed no number ({failure or repr(self._program.hide(last)[:100])}); "
                "make it print how many effects have happened, 0 included"
            )
        return int(number[1])

    async def count_all(self) -> list[int]:
        """Empty if any count fails."""
        with contextlib.suppress(NoCount):
            return [await self.count(tool) for tool in self._program.counts]
        return []

    async def reset(self) -> None:
        if self._program.reset and (failure := (await self._run(self._program.reset))[1]):
            raise InputError(f"--reset failed ({failure}); check the command")

    async def _run(self, command: Command) -> tuple[str, str | None]:
        program = self._program
        asks_server = command.has("port") or not (command.has("state") or command is program.reset)
        if program.start and program.sender and asks_server:
            await self._server.ready()
        values, family = self._server.values, Family(program.folder)
        try:
            if self._warmth and command is not program.reset:  # A reset may replace any file.
                child = await self._warmth.start(family, command, values, os.environ, "")
            else:
                child = await family.start(command.flag, command.filled(values), os.environ)
            if not await child.ends_within(program.patience_s):
                return "", f"it did not end in {program.patience_s:g} s"
            return child.output(), child.failure(program.hide)
        finally:
            await family.close()
