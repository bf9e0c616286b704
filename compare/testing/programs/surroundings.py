"""The environment and the network that a program finds round itself."""

import contextlib
import os
from collections.abc import AsyncIterator, Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path

from compare.core.evidence.events import Event
from compare.core.processes.family import Family
from compare.testing.programs.commands import BLANK, Command
from compare.testing.programs.fence import fenced
from compare.testing.programs.program import Program
from compare.testing.programs.proxy import Proxy
from compare.testing.programs.reach import Reach

OFFLINE = {"UV_OFFLINE": "1", "npm_config_update_notifier": "false"}
"""So that launchers use what they have, and do not ask for what is newer."""
_TAKE_A_VALUE = (
    *("--with", "-w", "--with-editable", "--with-requirements", "--extra", "--group"),
    *("--only-group", "--no-group", "--package", "--project", "--directory", "--env-file"),
    *("--python", "-p", "--index", "--default-index", "--cache-dir", "--config-file"),
)
_SAY_WHAT_FOLLOWS = ("-m", "--module", "-s", "--script", "--")
_PATIENCE_S = 900
_fetched: set[tuple[Path | None, tuple[str, ...]]] = set()


@contextlib.asynccontextmanager
async def for_test(
    program: Program, origin: str, events: list[Event], fronts: Mapping[str, int]
) -> AsyncIterator[tuple[dict[str, str], Executor | None]]:
    """Yields the variables, and the thread on which to start processes, if that matters."""
    await _fetch(program)
    reach = Reach(origin, events, program.allow, fronts, program.dummies.settings)
    async with Proxy(reach) as proxy:
        env = program.dummies.for_test()
        env |= proxy.variables(env) | ({} if "*" in program.allow else OFFLINE)
        with fenced(reach, proxy) if program.is_fenced else contextlib.nullcontext() as starter:
            yield env | program.dummies.redirected(origin), starter


@contextlib.asynccontextmanager
async def for_recording(
    program: Program, origin: str, events: list[Event], fronts: Mapping[str, int]
) -> AsyncIterator[tuple[dict[str, str], Executor | None]]:
    await _fetch(program)
    env = program.dummies.for_recording()
    direct = ",".join(filter(None, [env.get("no_proxy") or env.get("NO_PROXY"), "127.0.0.1"]))
    env |= dict.fromkeys(("no_proxy", "NO_PROXY"), direct) | program.dummies.redirected(origin)
    if not fronts:
        yield env, None
        return
    async with Proxy(Reach(origin, events, ["*"], fronts, program.dummies.settings)) as proxy:
        yield env | proxy.variables(env), None


async def _fetch(program: Program) -> None:
    for command in filter(None, (program.run, program.start)):
        await fetch_packages(command, program.folder)


async def fetch_packages(command: Command, folder: Path | None) -> None:
    """None of the program runs. If this fails, the run itself will say why."""
    for words in _steps(command.words, folder or Path.cwd()):
        if (folder, words) not in _fetched:
            family = Family(folder)
            try:
                child = await family.start(command.flag, words, os.environ)
                await child.ends_within(_PATIENCE_S)
            finally:
                await family.close()
            _fetched.add((folder, words))


def _steps(words: Sequence[str], folder: Path) -> list[tuple[str, ...]]:
    starts = (at for at in range(len(words) - 2) if Path(words[at]).name == "uv")
    if (start := next((at for at in starts if words[at + 1] == "run"), None)) is None:
        return []
    uv, rest = words[start], list(words[start + 2 :])
    options: list[str] = []
    while rest and (rest[0].startswith("-") or (options and options[-1] in _TAKE_A_VALUE)):
        options.append(rest.pop(0))
    options = [option for option in options if option not in _SAY_WHAT_FOLLOWS]
    if not rest or BLANK.search(" ".join(options)):
        return []
    run = (uv, "run", *options, "python", "-c", "")
    with contextlib.suppress(OSError, ValueError):
        if b"# /// script" in (folder / rest[0]).read_bytes():
            sync = (uv, "sync", "--script", rest[0])
            return [sync, (uv, "run", "--no-project", *run[2:])] if options else [sync]
    return [run]
