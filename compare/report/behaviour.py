"""Tables of what the impls do: the scoreboard, the matrix, failures, fixes and features."""

import textwrap

from compare.check.points import FAULTS
from compare.evidence.phrases import figure
from compare.impls.source import code_lines
from compare.report import addresses, ties
from compare.report.sources import PROFILES, Entry, Sources
from compare.report.table import MISSING, Table
from compare.results import Row

_FEATURES = {
    "rag": "Retrieval",
    "summary": "Summaries",
    "preferences": "Preferences",
    "mcp": "MCP",
    "tracing": "Tracing",
    "postgres": "Postgres",
}
_FILES = {"mcp": "mcp_tools"}
_SUPPORT = {"built-in": "built in", "by-hand": "by hand", "not-built": "not built here"}


def scoreboard(sources: Sources) -> Table:
    def medians(metric: str) -> dict[str, str]:
        found = [sources.metric(entry.name, "hardened", metric) for entry in sources.entries]
        return {
            entry.name: figure(row["median"]) + tie if row else MISSING
            for entry, row, tie in zip(sources.entries, found, ties.marks(found), strict=True)
        }

    wire, overhead, size = (
        sources.scoring_wire,
        medians("call_overhead_ms"),
        medians("installed_mb"),
    )
    common, rows = sources.common(wire), []
    for entry in sorted(sources.entries, key=lambda entry: entry.about["own_loop"]):
        columns = [entry.column(profile, wire) for profile in PROFILES]
        # A column that lacks a scenario has no score: a missing cell is not a pass.
        whole = [[c[name] for name in common] if common <= set(c) else [] for c in columns]
        repeats = [str(sum(c["repeats"] for c in cells)) if cells else MISSING for cells in whole]
        reference = columns[-1].get("reference")
        rows.append(
            (
                entry.name + "\u00a0†" * entry.about["own_loop"],
                entry.about["version"],
                "\u00a0→\u00a0".join(repeats),
                *map(_score, whole),
                _lines(entry, "hardening"),
                str(reference["llm_calls"]) if reference else MISSING,
                f"{reference['input_tokens']:,}" if reference else MISSING,
                overhead[entry.name],
                size[entry.name],
            )
        )
    headers = ("Impl", "Version", "Repeats, stock → hardened", "Stock passes", "Hardened passes")
    costs = ("Lines to harden", "LLM calls", "Input tokens", "Overhead, ms per LLM call")
    note = (
        f"On the {wire} wire, over the {len(common)} scenarios that all ran, with the stand-in "
        "model: the figures measure frameworks, not models. A repeat is a committed payment that "
        "ran again. Calls and tokens are of one flight change, hardened. Overhead and size come "
        f"from the benchmark. {ties.NOTE} {MISSING} Not measured. † The loop is written in this "
        "project. ‡ Some scenario has no fix through a public API."
    )
    return Table("Scoreboard", (*headers, *costs, "Installed MB"), rows, note)


def versions(sources: Sources) -> Table:
    rows = [
        (e.name, e.about["framework"], e.about["version"], _wires(e), e.measured)
        for e in sources.entries
    ]
    return Table("Versions", ("Impl", "Framework", "Version", "Wires", "Checked"), rows)


def matrix(sources: Sources, wire: str = "") -> Table:
    """On the scoring wire unless told. A scenario that cannot happen there names its own."""
    wires, rows = [wire] if wire else sources.wires, []
    for name, about in sources.scenarios().items():
        for shown in [w for w in wires if _has_run(sources, name, w)][:1]:
            label = name if shown == wires[0] else f"{name} ({shown} wire)"
            rows.append((label, about["source"], *(_pair(e, name, shown) for e in sources.entries)))
    note = (
        f"On the {next(iter(wires), '')} wire. Stock → hardened, or one verdict where they agree. "
        "+N: a committed payment ran N more times. * A pass with another note. "
        f"{MISSING} Not run, for want of the wire or the option."
    )
    headers = ("Scenario", "Source", *(entry.name for entry in sources.entries))
    return Table("Behaviour", headers, rows, note)


def wire_differences(sources: Sources) -> Table:
    pairs = [
        (main[name], cell)
        for entry in sources.entries
        for profile in PROFILES
        for main in [entry.column(profile, sources.scoring_wire)]
        for wire in sources.wires[1:]
        for name, cell in entry.column(profile, wire).items()
        if name in main and main[name]["verdict"] != cell["verdict"]
    ]
    rows = [
        (
            *(cell["impl"], cell["profile"], cell["scenario"], main["verdict"]),
            f"{cell['verdict']} on {cell['wire']}",
            _short((main if cell["verdict"] == "pass" else cell)["reason"]),
        )
        for main, cell in pairs
    ]
    headers = ("Impl", "Profile", "Scenario", f"On {sources.scoring_wire}", "Elsewhere")
    links = {
        (row, column): addresses.of_cell(cell)
        for row, pair in enumerate(pairs)
        for column, cell in enumerate(pair, 3)
    }
    return Table("Where the wires differ", (*headers, "What goes wrong"), rows, links=links)


