"""Chooses the results that a report is made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from compare.core import results
from compare.core.evidence import packing
from compare.core.results import Document, H, Kind
from compare.core.system import paths
from compare.lab.bench.rows import BENCH, BenchRow
from compare.lab.check.files import bundled_files
from compare.lab.check.repeats import causes
from compare.lab.check.rows import CHARGING_GROUPS, CHECK, KEY, SWEEP_KEY, FuzzRun, MatrixRun
from compare.lab.extras.durability.rows import DurableRow
from compare.lab.extras.evaluation.rows import EvalRow
from compare.lab.extras.replay.rows import ReplayRow
from compare.lab.impls.expected import known_failures
from compare.lab.impls.folders import Impl
from compare.lab.impls.source import Fix, code_lines, fixes
from compare.lab.kinds import KINDS
from compare.shared.errors import InputError
from compare.testing.rows import SavedTest
from compare.testing.saved import saved_test

PROFILES = ("stock", "hardened")


@dataclass(frozen=True)
class Entry:
    """One impl, and its cells of the matrix."""

    about: results.Release
    measured: str
    """The day of each result that its cells come from, the shipped one first."""
    cells: list[MatrixRun]
    impl: Impl | None
    """None when its folder is not known, so that its source cannot be shown."""

    @property
    def name(self) -> str:
        return self.about["name"]

    @cached_property
    def wire(self) -> str:
        """The wire on which it is scored."""
        wires = [cell["wire"] for cell in self.cells]
        return max(sorted(set(wires)), key=wires.count, default="")

    @cached_property
    def fixes(self) -> list[Fix]:
        return fixes(self.impl.folder / "hardening.py") if self.impl else []

    def lines(self, layer: str) -> int:
        """Of code in that file as it is now, or 0 without one."""
        has_it = self.impl and self.impl.has(layer)
        return code_lines(self.impl.folder / f"{layer}.py") if self.impl and has_it else 0

    def column(self, profile: str, wire: str = "", pattern: str = "react") -> dict[str, MatrixRun]:
        """Cells by scenario, in the order of the matrix."""
        return dict(self._columns.get((profile, wire or self.wire, pattern), {}))

    @cached_property
    def unmended(self) -> set[str]:
        """The scenarios that it failed even hardened, or is known to, on some wire."""
        failed = {
            c["scenario"]
            for c in self.cells
            if c["verdict"] == "fail" and c["profile"] == "hardened"
        }
        return failed | (known_failures(self.impl) if self.impl else set())

    def judged(self, wire: str) -> set[str]:
        """The scenarios that apply to it, of those that it ran on the wire."""
        return self._judged.get(wire or self.wire, set())

    @cached_property
    def _judged(self) -> dict[str, set[str]]:
        judged: dict[str, set[str]] = {}
        for cell in self.cells:
            if cell["pattern"] == "react" and cell["verdict"] != "not_applicable":
                judged.setdefault(cell["wire"], set()).add(cell["scenario"])
        return judged

    @cached_property
    def _columns(self) -> dict[tuple[str, str, str], dict[str, MatrixRun]]:
        columns: dict[tuple[str, str, str], dict[str, MatrixRun]] = {}
        for cell in self.cells:
            key = cell["profile"], cell["wire"], cell["pattern"]
            columns.setdefault(key, {})[cell["scenario"]] = cell
        return columns


@dataclass(frozen=True)
class Sources:
    entries: list[Entry]
    documents: dict[str, Document[Any]]
    """The other kinds of result that there are: bench, fuzz, sweep and so on.

    Each of their rows says when it was `saved`.
    """
    test: SavedTest | None = None
    """The user's latest `compare test`."""

    def rows(self, kind: str) -> list[Any]:
        """For what treats every kind alike. The properties below give each kind its type."""
        names = {"floor", *(entry.name for entry in self.entries)}
        rows = self.documents[kind]["results"] if kind in self.documents else []
        return [row for row in rows if row["impl"] in names or kind == "lessons"]

    def document(self, kind: Kind[H]) -> H | None:
        return cast("H | None", self.documents.get(kind.name))

    def origin(self, kind: Kind[H]) -> str:
        """Whether a benchmark, a replay or an eval is `shipped` or `yours`."""
        return str(self.documents[kind.name].get("origin"))

    @cached_property
    def bench(self) -> list[BenchRow]:
        return self.rows("bench")

    @cached_property
    def replays(self) -> list[ReplayRow]:
        return self.rows("replay")

    @cached_property
    def evals(self) -> list[EvalRow]:
        return self.rows("eval")

    @cached_property
    def durable(self) -> list[DurableRow]:
        return self.rows("durable")

    @cached_property
    def swept(self) -> list[MatrixRun]:
        return self.rows("sweep")

    def limited(self, entry: Entry) -> list[MatrixRun]:
        """Its stock cells with the framework's own limit on a tool's calls, if it has one."""
        return [cell for cell in self.rows("call-limit") if cell["impl"] == entry.name]

    @cached_property
    def fuzzed(self) -> list[FuzzRun]:
        return self.rows("fuzz")

    @cached_property
    def checked(self) -> str:
        """The day of the matrix."""
        return max((entry.measured[:10] for entry in self.entries), default="")

    def metric(self, impl: str, profile: str, metric: str) -> BenchRow | None:
        return self._metrics.get((impl, profile, metric))

    @cached_property
    def _metrics(self) -> dict[tuple[str, str, str], BenchRow]:
        return {(row["impl"], row["profile"], row["metric"]): row for row in self.bench}

    @cached_property
    def wires(self) -> list[str]:
        """Those with results. The first is the one that scores: the most impls ran fully on it."""

        def merit(wire: str) -> tuple[int, int, int]:
            full = self.compared(wire)
            own = sum(not (entry.impl and entry.impl.is_bundled) for entry in full)
            return len(full), own, len(self.common(wire))

        found = sorted({cell["wire"] for entry in self.entries for cell in entry.cells})
        return sorted(found, key=merit, reverse=True)

    @property
    def scoring_wire(self) -> str:
        return next(iter(self.wires), "")

    def compared(self, wire: str) -> list[Entry]:
        """Those that ran at least half as many scenarios on the wire as any other did."""
        sizes = [len(entry.judged(wire)) for entry in self.entries]
        return [e for e, n in zip(self.entries, sizes, strict=True) if n and 2 * n >= max(sizes)]

    def common(self, wire: str) -> set[str]:
        """The scenarios that every compared impl ran. Passes are counted over these alone."""
        ran = [entry.judged(wire) for entry in self.compared(wire)]
        return set.intersection(*ran) if ran else set()

    def scored(self, entry: Entry, profile: str, wire: str = "") -> list[MatrixRun]:
        """Its cells of the common scenarios, or none if one is missing: that is not a pass."""
        wire = wire or self.scoring_wire
        column, common = entry.column(profile, wire), self.common(wire)
        return [column[name] for name in common] if common <= set(column) else []

    def scenarios(self) -> dict[str, MatrixRun]:
        """One cell for each scenario, which tells what it is about."""
        return {c["scenario"]: c for c in _ordered([c for e in self.entries for c in e.cells])}


