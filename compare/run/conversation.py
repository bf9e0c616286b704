"""Plays the same messages through several impls: the work of `compare run`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from compare.airline.setup import AirlineSetup
from compare.evidence import tally
from compare.evidence.events import Event
from compare.hosting import state
from compare.hosting.host import Host
from compare.hosting.workers import Worker
from compare.impls.folders import Impl, weight
from compare.impls.variant import Variant
from compare.system.parallel import in_slots


@dataclass(frozen=True)
class Run:
    impl: Impl
    variant: Variant
    system_prompt: str
    events: list[Event]
    log: Path

    def describe(self) -> dict[str, Any]:
        return {
            "impl": self.impl.name,
            "framework": self.impl.framework,
            "version": self.impl.version,
            "profile": self.variant.profile,
            "model": self.variant.model,
            "wire": self.variant.wire,
            "pattern": self.variant.pattern,
            "turns": [tally.describe_turn(turn) for turn in tally.turns(self.events)],
            **tally.totals(self.events),
        }

    @property
    def error(self) -> str | None:
        return next((t.replied.error for t in tally.turns(self.events) if t.replied.error), None)


async def play(
    impls: Sequence[Impl], stage: AirlineSetup, thread: str, messages: Sequence[str]
) -> list[Run]:
    if stage.state_dir:
        # Refuse a folder that one impl cannot use before another has charged anything.
        for impl in impls:
            state.claim(stage.state_dir, impl, stage.of(impl).variant)

    async def converse(impl: Impl) -> Run:
        own = stage.of(impl)
        async with (
            Worker(impl, own.variant, short_lived=True) as worker,
            own.session(host, worker) as session,
        ):
            for message in messages:
                # A later yes must not answer an offer from a turn that failed.
                if (await session.say(thread, message)).error:
                    break
            prompt = session.desk.briefing.system_prompt
            return Run(impl, own.variant, prompt, session.events, worker.log)

    async with Host() as host:
        # A real model is waited for, not computed, so cores are no limit.
        return await in_slots(
            impls, converse, weight, len(impls) if stage.variant.model_id else None
        )
