"""Runs a check, a sweep or a random search with progress shown, and keeps the result."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TypeVar

from compare.core import results
from compare.core.results import Document, Kind
from compare.core.sweep import is_interrupted
from compare.core.system import paths
from compare.core.system.terminal import progress, progress_bar
from compare.lab.check import points, sweep
from compare.lab.check.cells import Cell, applies, check_cells
from compare.lab.check.files import select_scenarios
from compare.lab.check.fuzz import fuzz
from compare.lab.check.playing import Player, World
from compare.lab.check.replicas import ReplicaPlayer, replica_scenarios, store_of
from compare.lab.check.rows import CHECK, FUZZ, KEY, REPLICAS, SWEEP, SWEEP_KEY, FuzzRun, MatrixRun
from compare.lab.check.scenario import Scenario
from compare.lab.impls.expected import read_expected, update_expected
from compare.lab.impls.folders import Impl
from compare.lab.impls.variant import STANDIN, Column, Variant
from compare.shared.errors import InputError
from compare.shared.spec import Payments

R = TypeVar("R")
Columns = Sequence[tuple[Impl, Variant]]


def check(
    columns: Columns,
    choices: Sequence[str] | None,
    datos: Path | None,
    *,
    accept: bool,
    any_wire: bool = False,
    payments: Payments = "idempotent",
    kind: Kind[Document[MatrixRun]] = CHECK,
) -> Document[MatrixRun]:
    """With `accept`, the verdicts become the expected ones.

    With `any_wire`, a scenario that cannot happen on a column's wire runs on one where it can.
    """
    scenarios = [scenario.paying_by(payments) for scenario in select_scenarios(choices)]
    world = World(datos or paths.DATOS)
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
    cells, was_interrupted = _played([(*column, one) for column, one in wanted.items()], world)
    names = [scenario.name for scenario in scenarios]
    cells.sort(key=lambda cell: (_place(cell, columns), names.index(cell.scenario.name)))
    for impl in _impls(columns) if accept else ():
        own = (cell for cell in cells if cell.impl is impl)
        update_expected(impl, ((c.variant, c.scenario.name, c.finding.verdict) for c in own))
    runs = [cell.record(cell.expected) for cell in cells]
    return _kept(kind, columns, runs, KEY, was_interrupted, payments)


def check_replicas(
    columns: Columns, choices: Sequence[str] | None, payments: Payments = "idempotent"
) -> Document[MatrixRun]:
    scenarios, world = [one.paying_by(payments) for one in replica_scenarios(choices)], World()
    for scenario in scenarios:
        world.check(scenario)
    jobs = [(*column, [s for s in scenarios if applies(s, *column)]) for column in columns]
    if not any(chosen for *_, chosen in jobs):
        raise InputError(
            "no chosen scenario applies; choose another wire, or an impl with that option"
        )
    cells, was_interrupted = _played(jobs, world, ReplicaPlayer)
    runs = []
    for cell in sorted(cells, key=lambda c: (_place(c, columns), scenarios.index(c.scenario))):
        run = cell.record("not_applicable" if cell.finding.verdict == "not_applicable" else "pass")
        run["store"] = store_of(cell.variant)
        runs.append(run)
    return _kept(REPLICAS, columns, runs, KEY, was_interrupted, payments)


def sweep_points(
    columns: Columns,
    conversations: Sequence[str] | None,
    faults: Sequence[str] | None,
    folder: Path | None,
    *,
    all_evidence: bool,
    payments: Payments = "idempotent",
) -> Document[MatrixRun]:
    """Failing points are written to `folder`, if there is one. A pass keeps no evidence unasked."""
    chosen = among(conversations, points.CONVERSATIONS, "--scenario")
    swept: list[sweep.SweptCell] = []
    with progress_bar("Conversations swept", len(columns) * len(chosen)) as advance:
        was_interrupted = is_interrupted(
            sweep.sweep(columns, chosen, faults, swept.append, advance, payments)
        )
    swept.sort(
        key=lambda one: (_place(one.cell, columns), chosen.index(one.conversation), one.order)
    )
    files = sweep.write_failures(swept, folder) if folder else {}
    runs = []
    for one in swept:
        has_passed = one.cell.finding.verdict == "pass"
        runs.append(run := one.record(with_evidence=all_evidence or not has_passed))
        if files and not has_passed:
            run["file"] = files[run["name"]]
    return _kept(SWEEP, columns, runs, SWEEP_KEY, was_interrupted, payments)


def search(
    columns: Columns, count: int, seed: int, folder: Path, payments: Payments = "idempotent"
) -> Document[FuzzRun]:
    impls = _impls(columns)
    if count < len(impls):
        raise InputError(
            f"--fuzz {count} leaves an impl with no schedule; use {len(impls)} or more"
        )
    found: list[FuzzRun] = []
    with progress_bar("Schedules", count * len(columns) // len(impls)) as advance:
        was_interrupted = is_interrupted(
            fuzz(columns, count, seed, folder, advance, found.append, payments)
        )
    order: list[tuple[str, str]] = [(impl.name, variant.profile) for impl, variant in columns]
    found.sort(key=lambda row: order.index((row["impl"], row["profile"])))
    return _kept(FUZZ, columns, found, KEY, was_interrupted, payments)


def _played(
    jobs: Sequence[tuple[Impl, Variant, Sequence[Scenario]]],
    world: World,
    playing: type[Player] = Player,
) -> tuple[list[Cell], bool]:
    """The cells in the order in which they ended, and whether Ctrl-C cut them short."""
    cells: list[Cell] = []
    with progress_bar("Scenarios", sum(len(chosen) for *_, chosen in jobs)) as advance:

        def keep(cell: Cell) -> None:
            cells.append(cell)
            advance()

        return cells, is_interrupted(check_cells(jobs, world, keep, playing))


def _place(cell: Cell, columns: Columns) -> int:
    order = [(impl, variant.profile) for impl, variant in columns]
    return order.index((cell.impl, cell.variant.profile))


def _impls(columns: Columns) -> list[Impl]:
    return list(dict.fromkeys(impl for impl, _ in columns))


def among(given: Sequence[str] | None, known: Sequence[str], flag: str) -> list[str]:
    chosen = list(dict.fromkeys(name.lower() for name in given or known))
    if unknown := [name for name in chosen if name not in known]:
        raise InputError(f"{flag} has no {unknown[0]!r}; use one of {', '.join(known)}")
    return chosen


def _kept(
    kind: Kind[Document[R]],
    columns: Columns,
    rows: list[R],
    key: Sequence[str],
    was_interrupted: bool,
    payments: Payments,
) -> Document[R]:
    if was_interrupted and not rows:
        raise KeyboardInterrupt
    saved: Document[R] = {
        **results.header(kind, _impls(columns)),  # type: ignore[typeddict-item]  # No other key.
        "model": STANDIN,
        "results": rows,
    }
    if engine := columns[0][1].durable:
        saved["durable"] = engine
    if payments != "idempotent":
        saved["payments"] = payments
    results.remember(kind, saved, key)
    if was_interrupted:
        saved["interrupted"] = True
    return saved
