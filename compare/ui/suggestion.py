"""Which two sides are worth putting beside each other."""

from collections import Counter
from collections.abc import Sequence

from compare import results
from compare.system import paths


def most_changed(names: Sequence[str]) -> tuple[str, int] | None:
    """The impl whose hardening mends most scenarios in the shipped results, and how many."""
    shipped = results.latest("check", paths.SHIPPED_RESULTS, names) or {"results": []}
    cells: dict[tuple[str, str, object], dict[str, str]] = {}
    for row in shipped["results"]:
        cell = cells.setdefault((row["impl"], row["scenario"], row.get("wire")), {})
        cell[row["profile"]] = row["verdict"]
    mended = {
        (impl, scenario)
        for (impl, scenario, _), verdicts in cells.items()
        if verdicts == {"stock": "fail", "hardened": "pass"}
    }
    return next(iter(Counter(impl for impl, _ in sorted(mended)).most_common(1)), None)
