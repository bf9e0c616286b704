"""How a worker's cost grows: with tools, with history, and with passengers at once or in a row."""

import asyncio
from functools import partial
from time import perf_counter

from compare.core.evidence import tally
from compare.core.evidence.messages import Completion, Prompt, ToolSpec
from compare.core.system.terminal import progress
from compare.lab.airline.standin.policy import decide
from compare.lab.bench.subjects import (
    SMALL_TALK,
    Bench,
    BenchSubject,
    elapsed_ms,
    new_thread,
    rss_mb,
    stored_kb,
    timed_turn,
)
from compare.lab.hosting.session import Session
from compare.lab.hosting.workers import WorkerError

_SAMPLES = 7
_MORE_TOOLS = [
    ToolSpec(
        f"look_up_record_{number}",
        f"Find a record of kind {number} by its code, and return its fields.",
        {
            "type": "object",
            "properties": {"code": {"type": "string"}, "limit": {"type": "integer"}},
            "required": ["code", "limit"],
        },
    )
    for number in range(45)
]

CALLS_PER_TURN = 2
_LOOK_UP = "Quiero cambiar mi vuelo XXX-YYY-999 al 17 de junio"
"""A turn of two model calls with a tool between them."""
_MODEL_S = 0.2
_LOAD_SAMPLES = 5
_WARM_UP, _CONVERSATIONS = 20, 1000


async def measure_tools(bench: Bench) -> None:
    async def converse(
        sessions: dict[BenchSubject, Session], metric: str, subject: BenchSubject
    ) -> None:
        took = elapsed_ms(*tally.turns(await bench.reference(sessions[subject])))
        if metric:
            subject.note(metric, took)

    async def weigh(subject: BenchSubject) -> None:
        for count, sessions in by_tools.items():
            subject.note(
                f"state_kb_{count}_tools", await stored_kb(sessions[subject]) / (_SAMPLES + 1)
            )

    progress("tools: 5 and 50")
    async with (
        bench.workers() as workers,
        bench.sessions(workers) as few,
        bench.sessions(workers, more_tools=_MORE_TOOLS) as many,
    ):
        by_tools = {5: few, 50: many}
        for sample in range(1 + _SAMPLES):
            for count, sessions in by_tools.items():
                metric = f"conversation_ms_{count}_tools" if sample else ""
                await bench.round(partial(converse, sessions, metric))
        await bench.round(weigh)


async def measure_history(bench: Bench) -> None:
    async with bench.workers() as workers, bench.sessions(workers) as sessions:
        messages = 0
        for size in (10, 100, 1000):
            progress(f"history: {size} messages")
            await _measure_at(bench, sessions, size, messages)
            messages = size


async def _measure_at(
    bench: Bench, sessions: dict[BenchSubject, Session], size: int, have: int
) -> None:
    """Time the turns that bring one thread's history to `size`, and weigh it there."""
    timed = min(_SAMPLES, (size - have) // 2 - 1)

    async def chat(subject: BenchSubject) -> float:
        sessions[subject].events.clear()
        return elapsed_ms(await timed_turn(sessions[subject], thread, SMALL_TALK))

    async def grow(subject: BenchSubject) -> None:
        for _ in range((size - have) // 2 - timed):
            await chat(subject)

    async def sample(subject: BenchSubject) -> None:
        subject.note(f"turn_ms_{size}_messages", await chat(subject))

    async def weigh(subject: BenchSubject) -> None:
        subject.note(f"state_kb_{size}_messages", await stored_kb(sessions[subject]))

    thread = "long"
    await bench.together(grow, bench.subjects)
    for _ in range(timed):
        await bench.round(sample)
    await bench.round(weigh)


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
        await bench.together(partial(serve, 10), bench.subjects)
        for passengers in (1, 10, 100):
            progress(f"throughput: {passengers} at once")
            for _ in range(_LOAD_SAMPLES):
                await bench.round(partial(sample, passengers))


async def measure_memory(bench: Bench) -> None:
    async def grow(subject: BenchSubject) -> None:
        async with bench.alone(subject) as session:
            for _ in range(_WARM_UP):
                await bench.reference(session)
            before = rss_mb(session.worker)
            for _ in range(_CONVERSATIONS):
                await bench.reference(session)
            subject.note("rss_growth_mb", rss_mb(session.worker) - before)
        progress(f"memory: {subject.impl.name} {subject.variant.profile} done")

    await bench.together(grow, bench.subjects)