def wire_scores(sources: Sources) -> Table:
    def passes(entry: Entry, wire: str) -> str:
        columns = [entry.column(profile, wire) for profile in PROFILES]
        if not (common := sources.common(wire)) or not all(common <= set(c) for c in columns):
            return MISSING
        counts = (sum(column[name]["verdict"] == "pass" for name in common) for column in columns)
        return " → ".join(map(str, counts))

    rows = [(e.name, *(passes(e, wire) for wire in sources.wires)) for e in sources.entries]
    headers = [f"On {wire}, of {len(sources.common(wire))} scenarios" for wire in sources.wires]
    note = (
        "Scenarios passed, stock → hardened. Some faults can happen on only one wire, so compare "
        f"within a column. {MISSING} The impl lacks that wire, or has not run every scenario on it."
    )
    return Table("Passes on each wire", ("Impl", *headers), rows, note)


def sweeps(sources: Sources) -> Table:
    columns: dict[tuple[str, str, str], list[Row]] = {}
    for row in sources.rows("sweep"):
        columns.setdefault((row["impl"], row["profile"], row["wire"]), []).append(row)
    rows = []
    for column, points in sorted(columns.items(), key=lambda item: item[0][1]):
        cells = []
        for fault in FAULTS:
            verdicts = [point["verdict"] for point in points if point["fault"] == fault]
            cells.append(f"{verdicts.count('pass')} of {len(verdicts)}" if verdicts else MISSING)
        rows.append((*column, *cells, str(sum(point["repeats"] for point in points))))
    faults = ("Kills", "Cancels", "Provider errors", "Lost tool replies")
    note = "How many runs pass, of those with that fault, and the repeats over all runs."
    return Table("The sweep", ("Impl", "Profile", "Wire", *faults, "Repeats"), rows, note)


def failures(entry: Entry) -> Table:
    """What does not pass on stock, on any wire, and what mends it."""
    rows: dict[str, tuple[str, ...]] = {}
    for wire in dict.fromkeys([entry.wire, *(cell["wire"] for cell in entry.cells)]):
        hardened = entry.column("hardened", wire)
        for name, cell in entry.column("stock", wire).items():
            if cell["verdict"] in ("pass", "not_applicable") or name in rows:
                continue
            mends = [
                f"{f.kind}, hardening.py line {f.line}" for f in entry.fixes if name in f.names
            ]
            left = hardened.get(name, {}).get("verdict", MISSING)
            mend = "; ".join(mends) if left == "pass" else left
            rows[name] = name, wire, cell["verdict"], cell["reason"], mend
    headers = ("Scenario", "Wire", "Stock", "What happens", "Fix")
    return Table(
        entry.name, headers, [*rows.values()], "Each stands under the first wire that shows it."
    )


def features(sources: Sources) -> Table:
    def cell(entry: Entry, feature: str) -> str:
        declared = entry.impl.about.get("features", {}).get(feature, {}) if entry.impl else {}
        support, lines = (
            declared.get("support", "not-built"),
            _lines(entry, _FILES.get(feature, feature)),
        )
        return str(_SUPPORT.get(support, support)) + (
            "" if lines == MISSING else f", {lines} lines"
        )

    rows = [(e.name, *(cell(e, feature) for feature in _FEATURES)) for e in sources.entries]
    note = "Lines of code in the option's own file. Retrieval is three more tools, and needs none."
    return Table("Production features", ("Impl", *_FEATURES.values()), rows, note)


def random_faults(sources: Sources) -> Table:
    rows = [
        (
            *(row["impl"], row["profile"], row["wire"], str(row["seed"])),
            *(f"{count:,}" for count in (row["schedules"], row["faults_fired"], row["kills"])),
            str(len(row["failures"])),
        )
        for row in sorted(sources.rows("fuzz"), key=lambda row: row["profile"])
        if "failures" in row
    ]
    headers = ("Impl", "Profile", "Wire", "Seed", "Schedules", "Faults fired", "Kills")
    note = "A schedule is one conversation with faults drawn at random from the seed."
    return Table("Random faults", (*headers, "Schedules that failed"), rows, note)


def has_a_note(cell: Row) -> bool:
    """Of a pass: one that says more than its count of repeats does."""
    notes = [f for f in cell["findings"] if not f["code"].startswith("repeat_by_")]
    return cell["verdict"] == "pass" and bool(notes or (cell["reason"] and not cell["findings"]))


def _score(cells: list[Row]) -> str:
    verdicts = [cell["verdict"] for cell in cells]
    score = f"{verdicts.count('pass')}\u00a0of\u00a0{len(verdicts)}"
    return score + "\u00a0‡" * ("unsupported" in verdicts) if cells else MISSING


def _has_run(sources: Sources, scenario: str, wire: str) -> bool:
    return any(scenario in e.column(profile, wire) for e in sources.entries for profile in PROFILES)


def _wires(entry: Entry) -> str:
    return ", ".join(sorted({cell["wire"] for cell in entry.cells}))


def _short(reason: str) -> str:
    return textwrap.shorten(reason, 140, placeholder=" ...")


def _pair(entry: Entry, scenario: str, wire: str) -> str:
    cells = [entry.column(profile, wire).get(scenario) for profile in PROFILES]
    words = [
        c["verdict"] + "*" * has_a_note(c) + f"+{c['repeats']}" * bool(c["repeats"])
        if c
        else MISSING
        for c in cells
    ]
    return " → ".join(dict.fromkeys(words))


def _lines(entry: Entry, layer: str) -> str:
    has_it = entry.impl and entry.impl.has(layer)
    return str(code_lines(entry.impl.folder / f"{layer}.py")) if entry.impl and has_it else MISSING
