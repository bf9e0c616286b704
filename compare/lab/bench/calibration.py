"""Whether the method reads a known delay, and no difference between two copies, on this machine."""

from dataclasses import replace
from statistics import median

from compare.lab.bench.latency import overhead_ms
from compare.lab.bench.subjects import Bench, Subject
from compare.lab.hosting.workers import WorkerError

_PROCESSES, _WARM_UP, _ROUNDS = 4, 2, 12


async def measure(bench: Bench, floor: Subject) -> None:
    variants = (floor.variant, floor.variant, replace(floor.variant, pattern="delayed"))
    trio = replace(bench, subjects=[Subject(floor.impl, variant) for variant in variants])
    for process in range(_PROCESSES):
        plain, copy, delayed = await _overheads(trio)
        floor.note("planted_delay_ms", delayed - plain, process)
        floor.note("copy_ratio", copy / plain, process)


async def _overheads(trio: Bench) -> list[float]:
    samples: dict[Subject, list[float]] = {subject: [] for subject in trio.subjects}

    async def converse(subject: Subject) -> None:
        samples[subject].append(overhead_ms(await trio.reference(sessions[subject])))

    async with trio.workers() as workers, trio.sessions(workers) as sessions:
        for _ in range(_WARM_UP + _ROUNDS):
            await trio.round(converse)
    if error := next((subject.error for subject in trio.subjects if subject.error), None):
        raise WorkerError(error)
    return [median(values[_WARM_UP:]) for values in samples.values()]
