"""Plays every point of the sweep on every impl and profile."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from compare.core.evidence.events import Event
from compare.core.faults.fault import Fault
from compare.core.faults.strike import Strike
from compare.core.sweep import run_sweep
from compare.lab.check import points
from compare.lab.check.cells import Cell, Play, each_column
from compare.lab.check.files import write_scenario
from compare.lab.check.playing import World
from compare.lab.check.rows import MatrixRun
from compare.lab.impls.variant import Column
from compare.shared.errors import InputError
from compare.shared.spec import Payments


@dataclass(frozen=True)
class SweptCell:
    conversation: str
    strike: Strike | None
    cell: Cell
    order: int = 0
    """Its place in the conversation's sweep."""

    def record(self, *, with_evidence: bool) -> MatrixRun:
        is_moot = self.cell.finding.verdict == "not_applicable"
        run = self.cell.record("not_applicable" if is_moot else "pass")
        run["name"], run["scenario"] = run["scenario"], self.conversation
        run["fault"], run["at"] = (
            (self.strike.fault.name, self.strike.at) if self.strike else (None, None)
        )
        run["evidence"] = run["evidence"] if with_evidence else []
        return run


async def sweep_conversation(
    name: str,
    play: Play,
    faults: Sequence[Fault],
    on_cell: Callable[[SweptCell], None] = lambda _: None,
    slots: int | None = None,
) -> list[SweptCell]:
    """The first is the run without a fault."""
    baseline: list[Event] = []
    planned: list[Strike] = []

    def plan(plain: Cell) -> list[Strike]:
        baseline.extend(plain.events)
        planned.extend(points.planned(baseline, faults))
        return planned

    def keep(strike: Strike | None, cell: Cell) -> SweptCell:
        on_cell(swept := SweptCell(name, strike, cell, planned.index(strike) if strike else 0))
        return swept

    async def run(strike: Strike | None) -> Cell:
        return await play(
            points.harmed(name, strike, baseline) if strike else points.unharmed(name)
        )

    return await run_sweep(run, plan, keep, lambda: slots)


async def sweep(
    columns: Sequence[Column],
    conversations: Sequence[str] = points.CONVERSATIONS,
    names: Sequence[str] | None = None,
    on_cell: Callable[[SweptCell], None] = lambda _: None,
    on_conversation: Callable[[], None] = lambda: None,
    payments: Payments = "idempotent",
) -> None:
    """`on_cell` gets each run with a fault, and a run without one that does not pass."""
    faults, has_results = points.faults_named(names, payments), False

    def told(one: SweptCell) -> None:
        nonlocal has_results
        if one.strike or one.cell.finding.verdict != "pass":
            has_results = True
            on_cell(one)

    async def sweep_column(_: Column, play: Play) -> list[None]:
        for name in conversations:
            await sweep_conversation(name, lambda s: play(s.paying_by(payments)), faults, told)
            on_conversation()
        return []

    await each_column(columns, World(), sweep_column)
    if not has_results:
        raise InputError("no named fault can happen to these impls; choose another fault or --wire")


def write_failures(swept: Sequence[SweptCell], folder: Path) -> dict[str, str]:
    """Write each point that some impl did not pass as a scenario. Return the files by name."""
    files = {}
    for cell in (one.cell for one in swept if one.cell.finding.verdict != "pass"):
        folder.mkdir(parents=True, exist_ok=True)
        write_scenario(file := folder / f"{cell.scenario.name}.yaml", cell.scenario)
        files[cell.scenario.name] = str(file)
    return files
