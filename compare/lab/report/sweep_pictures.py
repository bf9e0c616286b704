"""The sweep as SVG: a row for each fault and impl, and a column for each point in time."""

import re
from collections.abc import Sequence
from itertools import groupby, product

from markupsafe import Markup

from compare.core.evidence.phrases import on_wires
from compare.lab.check.points import CONVERSATIONS
from compare.lab.check.rows import CHARGING_GROUPS, MatrixRun
from compare.lab.report import addresses, english
from compare.lab.report.sources import PROFILES, Sources
from compare.lab.report.templating import render

FAULTS = {
    "kill": "The process is killed",
    "cancel": "The turn is cancelled",
    "http_error": "The provider keeps failing",
    "lose_reply": "The tool's answer is lost",
    "late_commit": "The charge commits late",
}
_LABEL = re.compile(r"turn (\d+), \w+ (\S+)")
_LEFT, _WIDTH, _TOP, _ROW = 124, 282, 156, 12


def pictures(sources: Sources) -> list[Markup]:
    """One for each payment service, profile and conversation that was swept."""
    groups: dict[tuple[str | None, str, str], list[MatrixRun]] = {}
    for run in (run for run in sources.swept if run["at"] and run["fault"] in FAULTS):
        groups.setdefault((run.get("payments"), run["profile"], run["scenario"]), []).append(run)
    return [
        _picture(f"The {talk} conversation, {profile}{f', on {service}' if service else ''}", own)
        for service, profile, talk in product((*CHARGING_GROUPS, None), PROFILES, CONVERSATIONS)
        if (own := groups.get((service, profile, talk)))
    ]


def _picture(title: str, runs: Sequence[MatrixRun]) -> Markup:
    subjects = sorted({(run["impl"], run["wire"]) for run in runs})
    names = [impl for impl, _ in subjects]
    points = _points(runs)
    width = min(_WIDTH / len(points), _ROW)
    left = {at: round(_LEFT + width * place, 1) for place, at in enumerate(points)}
    blocks, y = [], _TOP
    for fault, words in FAULTS.items():
        if not (laid := [run for run in runs if run["fault"] == fault]):
            continue
        rows = [
            {
                "name": impl if names.count(impl) == 1 else f"{impl} ({wire[0]})",
                "y": y + 8 + _ROW * place,
                "runs": [_run(r, left) for r in laid if (r["impl"], r["wire"]) == (impl, wire)],
            }
            for place, (impl, wire) in enumerate(subjects)
        ]
        blocks.append({"words": words, "y": y, "rows": rows})
        y += _ROW * len(rows) + 22
    failed = sum(run["verdict"] != "pass" for run in runs)
    return Markup(
        render(
            "sweep.svg",
            title=title,
            summary=f"{len(runs) - failed:,} of {len(runs):,} runs pass",
            wires=on_wires(runs),
            day=max(run.get("saved", "") for run in runs)[:10],
            turns=_bands(points, left, width, 1),
            steps=_bands(points, left, width, 2),
            blocks=blocks,
            left=_LEFT,
            top=_TOP,
            width=round(width - 1.5, 1),
            height=y + 6,
        )
    )


def _run(run: MatrixRun, left: dict[str, float]) -> dict[str, object]:
    kind = "failed" if run["verdict"] != "pass" else "repeat" if run["repeats"] else "passed"
    return {
        "x": left[str(run["at"])],
        "kind": kind,
        "words": f"{run['impl']}: {run['title']}. {run['reason']}",
        "address": addresses.of_cell(run),
    }


def _points(runs: Sequence[MatrixRun]) -> list[str]:
    """Impls take different steps, so a point that only some have goes after the one it follows."""
    merged: list[str] = []
    for subject in dict.fromkeys((run["impl"], run["wire"]) for run in runs):
        place = 0
        for at in dict.fromkeys(str(r["at"]) for r in runs if (r["impl"], r["wire"]) == subject):
            if at not in merged:
                merged.insert(place, at)
            place = merged.index(at) + 1
    return sorted(merged, key=lambda at: int(_place(at)[0]))


def _bands(
    points: Sequence[str], left: dict[str, float], width: float, depth: int
) -> list[dict[str, object]]:
    """Neighbouring points of one turn, or at depth 2 of one step in it."""
    bands = []
    for place, group in groupby(points, key=lambda at: _place(at)[:depth]):
        own = list(group)
        words = "write the reply" if place[-1] == "text" else english.TOOLS.get(place[-1])
        middle = round(left[own[0]] + width * len(own) / 2, 1)
        bands.append({"x": left[own[0]], "middle": middle, "words": words or place[-1]})
    return bands


def _place(at: str) -> tuple[str, ...]:
    """The turn and the step of a point's label."""
    return found.groups() if (found := _LABEL.match(at)) else ("0", at)
