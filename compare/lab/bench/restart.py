"""From a kill to the next reply, with a warm parent, and how that compares with a cold start."""

from statistics import median
from time import perf_counter

from compare.core.system.terminal import progress
from compare.lab.bench.subjects import Bench, BenchSubject, new_thread, timed_turn
from compare.lab.hosting.parents import WarmParents
from compare.lab.hosting.session import Session
from compare.lab.hosting.workers import Worker
from compare.shared.spec import REFERENCE_CASE

_COLD_STARTS = 3
_RESTARTS = 7
_UNTIMED = 2
"""The first process shows the parent what a turn loads, and the second waits while it loads it."""


async def measure(bench: Bench) -> None:
    """The two kinds of start alone, with their ratio."""

    async def both(subject: BenchSubject) -> None:
        progress(f"restart: {subject.impl.name} {subject.variant.profile}")
        restarts = await note_restarts(bench, subject)
        colds = [await _cold(bench, subject) for _ in range(1 if bench.quick else _COLD_STARTS)]
        for process, (wall_ms, _) in enumerate(colds):
            subject.note("first_reply_ms", wall_ms, process)
        cold_wall_ms, cold_cpu_s = map(median, zip(*colds, strict=True))
        for process, (wall_ms, cpu_s) in enumerate(restarts):
            subject.note("restart_ratio", wall_ms / cold_wall_ms, process)
            subject.note("restart_cpu_ratio", cpu_s / cold_cpu_s, process)

    await bench.round(both)


async def note_restarts(bench: Bench, subject: BenchSubject) -> list[tuple[float, float]]:
    async with (
        WarmParents() as parents,
        Worker(subject.impl, subject.variant, parents=parents) as worker,
        bench.sessions({subject: worker}) as sessions,
    ):
        starts = [await _start(sessions[subject]) for _ in range(_UNTIMED + _RESTARTS)]
    for process, (wall_ms, _) in enumerate(starts[_UNTIMED:]):
        subject.note("restart_ms", wall_ms, process)
    return starts[_UNTIMED:]


async def _cold(bench: Bench, subject: BenchSubject) -> tuple[float, float]:
    async with (
        Worker(subject.impl, subject.variant) as worker,
        bench.sessions({subject: worker}) as sessions,
    ):
        return await _start(sessions[subject])


async def _start(session: Session) -> tuple[float, float]:
    """The milliseconds until a new process has replied, and the CPU seconds that it has used."""
    import psutil

    started = perf_counter()
    await session.worker.kill()
    await timed_turn(session, new_thread(), REFERENCE_CASE[0])
    wall_ms = (perf_counter() - started) * 1000
    times = psutil.Process(session.worker.pid).cpu_times()
    return wall_ms, times.user + times.system
