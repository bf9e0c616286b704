"""What a framework's own limit on a tool's calls prevents, and what it does not."""

from collections.abc import Sequence

from compare.core.evidence.phrases import listed, wires
from compare.core.table import MISSING, Table
from compare.lab.check.rows import CHARGING_GROUPS, MEANT_PURCHASES, MatrixRun, charged_twice
from compare.lab.report import circumstances
from compare.lab.report.advice import advice
from compare.lab.report.scoreboard import double_charges
from compare.lab.report.sources import Sources

_HEADERS = (
    "Impl",
    "Setting",
    "Charged twice, without it",
    "Charged twice, with it",
    "Still charges twice in",
    "A second purchase",
    "Another passenger's purchase",
)


def call_limits(sources: Sources) -> Table:
    frameworks, rows = advice(sources).frameworks, []
    measured = [cell for entry in sources.entries for cell in sources.limited(entry)]
    for entry in sources.entries:
        if not (cells := sources.limited(entry)):
            continue
        doubled = [c for c in cells if c["group"] in CHARGING_GROUPS and charged_twice(c)]
        rows.append(
            (
                entry.name,
                frameworks[entry.name].call_limit if entry.name in frameworks else MISSING,
                double_charges([*entry.column("stock", cells[0]["wire"]).values()]),
                double_charges(cells),
                listed([cell["scenario"] for cell in doubled]) if doubled else "none",
                *(_purchase(cells, name) for name in MEANT_PURCHASES),
            )
        )
    note = measured and (
        f"Stock with the payment limited to one call, on {wires(measured)}. A run that failed "
        "otherwise charged once, but did not give the passenger the receipt. "
        f"{circumstances.dated(sources, measured)}"
    )
    return Table("The frameworks' own call limits", _HEADERS, rows, note or "")


def _purchase(cells: Sequence[MatrixRun], scenario: str) -> str:
    verdicts = [cell["verdict"] for cell in cells if cell["scenario"] == scenario]
    return MISSING if not verdicts else "goes through" if verdicts == ["pass"] else "is refused"
