"""The runner's own cost and accuracy. These samples are kept with the floor."""

import asyncio
import contextlib
import json
import sys
from collections.abc import AsyncIterator
from dataclasses import replace
from statistics import median
from time import perf_counter

from compare.core.evidence import tally
from compare.core.system.terminal import progress
from compare.core.wire.provider import Provider
from compare.core.wire.recorder import Recorder
from compare.core.wire.standin import StandIn
from compare.lab.airline.standin.policy import respond
from compare.lab.bench.latency import overhead_ms
from compare.lab.bench.subjects import FLOOR, Bench, BenchSubject
from compare.lab.hosting.workers import WorkerError
from compare.lab.impls import environments
from compare.lab.impls.variant import Variant

_RUNS = 3
_BATCH = 30
_PROCESSES, _WARM_UP, _ROUNDS = 4, 2, 12


async def measure(bench: Bench) -> None:
    progress("instrument: the recorder, the stand-in and `compare run`")
    await bench.attempt(bench.subjects[0], lambda floor: _measure(bench, floor))


async def _measure(bench: Bench, floor: BenchSubject) -> None:
    async with bench.alone(floor) as session:
        request = tally.llm_calls(await bench.reference(session))[4].request.encode()
    python = environments.ensure(floor.impl)
    probe = (str(python), *environments.python_flags(), str(FLOOR / "probe.py"))
    async with _endpoint() as origin:
        provider = Provider("anthropic", origin, "not-a-key")
        urls = [origin, _recorded(bench, StandIn(respond)), _recorded(bench, provider)]
        straight, *through = json.loads(await _run(*probe, "calls", *urls, stdin=request))
        await provider.close()
    for metric, times in zip(("recorder_ratio", "recorder_proxy_ratio"), through, strict=True):
        for start in range(0, len(times), _BATCH):
            batch = slice(start, start + _BATCH)
            floor.note(metric, median(times[batch]) / median(straight[batch]))
    for rate in json.loads(await _run(*probe, "flood", urls[1], stdin=request))[0]:
        floor.note("standin_capacity", rate)
    await _calibrate(bench, floor)
    await _measure_run(bench, floor)


async def _calibrate(bench: Bench, floor: BenchSubject) -> None:
    """Whether the method reads a known delay, and no difference between two copies."""
    variants = (floor.variant, floor.variant, replace(floor.variant, pattern="delayed"))
    trio = replace(bench, subjects=[BenchSubject(floor.impl, variant) for variant in variants])
    for process in range(_PROCESSES):
        plain, copy, delayed = await _overheads(trio)
        floor.note("planted_delay_ms", delayed - plain, process)
        floor.note("copy_ratio", copy / plain, process)


async def _overheads(trio: Bench) -> list[float]:
    samples: dict[BenchSubject, list[float]] = {subject: [] for subject in trio.subjects}

    async def converse(subject: BenchSubject) -> None:
        samples[subject].append(overhead_ms(await trio.reference(sessions[subject])))

    async with trio.workers() as workers, trio.sessions(workers) as sessions:
        for _ in range(_WARM_UP + _ROUNDS):
            await trio.round(converse)
    if error := next((subject.error for subject in trio.subjects if subject.error), None):
        raise WorkerError(error)
    return [median(values[_WARM_UP:]) for values in samples.values()]


async def _measure_run(bench: Bench, floor: BenchSubject) -> None:
    impls = list(dict.fromkeys(s.impl for s in bench.subjects[1:] if s.error is None))
    for _ in range(_RUNS if impls else 0):
        loaded = built = 0.0
        for impl in impls:
            # In a worker, so that an import which phones home is blocked here too.
            subject, started = BenchSubject(impl, Variant("stock", impl.wires[0])), perf_counter()
            async with bench.alone(subject) as session:
                await session.worker.start()
                loaded += perf_counter() - started
                await session.open()  # Some import their provider's SDK only now.
                built += perf_counter() - started
        started = perf_counter()
        await _run(sys.executable, "-m", "compare", "run", *(f"--impl={i.folder}" for i in impls))
        floor.note("run_all_ratio", (perf_counter() - started) / loaded)
        floor.note("run_all_built_ratio", (perf_counter() - started) / built)


def _recorded(bench: Bench, upstream: StandIn | Provider) -> str:
    recorder = Recorder(upstream, lambda exchange: None)
    return bench.host.url(bench.host.mount(recorder.handle))


@contextlib.asynccontextmanager
async def _endpoint() -> AsyncIterator[str]:
    """`compare serve`, in a process of its own."""
    server = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "compare", "serve", "--port", "0"),
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
    )
    try:
        assert server.stdout is not None
        yield (await server.stdout.readline()).decode().strip()
    finally:
        server.kill()
        await server.wait()


async def _run(*command: str, stdin: bytes = b"") -> bytes:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, stderr=pipe)
    output, errors = await process.communicate(stdin)
    if process.returncode:
        raise WorkerError(f"a probe failed: {(errors or output).decode().splitlines()[-1]}")
    return output
