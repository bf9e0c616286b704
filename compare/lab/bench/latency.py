"""Cold starts and warm conversations, in several fresh processes of each subject; and restarts."""

from collections.abc import Sequence
from statistics import median
from time import perf_counter

from compare.core.evidence import tally
from compare.core.evidence.events import Approval, Event, Exchange, ToolRun
from compare.core.system.terminal import progress
from compare.lab.bench.subjects import (
    Bench,
    BenchSubject,
    elapsed_ms,
    new_thread,
    rss_mb,
    timed_turn,
)
from compare.lab.hosting.parents import WarmParents
from compare.lab.hosting.session import Session
from compare.lab.hosting.workers import WorkerError
from compare.shared.spec import REFERENCE_CASE

_WARM_UP = 2
_QUICK_STARTS = 24
"""A quick run spends this many cold starts in all."""
_GREETING = "Hola"

_COLD_STARTS = 3
_RESTARTS = 7
_UNTIMED = 2
"""The first process shows the parent what a turn loads, and the second waits while it loads it."""


async def measure(bench: Bench) -> None:
    processes = max(1, min(6, _QUICK_STARTS // len(bench.subjects))) if bench.quick else 6
    for process in range(processes):
        progress(f"latency: process {process + 1} of {processes}")
        await _measure_once(bench, process, rounds=8 if bench.quick else 12)
    progress("latency: restarts")
    await bench.round(lambda subject: _note_restarts(bench, subject))


def overhead_ms(events: Sequence[Event]) -> float:
    """Per LLM call: the turns' time, less that in the model and the airline."""
    calls = tally.llm_calls(events)
    waits: list[Exchange | ToolRun | Approval] = [*calls, *tally.only(ToolRun, events)]
    waits += tally.only(Approval, events)
    waited_s = sum((wait.ended or wait.at) - wait.at for wait in waits)
    return (elapsed_ms(*tally.turns(events)) - waited_s * 1000) / len(calls)


async def _measure_once(bench: Bench, process: int, rounds: int) -> None:
    async def cold(subject: BenchSubject) -> None:
        started = perf_counter()
        await timed_turn(plain[subject], new_thread(), REFERENCE_CASE[0])
        subject.note("first_reply_ms", (perf_counter() - started) * 1000, process)
        subject.note("import_ms", workers[subject].import_ms, process)
        for _ in range(_WARM_UP):
            events = await bench.reference(plain[subject])
        subject.note("rss_mb", rss_mb(workers[subject]), process)
        _note_requests(subject, events, process)

    async def warm(subject: BenchSubject) -> None:
        events = await bench.reference(plain[subject])
        overhead = overhead_ms(events)
        subject.note("conversation_ms", elapsed_ms(*tally.turns(events)), process)
        subject.note("call_overhead_ms", overhead, process)
        subject.note("overhead_share", 100 * overhead / (1000 + overhead), process)

    async def greet(subject: BenchSubject) -> float:
        turn = await timed_turn(streaming[subject], new_thread(), _GREETING)
        if turn.replied.first_text_at is None:
            raise WorkerError("it streamed no text; call setup.show when setup.model.stream is set")
        return (turn.replied.first_text_at - turn.said.at) * 1000

    async def first_text(subject: BenchSubject) -> None:
        subject.note("first_text_ms", await greet(subject), process)

    async with (
        bench.workers() as workers,
        bench.sessions(workers) as plain,
        bench.sessions(workers, stream=True) as streaming,
    ):
        await bench.round(cold)
        for _ in range(rounds):
            await bench.round(warm)
        await bench.round(greet)
        for _ in range(rounds // 2):
            await bench.round(first_text)


def _note_requests(subject: BenchSubject, events: Sequence[Event], process: int) -> None:
    totals = tally.totals(events)
    for metric in ("llm_calls", "side_requests", "input_tokens", "output_tokens"):
        subject.note(metric, totals[metric], process)
    sent = sum(len(call.request.encode()) for call in tally.llm_calls(events))
    subject.note("request_bytes", sent, process)


async def measure_restart(bench: Bench) -> None:
    """From a kill to the next reply with a warm parent, beside a cold start, and their ratio."""

    async def both(subject: BenchSubject) -> None:
        progress(f"restart: {subject.impl.name} {subject.variant.profile}")
        restarts = await _note_restarts(bench, subject)
        colds = [await _cold(bench, subject) for _ in range(1 if bench.quick else _COLD_STARTS)]
        for process, (wall_ms, _) in enumerate(colds):
            subject.note("first_reply_ms", wall_ms, process)
        cold_wall_ms, cold_cpu_s = map(median, zip(*colds, strict=True))
        for process, (wall_ms, cpu_s) in enumerate(restarts):
            subject.note("restart_ratio", wall_ms / cold_wall_ms, process)
            subject.note("restart_cpu_ratio", cpu_s / cold_cpu_s, process)

    await bench.round(both)


async def _note_restarts(bench: Bench, subject: BenchSubject) -> list[tuple[float, float]]:
    async with WarmParents() as parents, bench.alone(subject, parents) as session:
        starts = [await _start(session) for _ in range(_UNTIMED + _RESTARTS)]
    for process, (wall_ms, _) in enumerate(starts[_UNTIMED:]):
        subject.note("restart_ms", wall_ms, process)
    return starts[_UNTIMED:]


async def _cold(bench: Bench, subject: BenchSubject) -> tuple[float, float]:
    async with bench.alone(subject) as session:
        return await _start(session)


async def _start(session: Session) -> tuple[float, float]:
    """The milliseconds until a new process has replied, and the CPU seconds that it has used."""
    import psutil

    started = perf_counter()
    await session.worker.kill()
    await timed_turn(session, new_thread(), REFERENCE_CASE[0])
    wall_ms = (perf_counter() - started) * 1000
    times = psutil.Process(session.worker.pid).cpu_times()
    return wall_ms, times.user + times.system
