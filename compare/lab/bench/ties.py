"""Marks the timings of one column that cannot be told apart."""

import math
from collections.abc import Sequence
from string import ascii_letters

from compare.core.results import Row

NOTE = "≈ marks a tie: timings in one column that share a letter cannot be told apart."
_TIMED = ("ms", "turns/s", "%")
_MOST_LETTERS = 3


def marks(rows: Sequence[Row | None]) -> list[str]:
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


def are_tied(first: Row, second: Row) -> bool:
    return all(marks([first, second]))


def _span(row: Row) -> tuple[float, float]:
    """One timing has no interval, so it parts from nothing."""
    return (-math.inf, math.inf) if row["n"] == 1 else (row["ci95"][0], row["ci95"][1])


def _short(letters: str) -> str:
    """An interval's letters have no gap, so many can be given as a range."""
    return letters if len(letters) <= _MOST_LETTERS else f"{letters[0]}–{letters[-1]}"
