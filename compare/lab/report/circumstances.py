"""Says on which wire and on which day the figures of a table were measured."""

from collections.abc import Iterable, Mapping
from typing import Any

from compare.core.evidence.phrases import listed, on_wires
from compare.lab.report.sources import Sources

Rows = Iterable[Mapping[str, Any]]


def of_rows(sources: Sources, rows: Rows) -> str:
    rows = list(rows)
    return " ".join(filter(None, [on_wires(rows), dated(sources, rows)]))


def dated(sources: Sources, rows: Rows) -> str:
    """Figures from before the matrix must not pass for those of the hardening that it judged."""
    rows = [row for row in rows if row.get("saved")]
    if not (days := sorted({row["saved"][:10] for row in rows})):
        return ""
    hardened = {row["saved"][:10] for row in rows if row.get("profile") == "hardened"}
    if not (older := sorted(day for day in hardened if day < sources.checked)):
        return f"Measured on {listed(days)}."
    which = "" if older == days else f" of {listed(older)}"
    return (
        f"Measured on {listed(days)}. The hardened figures{which} are older than the matrix "
        f"({sources.checked})."
    )
