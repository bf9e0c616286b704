"""Benchmark rows as one table a metric group."""

from collections.abc import Sequence
from typing import Any

from rich import box
from rich.table import Table

from compare.core.evidence.phrases import estimate
from compare.core.results import Row
from compare.core.system.terminal import out, plain

_PER_TABLE = 3


def print_bench(saved: dict[str, Any]) -> None:
    rows = saved["results"]
    for part in dict.fromkeys(row["part"] for row in rows):
        metrics = list(dict.fromkeys(row["metric"] for row in rows if row["part"] == part))
        for start in range(0, len(metrics), _PER_TABLE):
            _print_table(rows, metrics[start : start + _PER_TABLE])
    for name, saves in {_name(row): row["durability"] for row in rows}.items():
        out.print(plain(f"{name} saves: {saves}", "dim"))
    for failure in saved["errors"]:
        out.print(plain(f"{_name(failure)}, {failure['part']}: {failure['error']}", "red"))
    note = "Median [95% interval] ×ratio to the floor. Overlapping intervals are a tie."
    out.print(plain(f"{note} Stand-in model, seed {saved['seed']}."))


def _print_table(rows: Sequence[Row], metrics: Sequence[str]) -> None:
    cells = {(_name(row), row["metric"]): row for row in rows if row["metric"] in metrics}
    units = {row["metric"]: row["unit"] for row in cells.values()}
    table = Table("impl", *(f"{m} ({units[m]})" for m in metrics), box=box.SIMPLE_HEAD)
    for name in dict.fromkeys(name for name, _ in cells):
        table.add_row(plain(name), *(plain(_cell(cells.get((name, m)))) for m in metrics))
    out.print(table)


def _name(row: Row) -> str:
    return f"{row['impl']} {row['profile']}"


def _cell(row: Row | None) -> str:
    if row is None:
        return "-"
    return estimate(row) + (f" ×{row['ratio_to_floor']:.2f}" if row["ratio_to_floor"] else "")