def gather(impls: Sequence[Impl], *, shipped_only: bool, others: bool = False) -> Sources:
    """With `others`, impls of the user's that have results come too, though their source cannot."""
    own = None if shipped_only else paths.results_dir()
    known: dict[str, Impl | None] = {impl.name: impl for impl in impls}
    for file in sorted(own.glob("check/*.json.gz")) if own and others else []:
        known.setdefault(file.name.removesuffix(".json.gz"), None)
    documents = {}
    for kind in ("bench", "replay", "eval", "lessons"):
        for folder, origin in ((paths.SHIPPED_RESULTS, "shipped"), (own, "yours")):
            if folder and (found := results.latest(KINDS[kind], folder, each=_dated)):
                documents[kind] = found | {"origin": origin}
    # The sweep and the random search are judged impl by impl, so one run need not replace all.
    for kind in ("fuzz", "sweep", "durable", "call-limit"):
        if found := _by_impl(kind, known, own):
            documents[kind] = found
    entries = [_entry(name, impl, own) for name, impl in known.items()]
    return Sources(entries, documents, None if shipped_only else saved_test())


def _by_impl(kind: str, known: dict[str, Impl | None], own: Path | None) -> Document[Any] | None:
    bundled = [name for name, impl in known.items() if impl and impl.is_bundled]
    used = [
        _dated(saved)
        for folder, names in ((paths.SHIPPED_RESULTS, bundled), (own, list(known)))
        if folder
        for payments in (None, *CHARGING_GROUPS)
        for name in names
        if (
            saved := results.latest(KINDS[kind], folder / results.payments_folder(payments), [name])
        )
    ]
    fields = ("impl", *SWEEP_KEY, "durable", "part", "payments")
    rows = {tuple(map(row.get, fields)): row for saved in used for row in saved["results"]}
    return {**used[-1], "results": list(rows.values())} if used else None


