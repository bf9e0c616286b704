"""The report as one HTML file."""

import base64
import gzip
import json
import shlex
from dataclasses import asdict
from typing import Any

from compare import results
from compare.evidence import tally
from compare.evidence.timeline import timeline
from compare.report import behaviour, contents, speed, tests
from compare.report.findings import findings
from compare.report.plots import PLOTS, plot
from compare.report.sources import PROFILES, Entry, Sources
from compare.report.templating import render
from compare.results import Row

_MARKS = {
    "not_applicable": "n/a",
    "pass": "✓",
    "guarded": "guard",
    "fail": "fail",
    "unsupported": "n/s",
    "error": "error",
}


def html(sources: Sources) -> str:
    wires = sources.wires
    matrices = [
        (wire, [[entry.column(p, wire) for p in PROFILES] for entry in sources.entries])
        for wire in wires
    ]
    data = {
        "cells": {
            f"{entry.name}/{profile}/{wire}": _packed(
                {name: _detail(entry, cell) for name, cell in entry.column(profile, wire).items()}
            )
            for entry in sources.entries
            for profile in PROFILES
            for wire in wires
        },
        "impls": {entry.name: _side(entry) for entry in sources.entries},
    }
    return render(
        "page.html",
        findings=findings(sources),
        scoreboard=behaviour.scoreboard(sources),
        entries=sources.entries,
        scenarios=sources.scenarios(),
        matrices=matrices,
        marks=_MARKS,
        has_a_note=behaviour.has_a_note,
        has_run=_has_run,
        is_clean=_is_clean,
        provenance=speed.provenance(sources),
        plots=[drawn for metric in PLOTS if (drawn := plot(sources, metric))],
        costs=contents.measured(contents.COSTS, sources),
        further=contents.measured(contents.FURTHER, sources),
        test=tests.table(sources.test),
        lessons=tests.lessons(sources.test),
        data=data,
    )


def _has_run(columns: list[list[dict[str, Row]]], scenario: str) -> bool:
    return any(scenario in column for pair in columns for column in pair)


def _is_clean(columns: list[list[dict[str, Row]]], scenario: str) -> bool:
    cells = [column[scenario] for pair in columns for column in pair if scenario in column]
    return all(cell["verdict"] == "pass" and not cell["reason"] for cell in cells)


def _detail(entry: Entry, cell: Row) -> dict[str, Any]:
    impl = entry.name if entry.impl is None or entry.impl.is_bundled else str(entry.impl.folder)
    scenario = "FILE" if cell["group"] in ("own", "fuzz") else cell["scenario"]
    flags = ["--impl", impl, "--profile", cell["profile"], "--wire", cell["wire"]]
    return {
        **{key: cell[key] for key in ("title", "why", "source", "links", "verdict", "reason")},
        "timeline": [asdict(line) for line in timeline(results.load_events(cell["evidence"]))],
        "fixes": [asdict(fix) for fix in entry.fixes if cell["scenario"] in fix.names],
        "command": shlex.join(["compare", "check", *flags, "--scenario", scenario]),
    }


def _side(entry: Entry) -> dict[str, str]:
    """What can be shown of an impl beside another: its files, and a request of each turn."""
    files = sorted(entry.impl.folder.glob("*.py")) if entry.impl else []
    shown = {file.name: file.read_text(encoding="utf-8-sig") for file in files}
    for profile in PROFILES:
        reference = entry.column(profile).get("reference", {"evidence": []})
        for number, turn in enumerate(tally.turns(results.load_events(reference["evidence"])), 1):
            for call in tally.llm_calls(turn.events)[:1]:
                shown[f"Request of turn {number}, {profile}"] = call.request
    return shown


def _packed(value: object) -> str:
    """Requests repeat each other, so this is some twenty times smaller."""
    return base64.b64encode(gzip.compress(json.dumps(value).encode(), 6, mtime=0)).decode()
