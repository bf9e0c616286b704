"""The matrix: every scenario on every impl and profile."""

import asyncio
import contextlib
import json
import sys
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar, cast

from compare.core import results
from compare.core.evidence import tally
from compare.core.evidence.breaches import Breach
from compare.core.evidence.events import Event
from compare.core.evidence.verdicts import Finding, Verdict, found, verdict_of
from compare.core.processes.parallel import cores, in_slots
from compare.core.processes.watchdog import Stalled
from compare.core.system import paths
from compare.lab.check.judge import findings
from compare.lab.check.playing import Player, World, variant_for
from compare.lab.check.repeats import causes
from compare.lab.check.rows import FindingRow, MatrixRun
from compare.lab.check.scenario import Scenario
from compare.lab.hosting.host import Host
from compare.lab.hosting.parents import WarmParents
from compare.lab.hosting.temporal import temporal_server
from compare.lab.hosting.workers import WorkerError
from compare.lab.impls.expected import expected_verdict
from compare.lab.impls.folders import Impl, weight
from compare.lab.impls.variant import Column, Variant

_MOST_FINDINGS = 20
_CELLS_A_CORE = 2
"""Many scenarios mostly wait: for a timeout, a pause before a retry, or a cancelled turn."""
Play = Callable[[Scenario], Awaitable["Cell"]]
T = TypeVar("T")


@dataclass(frozen=True)
class Cell:
    impl: Impl
    variant: Variant
    scenario: Scenario
    finding: Finding
    events: list[Event] = field(default_factory=list)
    findings: Sequence[Finding] = ()
    """Every breach and note, of which `finding` is the verdict."""

    @property
    def expected(self) -> Verdict:
        """A scenario that does not apply is no surprise, unless it was known to fail."""
        expected = expected_verdict(self.impl, self.variant, self.scenario.name)
        is_moot = (self.finding.verdict, expected) == ("not_applicable", "pass")
        return "not_applicable" if is_moot else expected

    def record(self, expected: Verdict = "pass") -> MatrixRun:
        run: MatrixRun = {
            "impl": self.impl.name,
            "profile": self.variant.profile,
            "wire": self.variant.wire,
            "pattern": self.variant.pattern,
            "durable": self.variant.durable,
            "scenario": self.scenario.name,
            "group": self.scenario.group,
            "verdict": self.finding.verdict,
            "reason": self.finding.reason,
            "code": self.finding.code,
            "source": self.scenario.source,
            "repeats": sum((by_cause := causes(self.events)).values()),
            "repeat_causes": by_cause,
            "findings": [self._row(finding) for finding in self.findings[:_MOST_FINDINGS]],
            **tally.totals(self.events),  # type: ignore[typeddict-item]  # It adds no other key.
            "title": self.scenario.title,
            "why": self.scenario.why,
            "links": list(self.scenario.links),
            "expected": expected,
            "evidence": results.dump_events(self.events),
        }
        return _portable(run)

    def _row(self, finding: Finding) -> FindingRow:
        place = next((i for i, event in enumerate(self.events) if event is finding.event), None)
        row = FindingRow(code=finding.code, verdict=finding.verdict, event=place)
        return cast(FindingRow, {**row, **finding.facts})


def _portable(row: MatrixRun) -> MatrixRun:
    """A traceback names this machine's folders, and saved evidence is made to be shared."""
    text = json.dumps(row)
    for folder, name in (
        (paths.cache_dir(), "<cache>"),
        (paths.SHARED, "<compare>/shared"),
        (paths.IMPLS.resolve(), "<compare>/impls"),
        (Path(sys.base_prefix, "lib"), "<python>"),
    ):
        text = text.replace(json.dumps(str(folder))[1:-1], name)
    return cast(MatrixRun, json.loads(text))


def applies(scenario: Scenario, impl: Impl, variant: Variant) -> bool:
    """Not on a wire that cannot carry the fault, nor for an option that the impl never built."""
    return variant.wire in scenario.wires and not variant_for(scenario, variant).lacks(impl)


async def check_cell(player: Player, scenario: Scenario) -> Cell:
    impl = player.impl
    try:
        events = await player.play(scenario)
    except (WorkerError, Stalled) as error:
        return Cell(
            impl,
            player.variant,
            scenario,
            found("error", Breach("did_not_start", error=str(error))),
        )
    finding = verdict_of(everything := findings(scenario, events))
    # The scenario still ran and failed: an impl can explain a failure, never declare a pass.
    limits = impl.about.get("unsupported", {})
    why = limits.get(f"{scenario.name}/{player.variant.wire}") or limits.get(scenario.name)
    if finding.verdict == "fail" and why:
        finding = replace(finding, verdict="unsupported", reason=f"{finding.reason} {why}")
    return Cell(impl, player.variant, scenario, finding, events, everything)


async def check_matrix(
    columns: Sequence[Column],
    scenarios: Sequence[Scenario],
    world: World,
    on_cell: Callable[[Cell], None] = lambda _: None,
) -> list[Cell]:
    return await check_cells([(*column, scenarios) for column in columns], world, on_cell)


async def check_cells(
    wanted: Sequence[tuple[Impl, Variant, Sequence[Scenario]]],
    world: World,
    on_cell: Callable[[Cell], None] = lambda _: None,
    playing: type[Player] = Player,
) -> list[Cell]:
    """Like `check_matrix`, with each column's own scenarios."""
    chosen = {(impl, variant): scenarios for impl, variant, scenarios in wanted}

    async def check_column(column: Column, play: Play) -> list[Cell]:
        async def check(scenario: Scenario) -> Cell:
            on_cell(cell := await play(scenario))
            return cell

        scenarios = [scenario for scenario in chosen[column] if applies(scenario, *column)]
        return await in_slots(scenarios, check, lambda s: len(s.batches()), len(scenarios))

    return await each_column(list(chosen), world, check_column, playing)


async def each_column(
    columns: Sequence[Column],
    world: World,
    work: Callable[[Column, Play], Awaitable[list[T]]],
    playing: type[Player] = Player,
) -> list[T]:
    """`work` may ask for all its cells at once: they wait here for their turn on the cores."""
    # Agents that start together on one database would race to create its tables.
    share_a_database = any(variant.checkpoints_url for _, variant in columns)
    free = asyncio.Semaphore(1 if share_a_database else _CELLS_A_CORE * cores())
    unfinished = Counter(impl for impl, _ in columns)

    async def run_column(column: Column) -> list[T]:
        async def play(scenario: Scenario) -> Cell:
            async with free:
                return await check_cell(player, scenario)

        impl, variant = column
        if needs_server(variant):
            variant = replace(variant, temporal_address=address)
        async with playing(host, world, impl, variant, parents) as player:
            done = await work(column, play)
        unfinished[column[0]] -= 1
        if not unfinished[column[0]]:
            await parents.release(column[0])
        return done

    def needs_server(variant: Variant) -> bool:
        return variant.durable == "temporal" and not variant.temporal_address

    # A server takes seconds to start, so all cells share one.
    is_needed = any(needs_server(variant) for _, variant in columns)
    server = temporal_server() if is_needed else contextlib.nullcontext("")
    async with server as address, Host() as host, WarmParents() as parents:
        done = await in_slots(columns, run_column, lambda c: weight(c[0]), cores() + 1)
    return [cell for column in done for cell in column]
