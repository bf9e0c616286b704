"""One worker under load: many passengers at once, and many in a row."""

import asyncio
from functools import partial
from time import perf_counter

from compare.core.evidence.messages import Completion, Prompt
from compare.core.processes.parallel import in_slots
from compare.core.system.terminal import progress
from compare.lab.airline.standin.policy import decide
from compare.lab.bench.subjects import Bench, BenchSubject, new_thread, rss_mb
from compare.lab.hosting.workers import Worker, WorkerError
from compare.lab.impls.folders import weight

CALLS_PER_TURN = 2
_LOOK_UP = "Quiero cambiar mi vuelo XXX-YYY-999 al 17 de junio"
"""A turn of two model calls with a tool between them."""
_MODEL_S = 0.2
_SAMPLES = 5
_WARM_UP, _CONVERSATIONS = 20, 1000


async def measure_throughput(bench: Bench) -> None:
    async def slow_model(prompt: Prompt) -> Completion:
        await asyncio.sleep(_MODEL_S)
        return decide(prompt)

    async def serve(passengers: int, subject: BenchSubject) -> float:
        session, started = sessions[subject], perf_counter()
        session.events.clear()
        turns = [session.say(new_thread(), _LOOK_UP) for _ in range(passengers)]
        for replied in await asyncio.gather(*turns):
            if replied.error:
                raise WorkerError(f"with {passengers} passengers: {replied.error}")
        return passengers / (perf_counter() - started)

    async def sample(passengers: int, subject: BenchSubject) -> None:
        subject.note(f"throughput_{passengers}", await serve(passengers, subject))

    async with (
        bench.workers() as workers,
        bench.sessions(workers, responder=slow_model) as sessions,
    ):
        warm_up = partial(bench.attempt, step=partial(serve, 10))
        await in_slots(bench.subjects, warm_up, lambda subject: weight(subject.impl))
        for passengers in (1, 10, 100):
            progress(f"throughput: {passengers} at once")
            for _ in range(_SAMPLES):
                await bench.round(partial(sample, passengers))


async def measure_memory(bench: Bench) -> None:
    """Nothing here is timed, so subjects share the cores."""

    async def grow(subject: BenchSubject) -> None:
        async with (
            Worker(subject.impl, subject.variant) as worker,
            bench.sessions({subject: worker}) as sessions,
        ):
            for _ in range(_WARM_UP):
                await bench.reference(sessions[subject])
            before = rss_mb(worker)
            for _ in range(_CONVERSATIONS):
                await bench.reference(sessions[subject])
            subject.note("rss_growth_mb", rss_mb(worker) - before)
        progress(f"memory: {subject.impl.name} {subject.variant.profile} done")

    await in_slots(bench.subjects, partial(bench.attempt, step=grow), lambda s: weight(s.impl))
