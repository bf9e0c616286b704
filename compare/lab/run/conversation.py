"""Plays the same messages through several impls, and times them warm: `compare run`."""

import contextlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median_low

from compare.core import results
from compare.core.evidence import tally
from compare.core.evidence.events import Event, Replied, Said
from compare.core.processes.parallel import cores, in_slots
from compare.core.system.terminal import heartbeat, progress
from compare.lab.airline.desk import AirlineDesk
from compare.lab.airline.setup import AirlineSetup
from compare.lab.hosting.host import Host
from compare.lab.hosting.session import Session
from compare.lab.hosting.workers import Worker
from compare.lab.impls.folders import Impl, weight
from compare.lab.impls.variant import Variant
from compare.lab.run.rows import RunRow, SavedRun
from compare.lab.run.setbacks import tell_setbacks
from compare.shared.airline.desk import Airline
from compare.shared.errors import InputError

_SMALLEST_BATCH = 6

_MOST_CONVERSATIONS = 3
_ENOUGH_MS = 300


@dataclass(frozen=True)
class PlayedConversation:
    impl: Impl
    variant: Variant
    system_prompt: str
    events: list[Event]
    log: Path
    warm_latency_ms: float | None = None
    """Of the same conversation played again. None where that would cost or keep anything."""

    def describe(self) -> RunRow:
        return {
            "impl": self.impl.name,
            "framework": self.impl.framework,
            "version": self.impl.version,
            "profile": self.variant.profile,
            "model": self.variant.model,
            "wire": self.variant.wire,
            "pattern": self.variant.pattern,
            "durable": self.variant.durable,
            "turns": [tally.describe_turn(turn) for turn in tally.turns(self.events)],
            **tally.totals(self.events),
            "warm_latency_ms": self.warm_latency_ms,
        }

    def record(self) -> SavedRun:
        evidence = results.dump_events(self.events)
        return {**self.describe(), "system_prompt": self.system_prompt, "evidence": evidence}

    @property
    def error(self) -> str | None:
        return next((t.replied.error for t in tally.turns(self.events) if t.replied.error), None)


async def play(
    impls: Sequence[Impl], setup: AirlineSetup, thread: str, messages: Sequence[str]
) -> list[PlayedConversation]:
    timed = can_time(setup)
    # Timing needs every other worker idle, and a batch's workers all stay in memory until then.
    size = max(_SMALLEST_BATCH, cores()) if timed else max(len(impls), 1)
    order = sorted(impls, key=weight, reverse=True)
    runs: dict[Impl, PlayedConversation] = {}

    async def converse(impl: Impl) -> Session:
        own = setup.of(impl)
        async with contextlib.AsyncExitStack() as stack:
            worker = Worker(impl, own.variant, short_lived=True)
            await stack.enter_async_context(worker)
            session = await stack.enter_async_context(own.session(host, worker))
            tell_setbacks(session, lambda setback: progress(f"{impl.name}: {setback}"))
            if not (damage := await own.thread_damage(host, session, thread)):
                await _say_all(session, thread, messages)
            elif len(impls) == 1:
                raise InputError(damage)
            else:  # The others may be in the middle of a payment, so they go on.
                session.events.extend(
                    [Said(thread, messages[0]), Replied(thread, "", error=damage)]
                )
            prompt = session.desk.briefing.system_prompt
            runs[impl] = PlayedConversation(impl, own.variant, prompt, session.events, worker.log)
            if timed:
                batch_stack.push_async_exit(stack.pop_all())
        return session

    with setup.holding(impls, thread), heartbeat(lambda: f"Impls: {len(runs)} of {len(impls)}"):
        async with Host() as host:
            for batch in (order[start : start + size] for start in range(0, len(order), size)):
                async with contextlib.AsyncExitStack() as batch_stack:
                    # A real model is waited for, not computed, so cores are no limit.
                    slots = len(batch) if setup.variant.model_id else None
                    sessions = await in_slots(batch, converse, weight, slots)
                    for impl, session in zip(batch, sessions, strict=True):
                        if timed and not runs[impl].error:
                            warm = await warm_latency_ms(session, setup, messages)
                            runs[impl] = replace(runs[impl], warm_latency_ms=warm)
    return [runs[impl] for impl in impls]


async def _say_all(session: Session, thread: str, messages: Sequence[str]) -> None:
    for message in messages:
        # A later yes must not answer an offer from a turn that failed.
        if (await session.say(thread, message)).error:
            return


def can_time(setup: AirlineSetup) -> bool:
    """Whether further conversations would cost nothing, and leave nothing behind."""
    variant = setup.variant
    outside = variant.model_id or variant.checkpoints_url or variant.trace is not None
    return not (outside or setup.state_dir or variant.temporal_address)


async def warm_latency_ms(
    session: Session, setup: AirlineSetup, messages: Sequence[str]
) -> float | None:
    """The median of a few more conversations, each on its own airline. None if one fails."""
    first_desk, times = session.desk, list[float]()
    try:
        while len(times) < _MOST_CONVERSATIONS and sum(times) < _ENOUGH_MS:
            with contextlib.closing(Airline(setup.catalog, payments=setup.payments)) as airline:
                session.router.desk = AirlineDesk(airline, setup.library)
                thread = f"warm-{secrets.token_hex(4)}"
                for message in messages:
                    if (await session.say(thread, message)).error:
                        return None
                turns = tally.turns(session.events)
                times.append(sum(turn.replied.at - turn.said.at for turn in turns) * 1000)
    finally:
        session.router.desk = first_desk
    return round(median_low(times), 1)
