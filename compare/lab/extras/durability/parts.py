"""The measurements of one way of saving: what runs again after a kill, its size and its time."""

import contextlib
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from statistics import median
from typing import Self

from compare.core.evidence import tally
from compare.core.evidence.events import Event, Incident, ToolRun
from compare.core.faults.catalog import FAULTS
from compare.core.processes import leftovers
from compare.lab.bench.latency import overhead_ms
from compare.lab.bench.subjects import (
    SMALL_TALK,
    Bench,
    BenchSubject,
    bytes_in,
    new_thread,
    timed_turn,
)
from compare.lab.check import points
from compare.lab.check.cells import check_cell
from compare.lab.check.files import select_scenarios
from compare.lab.check.judge import judge
from compare.lab.check.playing import Player
from compare.lab.check.repeats import repeats
from compare.lab.check.scenario import Scenario
from compare.lab.check.sweep import sweep_conversation
from compare.lab.extras.durability.rows import Figures, RunAgain
from compare.lab.hosting.parents import WarmParents
from compare.lab.hosting.workers import WorkerError
from compare.lab.impls.variant import Column

_CONVERSATION = "reference"
_AT_ONCE = 2
"""An engine may idle for seconds after a kill, but takes a worker on a crowded core for stuck."""

LONG_THREAD = 1000
_WEIGHED_CONVERSATIONS = 10

_TIMED_RUNS = 5
_TIMED_KILLS = 3


async def measure_kills(player: Player) -> Figures:
    play = partial(check_cell, player)
    plain, *killed = await sweep_conversation(_CONVERSATION, play, [FAULTS["kill"]], slots=_AT_ONCE)
    if plain.cell.finding.verdict != "pass":
        raise WorkerError(f"it does not pass without a kill: {plain.cell.finding.reason}")
    return {
        "kills": [
            {
                "at": point.name,
                "moment": point.moment,
                "step": point.step,
                "verdict": one.cell.finding.verdict,
                "reason": one.cell.finding.reason,
                **run_again(plain.cell.events, one.cell.events),
            }
            for one in killed
            if one.strike and (point := one.strike.point)
        ]
    }


def run_again(plain: Sequence[Event], killed: Sequence[Event]) -> RunAgain:
    return {
        "model_calls": list((_model_calls(killed) - _model_calls(plain)).elements()),
        "tools": list((_tools(killed) - _tools(plain)).elements()),
        "repeats": len(repeats(killed)),
        "resent": any(incident.what == "resent" for incident in tally.only(Incident, killed)),
    }


def _model_calls(events: Sequence[Event]) -> Counter[str]:
    """Each is named as in the sweep: by the tool that the model would ask for, or `text`."""
    return Counter(p.step for p in points.points(events) if p.moment == "during_request")


def _tools(events: Sequence[Event]) -> Counter[str]:
    return Counter(run.name for run in tally.only(ToolRun, events))


async def measure_size(bench: Bench, parents: WarmParents, column: Column) -> Figures:
    """What a conversation adds to a store that exists, so that empty tables do not count."""
    sizes = []
    with tempfile.TemporaryDirectory(dir=leftovers.scratch()) as folder:
        for conversations in (1, _WEIGHED_CONVERSATIONS):
            async with bench.alone(_subject(column), parents, Path(folder)) as session:
                for _ in range(conversations):
                    await bench.reference(session)
            sizes.append(bytes_in(Path(folder)))
    return {"conversation_kb": (sizes[1] - sizes[0]) / _WEIGHED_CONVERSATIONS / 1e3}


async def measure_long_thread(
    bench: Bench, parents: WarmParents, column: Column, messages: int = LONG_THREAD
) -> Figures:
    with tempfile.TemporaryDirectory(dir=leftovers.scratch()) as folder:
        async with bench.alone(_subject(column), parents, Path(folder)) as session:
            for _ in range(messages // 2):
                session.events.clear()
                await timed_turn(session, "long", SMALL_TALK)
        return {"messages": messages, "thread_mb": bytes_in(Path(folder)) / 1e6}


def _subject(column: Column) -> BenchSubject:
    # Given no address, a session runs a Temporal server of its own, with a database in the folder.
    return BenchSubject(column[0], replace(column[1], temporal_address=""))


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
        overheads = [overhead_ms(await self._play(self._reference)) for _ in range(_TIMED_RUNS)]
        recoveries = [_recovery_ms(await self._play(self._kill)) for _ in range(_TIMED_KILLS)]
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
