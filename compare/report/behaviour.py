"""Tables of what the impls do: the scoreboard, the matrix, failures, fixes and features."""

import textwrap

from compare.check.points import FAULTS
from compare.evidence.phrases import figure
from compare.impls.source import code_lines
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
    def median(entry: Entry, metric: str) -> str:
        row = sources.metric(entry.name, "hardened", metric)
        return figure(row["median"]) if row else MISSING

    wire = next(iter(sources.wires), "")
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
                median(entry, "call_overhead_ms"),
                median(entry, "installed_mb"),
            )
        )
    headers = ("Impl", "Version", "Repeats, stock → hardened", "Stock passes", "Hardened passes")
    costs = ("Lines to harden", "LLM calls", "Input tokens", "Overhead, ms a call", "Installed MB")
    note = (
        f"On the {wire} wire, over the {len(common)} scenarios that all ran, with the stand-in "
        "model: the figures measure frameworks, not models. A repeat is a committed payment that "
        "ran again. Calls and tokens are of the reference case, hardened. Overhead and size come "
        f"from the benchmark. {MISSING} Not measured. † The loop is written in this project. "
        "‡ Some scenario has no fix through a public API."
    )
    return Table("Scoreboard", (*headers, *costs), rows, note)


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
    rows = [
        (entry.name, profile, name, main[name]["verdict"], f"{cell['verdict']} on {wire}", why)
        for entry in sources.entries
        for profile in PROFILES
        for wire in sources.wires[1:]
        for main in [entry.column(profile, sources.wires[0])]
        for name, cell in entry.column(profile, wire).items()
        if name in main and main[name]["verdict"] != cell["verdict"]
        for why in [_short(cell["reason"] or main[name]["reason"])]
    ]
    first = next(iter(sources.wires), "")
    headers = ("Impl", "Profile", "Scenario", f"On {first}", "Elsewhere", "What goes wrong")
    return Table("Where the wires differ", headers, rows)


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
    note = "The points that pass, in both conversations, and the repeats over all points."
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
    headers = ("Impl", "Profile", "Wire", "Seed", "Schedules", "Faults fired", "Kills", "Failed")
    return Table("Random faults", headers, rows)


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
