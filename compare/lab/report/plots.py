"""Interval plots as SVG. Shape, not colour alone, tells stock from hardened."""

from markupsafe import Markup

from compare.core.evidence.phrases import figure, on_wires
from compare.lab.bench.table import tie_marks
from compare.lab.report.sources import PROFILES, Sources
from compare.lab.report.templating import render

PLOTS = {
    "call_overhead_ms": "Overhead, ms per LLM call",
    "conversation_ms": "One flight change, ms",
    "first_reply_ms": "From process start to first reply, ms",
    "throughput_100": "Turns a second, 100 passengers at once",
}
_LEFT, _WIDTH, _TOP, _STEP = 140, 190, 92, 34


def plot(sources: Sources, metric: str) -> Markup:
    rows = [row for row in sources.bench if row["metric"] == metric]
    if not rows:
        return Markup()
    scale = _WIDTH / (max(row["ci95"][1] for row in rows) or 1)
    # By each impl's last profile, which is hardened where there is one.
    latest = {row["impl"]: row["median"] for row in rows}
    tops = {name: _TOP + _STEP * i for i, name in enumerate(sorted(latest, key=latest.__getitem__))}
    marks = [
        {
            "impl": row["impl"],
            "hardened": row["profile"] == "hardened",
            "y": tops[row["impl"]]
            + (0 if row["impl"] == "floor" else PROFILES.index(row["profile"]) * 14 - 7),
            "x": round(_LEFT + row["median"] * scale, 1),
            "span": [round(_LEFT + end * scale, 1) for end in row["ci95"]],
            "label": figure(row["median"]) + tie,
        }
        for row, tie in zip(rows, tie_marks(rows), strict=True)
    ]
    height = _TOP + _STEP * len(tops)
    drawn = render(
        "plot.svg",
        title=PLOTS[metric],
        wires=on_wires(rows),
        day=max(row.get("saved", "") for row in rows)[:10],
        tops=tops,
        marks=marks,
        left=_LEFT,
        height=height,
    )
    return Markup(drawn)
