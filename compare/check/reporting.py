"""Runs a check or a random search with progress shown, and keeps the result as the latest."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from compare import results
from compare.check.cells import KEY, applies, check_matrix
from compare.check.expected import expected_verdict, read_expected, update_expected
from compare.check.files import select_scenarios
from compare.check.fuzz import fuzz
from compare.check.playing import World
from compare.impls.folders import Impl
from compare.impls.variant import STANDIN, Variant
from compare.system import paths
from compare.system.terminal import progress, progress_bar
from shared.errors import InputError

Columns = Sequence[tuple[Impl, Variant]]


def check(
    columns: Columns, choices: Sequence[str] | None, datos: Path | None, *, accept: bool
) -> results.Document:
    """With `accept`, the verdicts become the expected ones."""
    scenarios, world = select_scenarios(choices), World(datos or paths.DATOS)
    for impl in _impls(columns):
        read_expected(impl)
    for scenario in scenarios:
        world.check(scenario)
    wanted = [(s, i) for s in scenarios for i, variant in columns if applies(s, i, variant)]
    if not wanted:
        raise InputError(
            "no chosen scenario applies; choose another wire, or an impl with that option"
        )
    for impl in _impls(columns):
        if left := [s.name for s in scenarios if (s, impl) not in wanted]:
            progress(f"{impl.name}: not run, for want of the wire or option: {', '.join(left)}")
    with progress_bar("Scenarios", len(wanted)) as advance:
        cells = asyncio.run(check_matrix(columns, scenarios, world, lambda _: advance()))
    if accept:
        update_expected(cells)
    rows = [
        cell.record() | {"expected": expected_verdict(cell.impl, cell.variant, cell.scenario.name)}
        for cell in cells
    ]
    saved = results.document("check", _impls(columns), model=STANDIN, results=rows)
    results.remember(saved, KEY)
    return saved


def search(columns: Columns, count: int, seed: int, folder: Path) -> results.Document:
    impls = _impls(columns)
    if count < len(impls):
        raise InputError(
            f"--fuzz {count} leaves an impl with no schedule; use {len(impls)} or more"
        )
    with progress_bar("Schedules", count * len(columns) // len(impls)) as advance:
        rows = asyncio.run(fuzz(columns, count, seed, folder, advance))
    rows = [row | {"expected": "pass"} for row in rows]
    saved = results.document("fuzz", impls, model=STANDIN, results=rows)
    results.remember(saved, KEY)
    return saved


def _impls(columns: Columns) -> list[Impl]:
    return list(dict.fromkeys(impl for impl, _ in columns))
