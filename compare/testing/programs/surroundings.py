"""The environment and the network that a program finds round itself."""

import contextlib
from collections.abc import AsyncIterator, Mapping
from concurrent.futures import Executor

from compare.core.evidence.events import Event
from compare.testing.programs.downloads import OFFLINE, fetch_packages
from compare.testing.programs.fence import fenced
from compare.testing.programs.program import Program
from compare.testing.programs.proxy import Proxy
from compare.testing.programs.reach import Reach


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
