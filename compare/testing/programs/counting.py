"""Runs the user's own commands round a test, `--count` and `--reset`, in the real environment."""

import os
import re
from collections.abc import Mapping

from compare.shared.errors import InputError
from compare.testing.programs.commands import Command
from compare.testing.programs.family import Family
from compare.testing.programs.program import Program

_COUNT = re.compile(r"\s*(\d{1,15})(\s|$)")


class NoCount(InputError):
    """`--count` printed no number."""


async def count(program: Program, tool: str | None, values: Mapping[str, str]) -> int:
    output, failure = await _run(program, program.counts[tool], values)
    last = output.strip().rpartition("\n")[2]
    if not (number := _COUNT.match(last)):
        raise NoCount(
            f"--count printed no number ({failure or repr(program.hide(last)[:100])}); "
            "make it print how many effects have happened, 0 included"
        )
    return int(number[1])


async def reset(program: Program, values: Mapping[str, str]) -> None:
    if program.reset and (failure := (await _run(program, program.reset, values))[1]):
        raise InputError(f"--reset failed ({failure}); check the command")


async def _run(
    program: Program, command: Command, values: Mapping[str, str]
) -> tuple[str, str | None]:
    family = Family(program.folder)
    try:
        child = await family.start(command.flag, command.filled(values), os.environ)
        if not await child.ends_within(program.patience_s):
            return "", f"it did not end in {program.patience_s:g} s"
        return child.output(), child.failure(program.hide)
    finally:
        await family.close()
