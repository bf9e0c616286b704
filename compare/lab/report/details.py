"""What the page holds of one impl: each cell's timeline and fix, and what stands side by side."""

import shlex
from dataclasses import asdict
from typing import Any

from compare.core import results
from compare.core.evidence import tally
from compare.lab.check.rows import MatrixRun, name_of
from compare.lab.impls.pasting import whole_fixes
from compare.lab.report import addresses
from compare.lab.report.mending import mending, recipes_for
from compare.lab.report.packing import Pieces
from compare.lab.report.sources import PROFILES, Entry, Sources
from compare.lab.report.steps import steps

ABOUT = ("group", "title", "why", "source", "links")


def pack(
    sources: Sources, entry: Entry, about: dict[str, dict[str, Any]], views: dict[str, str]
) -> str:
    """`about` is what the page already says of each scenario, which a cell need not repeat."""
    pieces, fixes = Pieces(), whole_fixes(entry.impl) if entry.impl else []
    matrix = [c for w in sources.wires for p in PROFILES for c in entry.column(p, w).values()]
    swept = [r for r in sources.swept if r["impl"] == entry.name and r["verdict"] != "pass"]
    cells = {
        addresses.key_of(cell): {
            **{key: cell.get(key) for key in ABOUT if cell.get(key) != told.get(key)},
            "verdict": cell["verdict"],
            "reason": cell["reason"],
            "steps": steps(cell, pieces),
            "command": _command(entry, cell),
            **mending(entry, cell, fixes),
        }
        for cell in (*matrix, *swept)
        for told in [about.get(name_of(cell), {})]
    }
    is_bundled = bool(entry.impl and entry.impl.is_bundled)
    return pieces.pack(
        cells=cells,
        fixes=[*map(asdict, fixes)],
        views=views,
        is_bundled=is_bundled,
        recipes=recipes_for(entry.name if is_bundled else None),
    )


def views(entry: Entry, wire: str) -> dict[str, str]:
    """What can be shown of an impl beside another: its files, and a request of each turn."""
    files = sorted(entry.impl.folder.glob("*.py")) if entry.impl else []
    shown = {file.name: file.read_text(encoding="utf-8-sig", errors="replace") for file in files}
    for profile in PROFILES:
        column = entry.column(profile, wire) or entry.column(profile)
        events = results.load_events(
            column["reference"]["evidence"] if "reference" in column else []
        )
        for number, turn in enumerate(tally.turns(events), 1):
            for call in tally.llm_calls(turn.events)[:1]:
                shown[f"Request of turn {number}, {profile}"] = call.request
    return shown


def _command(entry: Entry, cell: MatrixRun) -> str:
    impl = entry.name if entry.impl is None or entry.impl.is_bundled else str(entry.impl.folder)
    scenario = "FILE" if cell["group"] in ("own", "fuzz") else cell["scenario"]
    flags = ["--impl", impl, "--profile", cell["profile"], "--wire", cell["wire"]]
    if cell["group"] == "sweep":
        flags += ["--sweep", *(["--fault", cell["fault"]] if cell["fault"] else [])]
    if payments := cell.get("payments"):
        flags += ["--payments", str(payments)]
    return shlex.join(["compare", "check", *flags, "--scenario", scenario])
