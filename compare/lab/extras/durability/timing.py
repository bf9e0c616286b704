"""How long a way of saving takes: on every step, and to recover from a kill."""

import contextlib
from datetime import UTC, datetime
from statistics import median
from typing import Self

from compare.core.evidence import tally
from compare.core.evidence.events import Event, Incident
from compare.lab.bench.latency import overhead_ms
from compare.lab.bench.subjects import new_thread
from compare.lab.check.files import select_scenarios
from compare.lab.check.judge import judge
from compare.lab.check.playing import Player
from compare.lab.check.scenario import Scenario
from compare.lab.extras.durability.rows import Figures
from compare.lab.hosting.workers import WorkerError

_CONVERSATIONS = 5
_KILLS = 3


class Stopwatch:
    """Use as `async with`. Many may warm up at once, but only one at a time should measure."""

    def __init__(self, player: Player) -> None:
        self._player, self._stack = player, contextlib.AsyncExitStack()
        self._reference, self._kill = select_scenarios(["reference", "kill-after-charge"])

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def warm_up(self) -> Figures:
        """After a first kill, the warm parent has loaded all that a turn needs."""
        opening = self._player.session(self._reference)
        self._session, self._standin = await self._stack.enter_async_context(opening)
        await self._play(self._kill)
        await self._play(self._reference)
        return {}

    async def measure(self) -> Figures:
        overheads = [overhead_ms(await self._play(self._reference)) for _ in range(_CONVERSATIONS)]
        recoveries = [_recovery_ms(await self._play(self._kill)) for _ in range(_KILLS)]
        return {
            "call_overhead_ms": round(median(overheads), 2),
            "recovery_ms": round(median(recoveries), 1),
            "forked": self._session.worker.forked,
            "timed_on": datetime.now(UTC).date().isoformat(),
        }

    async def _play(self, scenario: Scenario) -> list[Event]:
        """A conversation that goes wrong is no time to report."""
        events = await self._player.play_in(self._session, self._standin, scenario, new_thread())
        if (finding := judge(scenario, events)).verdict != "pass":
            raise WorkerError(f"it does not pass {scenario.name}: {finding.reason}")
        return events


def _recovery_ms(events: list[Event]) -> float:
    killed = next(i for i in tally.only(Incident, events) if i.what == "killed")
    return (tally.turns(events)[-1].replied.at - killed.at) * 1000
