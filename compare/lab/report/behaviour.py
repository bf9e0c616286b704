"""Tables of what the impls do: the matrix, its wires, failures, fixes and features."""

import textwrap

from compare.core.table import MISSING, Table
from compare.lab.check.rows import MatrixRun, charged_twice
from compare.lab.report import addresses
from compare.lab.report.mending import is_mended
from compare.lab.report.sources import PROFILES, Entry, Sources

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
        "Twice: it failed by charging twice. +N: a committed payment ran N more times, on an "
        "idempotent service. * A pass with another note. "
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
        if not all(columns := [sources.scored(entry, profile, wire) for profile in PROFILES]):
            return MISSING
        counts = (sum(cell["verdict"] == "pass" for cell in cells) for cells in columns)
        return " → ".join(map(str, counts))

    rows = [(e.name, *(passes(e, wire) for wire in sources.wires)) for e in sources.entries]
    headers = [f"On {wire}, of {len(sources.common(wire))} scenarios" for wire in sources.wires]
    note = (
        "Scenarios passed, stock → hardened. Some faults can happen on only one wire, so compare "
        f"within a column. {MISSING} The impl lacks that wire, or has not run every scenario on it."
    )
    return Table("Passes on each wire", ("Impl", *headers), rows, note)


def wire_tokens(sources: Sources) -> Table:
    def tokens(entry: Entry, wire: str) -> str:
        cell = entry.column("hardened", wire).get("reference")
        return f"{cell['input_tokens']:,}" if cell else MISSING

    rows = [(e.name, *(tokens(e, wire) for wire in sources.wires)) for e in sources.entries]
    note = (
        "For the reference flight change, hardened, from the matrix. The stand-in estimates tokens "
        "from what is sent, and a framework words its prompt and its tools differently for each "
        "wire and model. So compare within a column."
    )
    return Table(
        "Input tokens on each wire",
        ("Impl", *(f"On {wire}" for wire in sources.wires)),
        [row for row in rows if set(row[1:]) - {MISSING}],
        note,
    )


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
            left = hardened[name]["verdict"] if name in hardened else MISSING
            if left != "pass":
                mend = left
            else:
                mend = "; ".join(mends) if is_mended(entry, name) else "fail on another wire"
            rows[name] = name, wire, cell["verdict"], cell["reason"], mend
    headers = ("Scenario", "Wire", "Stock", "What happens", "Fix")
    return Table(
        entry.name, headers, [*rows.values()], "Each stands under the first wire that shows it."
    )


def features(sources: Sources) -> Table:
    def cell(entry: Entry, feature: str) -> str:
        declared = entry.impl.about.get("features", {}).get(feature, {}) if entry.impl else {}
        support = declared.get("support", "not-built")
        lines = entry.lines(_FILES.get(feature, feature))
        return str(_SUPPORT.get(support, support)) + f", {lines} lines" * bool(lines)

    rows = [(e.name, *(cell(e, feature) for feature in _FEATURES)) for e in sources.entries]
    note = (
        "Lines of code in the option's own file, for every wire. Retrieval is three more tools, "
        "and needs none."
    )
    return Table("Production features", ("Impl", *_FEATURES.values()), rows, note)


def has_a_note(cell: MatrixRun) -> bool:
    """Of a pass: one that says more than its count of repeats does."""
    notes = [f for f in cell["findings"] if not f["code"].startswith("repeat_by_")]
    return cell["verdict"] == "pass" and bool(notes or (cell["reason"] and not cell["findings"]))


def _has_run(sources: Sources, scenario: str, wire: str) -> bool:
    return any(scenario in e.column(profile, wire) for e in sources.entries for profile in PROFILES)


def _wires(entry: Entry) -> str:
    return ", ".join(sorted({cell["wire"] for cell in entry.cells}))


def _short(reason: str) -> str:
    return textwrap.shorten(reason, 140, placeholder=" ...")


def _pair(entry: Entry, scenario: str, wire: str) -> str:
    cells = [entry.column(profile, wire).get(scenario) for profile in PROFILES]
    words = [
        ("twice" if charged_twice(c) else c["verdict"])
        + "*" * has_a_note(c)
        + f"+{c['repeats']}" * bool(c["repeats"])
        if c
        else MISSING
        for c in cells
    ]
    return " → ".join(dict.fromkeys(words))
