"""The first table that a reader meets: who charges twice, and what mending it takes."""

from collections.abc import Sequence

from compare.core.evidence.phrases import wires
from compare.core.table import MISSING, Table
from compare.lab.bench.rows import BenchRow
from compare.lab.check.rows import CHARGING_GROUPS, MatrixRun, charged_twice
from compare.lab.report import addresses
from compare.lab.report.sources import PROFILES, Entry, Sources
from compare.lab.report.weight import guard_note

_HEADERS = (
    "Impl",
    "Charged twice, stock",
    "Charged twice, hardened",
    "Passed, stock",
    "Passed, hardened",
    "Lines to harden",
    "LLM calls",
    "Overhead, ms a call",
)


def scoreboard(sources: Sources) -> Table:
    entries = sorted(sources.entries, key=lambda entry: entry.about["own_loop"])
    timings = [sources.metric(entry.name, "hardened", "call_overhead_ms") for entry in entries]
    rows = []
    for entry, timing in zip(entries, timings, strict=True):
        scored = [sources.scored(entry, profile) for profile in PROFILES]
        reference = entry.column("hardened", sources.scoring_wire).get("reference")
        rows.append(
            (
                _name(entry),
                *map(_double_charges, scored),
                *map(_passes, scored),
                str(entry.lines("hardening") or MISSING),
                str(reference["llm_calls"]) if reference else MISSING,
                f"{timing['median']:.0f}" if timing else MISSING,
            )
        )
    sentences = (
        f"With the stand-in model, on the {sources.scoring_wire} wire.",
        _timed(sources, [timing for timing in timings if timing]),
        guard_note(),
        any(MISSING in row for row in rows) and f"{MISSING} Not measured.",
    )
    links = {
        (place, _HEADERS.index("Lines to harden")): addresses.of_hardening(entry.name)
        for place, entry in enumerate(entries)
        if entry.lines("hardening")
    }
    return Table("Scoreboard", _HEADERS, rows, " ".join(s for s in sentences if s), links)


def _timed(sources: Sources, timings: Sequence[BenchRow]) -> str:
    if not timings:
        return ""
    day = min(row["saved"][:10] for row in timings)
    return (
        f"Overhead is hardened's, timed on {wires(timings)} on {day}"
        f"{', before the matrix' * (day < sources.checked)}."
    )


def _name(entry: Entry) -> str:
    return f"{entry.name} (our own loop)" if entry.about["own_loop"] else entry.name


def _double_charges(cells: Sequence[MatrixRun]) -> str:
    """A run that broke before it could pay again is no safer, so it is told beside the count."""
    if not (charging := [cell for cell in cells if cell["group"] in CHARGING_GROUPS]):
        return MISSING
    twice = sum(map(charged_twice, charging))
    broke = sum(cell["verdict"] != "pass" and not charged_twice(cell) for cell in charging)
    return _share(twice, charging) + f", and {broke} failed otherwise" * bool(broke)


def _passes(cells: Sequence[MatrixRun]) -> str:
    return _share(sum(cell["verdict"] == "pass" for cell in cells), cells) if cells else MISSING


def _share(count: int, cells: Sequence[MatrixRun]) -> str:
    return f"{count}\u00a0of\u00a0{len(cells)}"
