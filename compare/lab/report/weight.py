"""What an impl weighs: its environment as it was measured, and its code as it stands."""

from compare.core.evidence.phrases import figure
from compare.core.system import paths
from compare.core.table import MISSING, Table
from compare.lab.impls.source import code_lines
from compare.lab.report import circumstances
from compare.lab.report.sources import Sources

_METRICS = {"packages": "Packages", "installed_mb": "Installed MB"}
_LAYERS = ("agent", "hardening")


def weight(sources: Sources) -> Table:
    entries = {entry.name: entry for entry in sources.entries}
    # Both profiles share an environment.
    found = {(r["impl"], r["metric"]): r for r in sources.bench if r["metric"] in _METRICS}
    rows = [
        (
            name,
            *(figure(r["median"]) if (r := found.get((name, m))) else MISSING for m in _METRICS),
            *(str((name in entries and entries[name].lines(of)) or MISSING) for of in _LAYERS),
        )
        for name in ("floor", *entries)
        if any((name, metric) in found for metric in _METRICS)
    ]
    headers = ("Impl", *_METRICS.values(), *(f"Lines in {layer}.py" for layer in _LAYERS))
    day = circumstances.dated(sources, ({"saved": row.get("saved")} for row in found.values()))
    note = f"Sizes do not depend on the wire. {day} Lines are counted in the source as it is now."
    return Table("Weight", headers, rows, f"{note} {guard_note()}")


def guard_note() -> str:
    once, effects = (code_lines(paths.SHARED / name) for name in ("once.py", "effects.py"))
    return (
        f"The shared guard is counted apart: {once} lines in `shared/once.py`, and {effects} in "
        "`shared/effects.py`."
    )
