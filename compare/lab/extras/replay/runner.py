"""Plays every recording through every chosen impl and profile."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from compare.core.evidence import tally
from compare.core.evidence.events import Event, Replied, Said
from compare.core.processes.parallel import in_slots
from compare.core.wire.standin import StandIn
from compare.lab.extras.replay.judge import judge
from compare.lab.extras.replay.rows import ReplayRow
from compare.lab.hosting.host import Host
from compare.lab.hosting.session import Session
from compare.lab.hosting.workers import Worker, WorkerError
from compare.lab.impls.folders import weight
from compare.lab.impls.variant import Column, Variant
from compare.testing.recordings.playback import Playback
from compare.testing.recordings.recording import Recording
from compare.testing.recordings.spool import Spool

_THREAD = "replay"


async def replay(
    jobs: Sequence[Column], spool: Spool, done: Callable[[ReplayRow], None]
) -> list[ReplayRow]:
    async def work(job: Column) -> list[ReplayRow]:
        rows = []
        async with Worker(*job) as worker:
            unstarted = await _start(worker)
            for recording in spool:
                events = unstarted or await play(host, worker, job[1], recording)
                rows.append(_row(job, recording, events))
                done(rows[-1])
        return rows

    async with Host() as host:
        finished = await in_slots(jobs, work, lambda job: weight(job[0]))
    return [row for rows in finished for row in rows]


async def _start(worker: Worker) -> list[Event]:
    """The evidence of a failed start, which then stands for every conversation."""
    try:
        await worker.start()
    except WorkerError as error:
        return [Said(_THREAD, ""), Replied(_THREAD, "", str(error))]
    return []


async def play(host: Host, worker: Worker, variant: Variant, recording: Recording) -> list[Event]:
    """Each conversation gets a new agent and an empty state folder, in a warm worker."""
    # The recorded model had no limit of calls, so the limit is lifted well clear of it.
    longest = max(len(turn.steps) for turn in recording.turns)
    limits = replace(variant.limits, model_calls=variant.limits.model_calls + 2 * longest)
    playback = Playback(recording)
    variant, upstream = replace(variant, limits=limits), StandIn(playback.respond)
    async with Session(host, worker, variant, playback, upstream) as session:
        for turn in recording.turns:
            if (await session.say(_THREAD, turn.said)).error:
                break
    # The session refers to itself, so what it holds would wait for the garbage collector.
    events, playback.events = playback.events, []
    return events


def _row(job: Column, recording: Recording, events: Sequence[Event]) -> ReplayRow:
    (impl, variant), totals = job, tally.totals(events)
    verdict, findings = judge(recording, events)
    replies = [exchange.reply for exchange in tally.llm_calls(events) if exchange.reply]
    served = {call.id for reply in replies for call in reply.calls}
    return {
        "impl": impl.name,
        "profile": variant.profile,
        "wire": variant.wire,
        "conversation": recording.name,
        "verdict": verdict,
        "differences": findings,
        "recorded_llm_calls": sum(len(turn.steps) for turn in recording.turns),
        "recorded_tool_calls": len(recording.calls),
        "tool_calls": len({call.id for call in recording.calls} & served),
        "llm_calls": totals["llm_calls"],
        "side_requests": totals["side_requests"],
        "input_tokens": totals["input_tokens"],
    }
