"""Samples as result rows: median, interval, ratio to the floor and ties."""

import math
import random
import re
from collections.abc import Sequence
from statistics import median

from compare.lab.bench.rows import BenchRow, overlap
from compare.lab.bench.subjects import BenchSubject

Groups = Sequence[Sequence[float]]
"""Samples, grouped by the process that they came from."""
_RESAMPLES = 2000
_MEMORY_NOISE_MB = 2
"""The allocator takes memory from the system a megabyte at a time."""
_STATE_NOISE = 0.01
"""Saved ids and timestamps vary in length."""
_UNITS = {
    r"_ms": "ms",
    r"_mb": "MB",
    r"_kb": "kB",
    r"_share": "%",
    r"_ratio": "ratio",
    r"_bytes": "bytes",
    r"_tokens": "tokens",
    r"_lines": "lines",
    r"_usd": "USD per 1,000",
    r"^throughput": "turns/s",
    r"_capacity": "requests/s",
}


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[min(len(values) - 1, int(share * len(values)))]


def interval(groups: Groups) -> tuple[float, float]:
    """A 95% interval for the median, by resampling processes and then samples within each.

    Samples of one process share its memory layout and hash seed, so they are not independent.
    """
    chance = random.Random(0)
    medians = [
        median(
            value
            for group in chance.choices(groups, k=len(groups))
            for value in chance.choices(group, k=len(group))
        )
        for _ in range(_RESAMPLES)
    ]
    return percentile(medians, 0.025), percentile(medians, 0.975)


def summarise(subjects: Sequence[BenchSubject], part: str) -> list[BenchRow]:
    """The first subject is the floor. Its samples, like all, are used up."""
    rows = [_row(s, metric, part) for s in subjects for metric in s.samples]
    # With no other subject there is nothing to be a baseline for.
    floor_rows = rows[: len(subjects[0].samples)] if len(rows) > len(subjects[0].samples) else []
    floor = {row["metric"]: row["median"] for row in floor_rows}
    for row in rows:
        base = floor.get(row["metric"])
        row["ratio_to_floor"] = round(row["median"] / base, 3) if base else None
        row["over_floor"] = None if base is None else round(row["median"] - base, 3)
        row["tied_with"] = [
            f"{other['impl']}/{other['profile']}"
            for other in rows
            if other is not row and other["metric"] == row["metric"] and _is_tie(row, other)
        ]
    for subject in subjects:
        subject.samples.clear()
    return rows


def _is_tie(row: BenchRow, other: BenchRow) -> bool:
    if (row["unit"], row["n"]) == ("ms", 1):
        return True  # One timing has no interval, so it parts from nothing.
    if overlap(other["ci95"], row["ci95"]):
        return True
    if row["metric"].startswith("state_"):
        return math.isclose(row["median"], other["median"], rel_tol=_STATE_NOISE)
    is_close = abs(row["median"] - other["median"]) < _MEMORY_NOISE_MB
    return row["metric"].startswith("rss_") and is_close


def _row(subject: BenchSubject, metric: str, part: str) -> BenchRow:
    groups = list(subject.samples[metric].values())
    values = [value for group in groups for value in group]
    profile, saves = subject.variant.profile, subject.impl.about.get("durability", {})
    return {
        "impl": subject.impl.name,
        "profile": profile,
        "wire": subject.variant.wire,
        "metric": metric,
        "unit": next((unit for sign, unit in _UNITS.items() if re.search(sign, metric)), "count"),
        "median": round(median(values), 3),
        "ci95": [
            round(end, 3) for end in (interval(groups) if len(set(values)) > 1 else values[:1] * 2)
        ],
        "p95": round(percentile(values, 0.95), 3),
        "n": len(values),
        "part": part,
        "durability": saves.get(profile, "not stated") if isinstance(saves, dict) else saves,
        "ratio_to_floor": None,
        "over_floor": None,
        "tied_with": [],
    }
