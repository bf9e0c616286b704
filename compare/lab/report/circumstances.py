"""Says on which wire and on which day the figures of a table were measured."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from compare.lab.report.english import listed
from compare.lab.report.sources import Sources

Rows = Iterable[Mapping[str, Any]]


def of_rows(sources: Sources, rows: Rows) -> str:
    rows = list(rows)
    return " ".join(filter(None, [on_wires(rows), dated(sources, rows)]))


def on_wires(rows: Rows) -> str:
    return f"On {named}." if (named := wires(rows)) else ""


def wires(rows: Rows) -> str:
    """Names the usual wire, and each impl that ran on another."""
    pairs = dict.fromkeys((row["impl"], row["wire"]) for row in rows if row.get("wire"))
    if not pairs:
        return ""
    usual, *others = (wire for wire, _ in Counter(wire for _, wire in pairs).most_common())
    apart = [f"{listed([i for i, w in pairs if w == wire])} on {wire}" for wire in others]
    return f"the {usual} wire ({'; '.join(apart)})" if apart else f"the {usual} wire"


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
