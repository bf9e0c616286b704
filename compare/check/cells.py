"""The matrix: every scenario on every impl and profile."""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from compare import results
from compare.check.judge import judge
from compare.check.playing import Player, World, variant_for
from compare.check.scenario import Scenario
from compare.evidence import tally
from compare.evidence.events import Event
from compare.evidence.verdicts import Finding
from compare.hosting.host import Host
from compare.hosting.watchdog import Stalled
from compare.hosting.workers import WorkerError
from compare.impls.folders import Impl, weight
from compare.impls.variant import Variant
from compare.system import paths
from compare.system.parallel import cores, in_slots

KEY = ("profile", "wire", "pattern", "scenario")
"""The fields that tell one impl's cells apart."""


@dataclass(frozen=True)
class Cell:
    impl: Impl
    variant: Variant
    scenario: Scenario
    finding: Finding
    events: list[Event] = field(default_factory=list)

    def describe(self) -> dict[str, Any]:
        return {
            "impl": self.impl.name,
            "profile": self.variant.profile,
            "wire": self.variant.wire,
            "pattern": self.variant.pattern,
            "scenario": self.scenario.name,
            "group": self.scenario.group,
            "verdict": self.finding.verdict,
            "reason": self.finding.reason,
            **tally.totals(self.events),
        }

    def record(self) -> dict[str, Any]:
        """As saved: with what the scenario is about, and the evidence."""
        about = self.scenario.model_dump(include={"title", "why", "links"})
        return _portable(self.describe() | about | {"evidence": results.dump_events(self.events)})


def _portable(row: dict[str, Any]) -> dict[str, Any]:
    """A traceback names this machine's folders, and saved evidence is made to be shared."""
    text = json.dumps(row)
    for folder, name in (
        (paths.cache_dir(), "<cache>"),
        (paths.SHARED, "<compare>/shared"),
        (paths.IMPLS.resolve(), "<compare>/impls"),
        (Path(sys.base_prefix, "lib"), "<python>"),
    ):
        text = text.replace(json.dumps(str(folder))[1:-1], name)
    return dict(json.loads(text))


def applies(scenario: Scenario, impl: Impl, variant: Variant) -> bool:
    """Not on a wire that cannot carry the fault, nor for an option that the impl never built."""
    return variant.wire in scenario.setup.wires and not variant_for(scenario, variant).lacks(impl)


async def check_cell(player: Player, scenario: Scenario) -> Cell:
    impl = player.impl
    try:
        events = await player.play(scenario)
    except (WorkerError, Stalled) as error:
        return Cell(impl, player.variant, scenario, Finding("error", f"It did not start: {error}"))
    finding = judge(scenario, events)
    # The scenario still ran and failed: an impl can explain a failure, never declare a pass.
    if finding.verdict == "fail" and (why := impl.about.get("unsupported", {}).get(scenario.name)):
        finding = Finding("unsupported", f"{finding.reason} {why}")
    return Cell(impl, player.variant, scenario, finding, events)


async def check_matrix(
    columns: Sequence[tuple[Impl, Variant]],
    scenarios: Sequence[Scenario],
    world: World,
    on_cell: Callable[[Cell], None] = lambda _: None,
) -> list[Cell]:
    async def check_column(column: tuple[Impl, Variant]) -> list[Cell]:
        cells = []
        async with Player(host, world, *column) as player:
            for scenario in scenarios:
                if applies(scenario, *column):
                    cells.append(await check_cell(player, scenario))
                    on_cell(cells[-1])
        return cells

    async with Host() as host:
        # One more than the cores, since some scenarios only wait.
        done = await in_slots(columns, check_column, lambda c: weight(c[0]), cores() + 1)
    return [cell for column in done for cell in column]
