"""Runs a check, a sweep or a random search with progress shown, and keeps the result."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from compare import results
from compare.check import points, sweep
from compare.check.cells import KEY, Column, applies, check_cells
from compare.check.expected import expected_of, read_expected, update_expected
from compare.check.files import select_scenarios
from compare.check.fuzz import fuzz
from compare.check.playing import World
from compare.check.replicas import ReplicaPlayer, replica_scenarios, store_of
from compare.check.scenario import Scenario
from compare.impls.folders import Impl
from compare.impls.variant import STANDIN, Variant
from compare.system import paths
from compare.system.terminal import progress, progress_bar
from shared.errors import InputError

Columns = Sequence[tuple[Impl, Variant]]


def check(
    columns: Columns,
    choices: Sequence[str] | None,
    datos: Path | None,
    *,
    accept: bool,
    any_wire: bool = False,
) -> results.Document:
    """With `accept`, the verdicts become the expected ones.

    With `any_wire`, a scenario that cannot happen on a column's wire runs on one where it can.
    """
    scenarios, world = select_scenarios(choices), World(datos or paths.DATOS)
    for impl in _impls(columns):
        read_expected(impl)
    for scenario in scenarios:
        world.check(scenario)
    wanted: dict[Column, list[Scenario]] = {}
    for (impl, variant), scenario in product(columns, scenarios):
        others = [replace(variant, wire=wire) for wire in impl.wires if any_wire]
        if able := next((v for v in (variant, *others) if applies(scenario, impl, v)), None):
            wanted.setdefault((impl, able), []).append(scenario)
    if not wanted:
        raise InputError(
            "no chosen scenario applies; choose another wire, or an impl with that option"
        )
    for impl in _impls(columns):
        run = {s.name for (one, _), chosen in wanted.items() if one is impl for s in chosen}
        if left := [s.name for s in scenarios if s.name not in run]:
            progress(f"{impl.name}: not run, for want of the wire or option: {', '.join(left)}")
    with progress_bar("Scenarios", sum(map(len, wanted.values()))) as advance:
        jobs = [(*column, chosen) for column, chosen in wanted.items()]
        cells = asyncio.run(check_cells(jobs, world, lambda _: advance()))
    impls, names = _impls(columns), [scenario.name for scenario in scenarios]
    profiles = [variant.profile for _, variant in columns]
    cells.sort(
        key=lambda c: (
            impls.index(c.impl),
            profiles.index(c.variant.profile),
            names.index(c.scenario.name),
        )
    )
    if accept:
        update_expected(cells)
    rows = [cell.record() | {"expected": expected_of(cell)} for cell in cells]
    return _kept("check", columns, rows, KEY)


def check_replicas(columns: Columns, choices: Sequence[str] | None) -> results.Document:
    scenarios, world = replica_scenarios(choices), World()
    for scenario in scenarios:
        world.check(scenario)
    jobs = [(*column, [s for s in scenarios if applies(s, *column)]) for column in columns]
    if not (count := sum(len(chosen) for *_, chosen in jobs)):
        raise InputError(
            "no chosen scenario applies; choose another wire, or an impl with that option"
        )
    with progress_bar("Scenarios", count) as advance:
        cells = asyncio.run(check_cells(jobs, world, lambda _: advance(), ReplicaPlayer))
    rows = []
    for cell in cells:
        expected = "not_applicable" if cell.finding.verdict == "not_applicable" else "pass"
        rows.append(cell.record() | {"store": store_of(cell.variant), "expected": expected})
    return _kept("replicas", columns, rows, KEY)


def sweep_points(
    columns: Columns,
    conversations: Sequence[str] | None,
    faults: Sequence[str] | None,
    folder: Path | None,
    *,
    all_evidence: bool,
) -> results.Document:
    """Failing points are written to `folder`, if there is one. A pass keeps no evidence unasked."""
    chosen = _among(conversations, points.CONVERSATIONS, "--scenario")
    kinds = _among(faults, points.FAULTS, "--fault")
    with progress_bar("Conversations swept", len(columns) * len(chosen)) as advance:
        swept = asyncio.run(sweep.sweep(columns, chosen, kinds, advance))
    files = sweep.write_failures(swept, folder) if folder else {}
    rows = []
    for one in swept:
        verdict = one.cell.finding.verdict
        row = one.record(with_evidence=all_evidence or verdict != "pass")
        row["expected"] = verdict if verdict == "not_applicable" else "pass"
        rows.append(row | ({"file": files[row["name"]]} if files and verdict != "pass" else {}))
    return _kept("sweep", columns, rows, sweep.KEY)


def search(columns: Columns, count: int, seed: int, folder: Path) -> results.Document:
    impls = _impls(columns)
    if count < len(impls):
        raise InputError(
            f"--fuzz {count} leaves an impl with no schedule; use {len(impls)} or more"
        )
    with progress_bar("Schedules", count * len(columns) // len(impls)) as advance:
        rows = asyncio.run(fuzz(columns, count, seed, folder, advance))
    rows = [row | {"expected": "pass"} for row in rows]
    return _kept("fuzz", columns, rows, KEY)


def _impls(columns: Columns) -> list[Impl]:
    return list(dict.fromkeys(impl for impl, _ in columns))


def _among(given: Sequence[str] | None, known: Sequence[str], flag: str) -> list[str]:
    chosen = list(dict.fromkeys(name.lower() for name in given or known))
    if unknown := [name for name in chosen if name not in known]:
        raise InputError(f"the sweep has no {unknown[0]!r}; give {flag} one of {', '.join(known)}")
    return chosen


def _kept(
    kind: str, columns: Columns, rows: list[results.Row], key: Sequence[str]
) -> results.Document:
    saved = results.document(kind, _impls(columns), model=STANDIN, results=rows)
    if engine := columns[0][1].durable:
        saved[results.DURABLE] = engine
    results.remember(saved, key)
    return saved
