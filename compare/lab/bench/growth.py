"""How a turn's cost and the stored state grow with history and with tools."""

from functools import partial

from compare.core.evidence import tally
from compare.core.evidence.messages import ToolSpec
from compare.core.processes.parallel import in_slots
from compare.core.system.terminal import progress
from compare.lab.bench.subjects import Bench, BenchSubject, elapsed_ms, stored_kb, timed_turn
from compare.lab.hosting.session import Session
from compare.lab.impls.folders import weight

_SAMPLES = 7
_CHAT = "Déjeme pensarlo un poco más"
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
        return elapsed_ms(await timed_turn(sessions[subject], thread, _CHAT))

    async def grow(subject: BenchSubject) -> None:
        for _ in range((size - have) // 2 - timed):
            await chat(subject)

    async def sample(subject: BenchSubject) -> None:
        subject.note(f"turn_ms_{size}_messages", await chat(subject))

    async def weigh(subject: BenchSubject) -> None:
        subject.note(f"state_kb_{size}_messages", await stored_kb(sessions[subject]))

    thread = "long"
    await in_slots(bench.subjects, lambda s: bench.attempt(s, grow), lambda s: weight(s.impl))
    for _ in range(timed):
        await bench.round(sample)
    await bench.round(weigh)
