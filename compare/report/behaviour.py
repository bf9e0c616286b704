"""Tables of what the impls do: the scoreboard, the matrix, failures, fixes and features."""

from compare.evidence.phrases import figure, usd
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

    rows = []
    for entry in sorted(sources.entries, key=lambda entry: entry.about["own_loop"]):
        reference = entry.column("hardened").get("reference")
        charged = reference and ", ".join(usd(c["amount_usd"]) for c in reference["charges"])
        rows.append(
            (
                entry.name + "\u00a0†" * entry.about["own_loop"],
                entry.about["version"],
                *(_score(entry.column(profile)) for profile in PROFILES),
                _lines(entry, "hardening"),
                charged or MISSING,
                str(reference["llm_calls"]) if reference else MISSING,
                f"{reference['input_tokens']:,}" if reference else MISSING,
                median(entry, "call_overhead_ms"),
                median(entry, "installed_mb"),
            )
        )
    headers = ("Impl", "Version", "Stock passes", "Hardened passes", "Lines to harden")
    costs = ("Charged", "LLM calls", "Input tokens", "Overhead, ms a call", "Installed MB")
    note = (
        "Stand-in model: the figures measure frameworks, not models. Charge, calls, tokens and "
        "overhead are of the reference case, hardened. † The loop is written in this project. "
        "‡ Some scenario has no fix through a public API."
    )
    return Table("Scoreboard", (*headers, *costs), rows, note)


def versions(sources: Sources) -> Table:
    rows = [
        (e.name, e.about["framework"], e.about["version"], e.wire, e.measured)
        for e in sources.entries
    ]
    return Table("Versions", ("Impl", "Framework", "Version", "Scored on", "Checked"), rows)


def matrix(sources: Sources, wire: str = "") -> Table:
    rows = [
        (name, *(_pair(entry, name, wire) for entry in sources.entries))
        for name in sources.scenarios()
    ]
    note = "Stock → hardened, or one verdict where they agree. * A pass with a note."
    return Table("Behaviour", ("Scenario", *(e.name for e in sources.entries)), rows, note)


def wire_differences(sources: Sources) -> Table:
    rows = [
        (entry.name, profile, name, main[name]["verdict"], cell["verdict"], cell["reason"])
        for entry in sources.entries
        for profile in PROFILES
        for main in [entry.column(profile)]
        for name, cell in entry.column(profile, "openai").items()
        if name in main and main[name]["verdict"] != cell["verdict"]
    ]
    headers = ("Impl", "Profile", "Scenario", "Anthropic", "OpenAI", "On OpenAI")
    return Table("Where the OpenAI wire differs", headers, rows)


def failures(entry: Entry) -> Table:
    """What does not pass on stock, on either wire, and what mends it."""
    rows: dict[str, tuple[str, ...]] = {}
    for wire in dict.fromkeys([entry.wire, *(cell["wire"] for cell in entry.cells)]):
        hardened = entry.column("hardened", wire)
        for name, cell in entry.column("stock", wire).items():
            if cell["verdict"] == "pass" or name in rows:
                continue
            mends = [
                f"{f.kind}, hardening.py line {f.line}" for f in entry.fixes if name in f.names
            ]
            left = hardened.get(name, {}).get("verdict", MISSING)
            label = name if wire == entry.wire else f"{name} ({wire} wire)"
            mend = "; ".join(mends) if left == "pass" else left
            rows[name] = label, cell["verdict"], cell["reason"], mend
    return Table(entry.name, ("Scenario", "Stock", "What happens", "Fix"), [*rows.values()])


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
            *(row["impl"], row["profile"], str(row["seed"])),
            *(f"{count:,}" for count in (row["schedules"], row["faults_fired"], row["kills"])),
            str(len(row["failures"])),
        )
        for row in sorted(sources.rows("fuzz"), key=lambda row: row["profile"])
        if "failures" in row
    ]
    headers = ("Impl", "Profile", "Seed", "Schedules", "Faults fired", "Kills", "Failed")
    return Table("Random faults", headers, rows)


def _score(column: dict[str, Row]) -> str:
    verdicts = [cell["verdict"] for cell in column.values()]
    score = f"{verdicts.count('pass')}\u00a0of\u00a0{len(verdicts)}"
    return score + "\u00a0‡" * ("unsupported" in verdicts) if column else MISSING


def _pair(entry: Entry, scenario: str, wire: str) -> str:
    cells = [entry.column(profile, wire).get(scenario) for profile in PROFILES]
    words = [
        c["verdict"] + "*" * (c["verdict"] == "pass" and bool(c["reason"])) if c else MISSING
        for c in cells
    ]
    return " → ".join(dict.fromkeys(words))


def _lines(entry: Entry, layer: str) -> str:
    has_it = entry.impl and entry.impl.has(layer)
    return str(code_lines(entry.impl.folder / f"{layer}.py")) if entry.impl and has_it else MISSING
