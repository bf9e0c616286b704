"""The report as one HTML file."""

from compare.core.evidence.packing import SEAMS
from compare.core.system import paths
from compare.lab.check.rows import MatrixRun, charged_twice
from compare.lab.report import (
    addresses,
    behaviour,
    circumstances,
    contents,
    details,
    english,
    prose,
    speed,
    tests,
)
from compare.lab.report.advice import advice
from compare.lab.report.findings import SCOPE, findings
from compare.lab.report.mending import recipes_for
from compare.lab.report.plots import PLOTS, plot
from compare.lab.report.sources import PROFILES, Sources
from compare.lab.report.sweep_pictures import pictures
from compare.lab.report.templating import render

_IN_OWN_SECTIONS = ("sweep", "sweep-payments", "durable")


def html(sources: Sources) -> str:
    tables = {
        name: table for name, make in contents.TABLES.items() if (table := make(sources)).rows
    }
    return render(
        "page.html",
        entries=sources.entries,
        wires=sources.wires,
        advice=advice(sources),
        findings=findings(sources),
        scope=SCOPE,
        linked=prose.Prose(sources, tables).linked,
        coded=prose.coded,
        address=addresses.of_cell,
        hardening=addresses.of_hardening,
        recipes=recipes_for(None),
        guard=(paths.SHARED / "once.py").read_text(encoding="utf-8"),
        tables=tables,
        costs=list(contents.COSTS),
        further=[name for name in contents.FURTHER if name not in _IN_OWN_SECTIONS],
        provenance=speed.provenance(sources),
        plots=[drawn for metric in PLOTS if (drawn := plot(sources, metric))],
        sweeps=pictures(sources),
        swept_on=circumstances.dated(sources, sources.swept),
        timed_on=circumstances.dated(sources, sources.bench),
        unswept=[run for run in sources.swept if run["verdict"] != "pass"],
        tests=tests.tables(sources.test),
        lessons=tests.lessons(sources.test),
        data=_data(sources),
    )


def _data(sources: Sources) -> dict[str, object]:
    """What the scripts draw from. Lists keep their order, which the page's JSON objects do not."""
    about = {
        name: {key: cell.get(key) for key in details.ABOUT}
        for name, cell in sources.scenarios().items()
    }
    views = {entry.name: details.views(entry, sources.scoring_wire) for entry in sources.entries}
    names = {name for shown in views.values() for name in shown}
    return {
        "wires": sources.wires,
        "scenarios": list(about.items()),
        "marks": {
            f"{entry.name}/{profile}/{wire}": [_mark(column.get(name)) for name in about]
            for entry in sources.entries
            for profile in PROFILES
            for wire in sources.wires
            if (column := entry.column(profile, wire))
        },
        "packs": [
            (e.name, details.pack(sources, e, about, views[e.name])) for e in sources.entries
        ],
        "seams": SEAMS,
        "views": list(dict.fromkeys(["agent.py", "hardening.py", *sorted(names)])),
        "tools": list(english.TOOLS.items()),
        "messages": list(english.MESSAGES.items()),
    }


def _mark(cell: MatrixRun | None) -> tuple[str, int, int] | None:
    if not cell:
        return None
    verdict = "twice" if charged_twice(cell) else cell["verdict"]
    return verdict, cell["repeats"], int(behaviour.has_a_note(cell))