def _dated(saved: Document[Any]) -> Document[Any]:
    """Rows of several files meet in one table, so each takes along what its file says of it."""
    earlier = saved.get("measured_earlier", {}) if BENCH.holds(saved) else {}
    payments = {"payments": saved["payments"]} if "payments" in saved else {}
    rows = [
        row | payments | {"saved": earlier.get(row.get("part"), saved["created"])}
        for row in saved["results"]
    ]
    return {**saved, "results": rows}


def _entry(name: str, impl: Impl | None, own: Path | None) -> Entry:
    is_bundled = impl is not None and impl.is_bundled
    shipped = results.latest(CHECK, paths.SHIPPED_RESULTS, [name]) if is_bundled else None
    mine = results.latest(CHECK, own, [name]) if own else None
    if mine and shipped and mine["impls"] != shipped["impls"]:
        shipped = None  # Cells of two releases must not share a column.
    found = {"shipped": shipped, "yours": mine}
    used = {origin: saved for origin, saved in found.items() if saved}
    if not used:
        raise InputError(f"there are no results for {name}; run `compare check` or add --refresh")
    cells = {tuple(map(row.get, KEY)): row for s in used.values() for row in s["results"]}
    measured = ", ".join(f"{saved['created'][:10]} ({origin})" for origin, saved in used.items())
    current = packed(_ordered([*map(_current, cells.values())]))
    return Entry([*used.values()][-1]["impls"][0], measured, current, impl)


def packed(cells: Sequence[MatrixRun]) -> list[MatrixRun]:
    """A sweep's evidence, and an earlier release's, is not stored so."""
    is_packed = [isinstance(cell["evidence"], packing.Packed) for cell in cells]
    loose = (c["evidence"] for c, done in zip(cells, is_packed, strict=True) if not done)
    runs = iter(packing.pack(loose)[1])
    return [
        cell if done else {**cell, "evidence": next(runs)}
        for cell, done in zip(cells, is_packed, strict=True)
    ]


def _current(cell: MatrixRun) -> MatrixRun:
    """A cell of the first release has no repeats, codes or source. Its evidence gives the first."""
    if "repeats" in cell:
        return cell
    by_cause = causes(results.load_events(cell["evidence"]))
    return {
        **cell,
        "code": "",
        "findings": [],
        "source": "constructed",
        "repeats": sum(by_cause.values()),
        "repeat_causes": by_cause,
    }


def _ordered(cells: list[MatrixRun]) -> list[MatrixRun]:
    order = {name: index for index, name in enumerate(bundled_files())}
    return sorted(cells, key=lambda cell: order.get(cell["scenario"], len(order)))
