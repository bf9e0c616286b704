"""Benchmark rows as a table, with a mark on the timings that cannot be told apart."""

import math
from collections.abc import Mapping, Sequence
from string import ascii_letters

from compare.core.evidence.phrases import figure
from compare.core.table import MISSING, Table
from compare.lab.bench.rows import BenchRow

LEGEND = (
    "Median [95% interval]. "
    "≈ marks a tie: timings in one column that share a letter cannot be told apart."
)
_TIMED = ("ms", "turns/s", "%")
_MOST_LETTERS = 3


def metrics_table(
    rows: Sequence[BenchRow],
    labels: Mapping[tuple[str, str], str],
    headers: Mapping[str, str],
    *,
    with_ratios: bool = False,
) -> Table:
    """A line for each labelled impl and profile, and a column for each metric with a header.

    What was not measured at all is left out.
    """
    found = {(row["impl"], row["profile"], row["metric"]): row for row in rows}
    metrics = [m for m in headers if any((*who, m) in found for who in labels)]
    shown = [who for who in labels if any((*who, m) in found for m in metrics)]
    columns = [
        column([found.get((*who, m)) for who in shown], with_ratios=with_ratios) for m in metrics
    ]
    lines = list(zip((labels[who] for who in shown), *columns, strict=True))
    return Table("Benchmark", ("Impl", *(headers[m] for m in metrics)), lines, LEGEND)


def column(rows: Sequence[BenchRow | None], *, with_ratios: bool = False) -> list[str]:
    def cell(row: BenchRow, tie: str) -> str:
        low, high = map(figure, row["ci95"])
        interval = f" [{low},\u00a0{high}]" if low != high else ""
        ratio = f" ×{row['ratio_to_floor']:.2f}" if with_ratios and row["ratio_to_floor"] else ""
        return figure(row["median"]) + interval + tie + ratio

    marked = zip(rows, tie_marks(rows), strict=True)
    return [cell(row, tie) if row else MISSING for row, tie in marked]


def tie_marks(rows: Sequence[BenchRow | None]) -> list[str]:
    """A suffix for each row, such as ` ≈ab`. Two share a letter if their intervals overlap."""
    spans = {i: _span(row) for i, row in enumerate(rows) if row and row["unit"] in _TIMED}
    # Intervals that all overlap each other have a point in common: the lowest upper end.
    groups = [
        frozenset(i for i, (low, high) in spans.items() if low <= end <= high)
        for end in sorted({high for _, high in spans.values()})
    ]
    tied = [g for g in dict.fromkeys(groups) if len(g) > 1 and not any(g < more for more in groups)]
    letters = (
        "".join(ascii_letters[n % len(ascii_letters)] for n, group in enumerate(tied) if i in group)
        for i in range(len(rows))
    )
    return [f"\u00a0≈{_short(own)}" if own else "" for own in letters]


def are_tied(first: BenchRow, second: BenchRow) -> bool:
    return all(tie_marks([first, second]))


def _span(row: BenchRow) -> tuple[float, float]:
    """One timing has no interval, so it parts from nothing."""
    return (-math.inf, math.inf) if row["n"] == 1 else (row["ci95"][0], row["ci95"][1])


def _short(letters: str) -> str:
    """An interval's letters have no gap, so many can be given as a range."""
    return letters if len(letters) <= _MOST_LETTERS else f"{letters[0]}–{letters[-1]}"
