"""Plays every point of the sweep on every impl and profile."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from compare.check import points
from compare.check.cells import Cell, Column, Play, each_column
from compare.check.files import write_scenario
from compare.check.playing import World
from compare.results import Row
from compare.system.parallel import in_slots

KEY = ("profile", "wire", "pattern", "scenario", "fault", "at")


@dataclass(frozen=True)
class SweptCell:
    conversation: str
    fault: str | None
    """None, like `at`, in the run without a fault."""
    at: str | None
    cell: Cell

    def record(self, *, with_evidence: bool) -> Row:
        row = self.cell.record()
        where = {"scenario": self.conversation, "fault": self.fault, "at": self.at}
        kept: Row = {} if with_evidence else {"evidence": []}
        return row | where | {"name": self.cell.scenario.name} | kept


async def sweep(
    columns: Sequence[Column],
    conversations: Sequence[str] = points.CONVERSATIONS,
    faults: Sequence[str] = points.FAULTS,
    on_conversation: Callable[[], None] = lambda: None,
) -> list[SweptCell]:
    async def sweep_conversation(name: str, play: Play) -> list[SweptCell]:
        plain = await play(points.unharmed(name))
        if plain.finding.verdict != "pass":
            return [SweptCell(name, None, None, plain)]
        laid = [(p, do) for p in points.points(plain.events) for do in p.faults if do in faults]

        async def lay(where: tuple[points.Point, str]) -> SweptCell:
            point, do = where
            return SweptCell(name, do, point.label, await play(points.harmed(name, point, do)))

        return await in_slots(laid, lay, lambda _: 0, len(laid))

    async def sweep_column(_: Column, play: Play) -> list[SweptCell]:
        found = []
        for name in conversations:
            found += await sweep_conversation(name, play)
            on_conversation()
        return found

    return await each_column(columns, World(), sweep_column)


def write_failures(swept: Sequence[SweptCell], folder: Path) -> dict[str, str]:
    """Write each point that some impl did not pass as a scenario. Return the files by name."""
    files = {}
    for cell in (one.cell for one in swept if one.cell.finding.verdict != "pass"):
        folder.mkdir(parents=True, exist_ok=True)
        write_scenario(file := folder / f"{cell.scenario.name}.yaml", cell.scenario)
        files[cell.scenario.name] = str(file)
    return files
