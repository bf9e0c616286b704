"""The first table that a reader meets: who charges twice, and what mending it takes."""

from collections.abc import Sequence

from compare.core.evidence.phrases import wires
from compare.core.table import MISSING, Table
from compare.lab.bench.rows import BenchRow
from compare.lab.check.rows import CHARGING_GROUPS, MatrixRun, charged_twice, paid_again
from compare.lab.impls.pasting import lines_for
from compare.lab.report import addresses
from compare.lab.report.sources import PROFILES, Entry, Sources
from compare.lab.report.weight import guard_note

_LINES = "Lines to harden: paying once + odd servers + the rest"
_SERVER_GROUPS = ("servers", "provider")
_HEADERS = (
    "Impl",
    "Charged twice, stock",
    "Charged twice, with its own call limit",
    "Charged twice, hardened",
    "Passed, stock",
    "Passed, hardened",
    _LINES,
    "LLM calls, stock → hardened",
    "Overhead, ms a call",
)


def scoreboard(sources: Sources) -> Table:
    entries = sorted(sources.entries, key=lambda entry: entry.about["own_loop"])
    timings = [sources.metric(entry.name, "hardened", "call_overhead_ms") for entry in entries]
    rows = []
    for entry, timing in zip(entries, timings, strict=True):
        scored = [sources.scored(entry, profile) for profile in PROFILES]
        references = (entry.column(p, sources.scoring_wire).get("reference") for p in PROFILES)
        rows.append(
            (
                _name(entry),
                *map(double_charges, (scored[0], sources.limited(entry), scored[1])),
                *map(_passes, scored),
                _lines(entry),
                "\u00a0→\u00a0".join(
                    str(cell["llm_calls"]) if cell else MISSING for cell in references
                ),
                f"{timing['median']:.0f}" if timing else MISSING,
            )
        )
    sentences = (
        f"With the stand-in model, on the {sources.scoring_wire} wire.",
        _timed(sources, [timing for timing in timings if timing]),
        "A call limit is the framework's own setting for how often one tool may run. "
        "The rest of the lines are other fixes, imports and the code that registers a fix.",
        guard_note(),
        any(MISSING in row for row in rows) and f"{MISSING} Not measured, or no such setting.",
    )
    links = {
        (place, _HEADERS.index(_LINES)): addresses.of_hardening(entry.name)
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


def _lines(entry: Entry) -> str:
    """A fix goes by what its scenarios show on stock. A line that serves both counts as paying."""
    if not entry.impl or not (total := entry.lines("hardening")):
        return MISSING
    stock = [cell for cell in entry.cells if cell["profile"] == "stock"]
    paying = lines_for(entry.impl, {c["scenario"] for c in stock if paid_again(c)})
    servers = lines_for(entry.impl, {c["scenario"] for c in stock if c["group"] in _SERVER_GROUPS})
    counts = len(paying), len(servers - paying), total - len(paying | servers)
    return "\u00a0+\u00a0".join(map(str, counts))


def double_charges(cells: Sequence[MatrixRun]) -> str:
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
