"""Plays random schedules, and shrinks the first failure of each impl to a scenario file."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path

from compare.core.evidence import tally
from compare.core.evidence.events import Incident
from compare.core.processes.parallel import in_slots
from compare.core.processes.watchdog import Stalled
from compare.core.wire.standin import StandIn
from compare.lab.check.cells import Cell, check_cell
from compare.lab.check.files import write_scenario
from compare.lab.check.judge import judge
from compare.lab.check.playing import Player, World
from compare.lab.check.rows import FuzzRun
from compare.lab.check.scenario import Scenario
from compare.lab.check.schedules import draw, smaller
from compare.lab.hosting.host import Host
from compare.lab.hosting.parents import WarmParents
from compare.lab.hosting.session import Session
from compare.lab.hosting.workers import WorkerError
from compare.lab.impls.folders import Impl, weight
from compare.lab.impls.variant import Variant
from compare.shared.spec import Payments

_AGENT_LIFE = 200
"""Schedules that one built agent serves. Building one for each would take most of the time."""


async def fuzz(
    columns: Sequence[tuple[Impl, Variant]],
    count: int,
    seed: int,
    folder: Path,
    on_schedule: Callable[[], None] = lambda: None,
    on_column: Callable[[FuzzRun], None] = lambda _: None,
    payments: Payments = "idempotent",
) -> list[FuzzRun]:
    """Deal `count` schedules out among the impls. Both profiles of an impl get the same ones."""
    impls, world = list(dict.fromkeys(impl for impl, _ in columns)), World()

    async def search(column: tuple[Impl, Variant]) -> FuzzRun:
        impl, variant = column
        indices = range(impls.index(impl), count, len(impls))
        async with Player(host, world, impl, variant, parents) as player:
            schedules = [draw(seed, index, payments) for index in indices]
            row = await _search(player, schedules, seed, folder, on_schedule)
        row["expected"] = "pass"
        on_column(row)
        return row

    async with Host() as host, WarmParents() as parents:
        return await in_slots(columns, search, lambda column: weight(column[0]))


async def _search(
    player: Player,
    schedules: list[Scenario],
    seed: int,
    folder: Path,
    on_schedule: Callable[[], None],
) -> FuzzRun:
    row = FuzzRun(
        impl=player.impl.name,
        profile=player.variant.profile,
        wire=player.variant.wire,
        scenario="fuzz",
        seed=seed,
        schedules=len(schedules),
        verdict="pass",
        reason="",
    )
    failures: list[Cell] = []
    incidents: list[str] = []
    with_kills = 0
    try:
        for start in range(0, len(schedules), _AGENT_LIFE):
            async with contextlib.AsyncExitStack() as stack:
                agents: dict[bool, tuple[Session, StandIn]] = {}
                for schedule in schedules[start : start + _AGENT_LIFE]:
                    if (stream := schedule.setup.stream) not in agents:
                        agents[stream] = await stack.enter_async_context(player.session(schedule))
                    events = await player.play_in(*agents[stream], schedule, f"-{schedule.name}")
                    incidents += (kinds := [i.what for i in tally.only(Incident, events)])
                    with_kills += "killed" in kinds
                    if (finding := judge(schedule, events)).verdict != "pass":
                        failures.append(Cell(player.impl, player.variant, schedule, finding))
                    on_schedule()
    except (WorkerError, Stalled) as error:
        return {**row, "verdict": "error", "reason": f"It did not start: {error}"}
    if failures:
        least = await _shrink(player, failures[0])
        folder.mkdir(parents=True, exist_ok=True)
        file = folder / f"{least.scenario.name}-{player.impl.name}-{player.variant.profile}.yaml"
        write_scenario(file, least.scenario.model_copy(update={"why": least.finding.reason}))
        row["verdict"], row["reason"] = least.finding.verdict, least.finding.reason
        row["file"] = str(file)
    return {
        **row,
        "faults_fired": incidents.count("fault"),
        "kills": incidents.count("killed"),
        "schedules_with_a_kill": with_kills,
        "failures": [
            {"schedule": c.scenario.name, "reason": c.finding.reason, "code": c.finding.code}
            for c in failures
        ],
    }


async def _shrink(player: Player, failure: Cell) -> Cell:
    while True:
        for candidate in smaller(failure.scenario):
            cell = await check_cell(player, candidate)
            if cell.finding.verdict == failure.finding.verdict:
                failure = cell
                break
        else:
            return failure
