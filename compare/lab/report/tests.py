"""A saved `compare test` for a report: the table of its faults, and what each failure teaches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from compare.core.evidence.phrases import listed
from compare.core.evidence.runs import has_failed
from compare.core.evidence.timeline import Line
from compare.core.table import MISSING, Table
from compare.testing.rows import RecordingRun, SavedTest
from compare.testing.saved import PROGRAM
from compare.testing.telling import blocked_lines, side_by_side, timeline_of

MARKS = {
    "pass": "pass",
    "fail": "FAIL",
    "error": "ERROR",
    "not_applicable": "n/a",
    "unverified": "UNVERIFIED",
}


@dataclass(frozen=True)
class ShownFailure:
    """One failure. All of it is plain text, and some is the user's or the model's."""

    subject: str
    fault: str
    sentence: str
    timeline: Sequence[Line]
    writes: str
    """The two that it rests on, side by side."""
    repeat: str
    fix: str
    recipe: str
    hardening: Sequence[tuple[str, str]]
    """Where a framework makes that fix, as `IMPL/hardening.py:LINE`, and why."""


def tables(saved: SavedTest | None) -> list[Table]:
    """Takes what `saved_test` gives. The last has what a reader must know beside the verdicts."""
    if not saved:
        return []
    runs = saved["results"]
    notes = [f"{saved['recording']}, played by the stand-in model on {saved['created'][:10]}."]
    if wires := list(dict.fromkeys(run["wire"] for run in runs if run["wire"])):
        notes.append(f"On the {listed(wires)} {'wires' if wires[1:] else 'wire'}.")
    notes += dict.fromkeys(
        run["reason"] for run in runs if run["verdict"] == "pass" and run["reason"]
    )
    notes += [f"Not tried, {one['fault']}: {one['why']}" for one in saved.get("not_tried", ())]
    if left := saved.get("points_left_out"):
        notes.append(f"{left} points that are like others were left out.")
    if saved.get("interrupted"):
        notes.append("It was interrupted, so more runs were due.")
    *first, last = grids(runs)
    return [*first, replace(last, note=" ".join([*notes, *blocked_lines(runs)]))]


def grids(runs: Sequence[RecordingRun]) -> list[Table]:
    """One for each recording."""
    names = dict.fromkeys(run.get("recording", "") for run in runs)
    return [
        _grid(
            name if len(names) > 1 else "Your own test",
            [r for r in runs if r.get("recording", "") == name],
        )
        for name in names
    ]


def _grid(title: str, rows: Sequence[RecordingRun]) -> Table:
    """A column for each point of the recording, or for each subject if there are several."""
    marks: dict[str, dict[str, str]] = {}
    is_one = len({_subject(row) for row in rows}) == 1
    for row in rows:
        line = row["label"].partition("@")[0] if is_one else row["label"]
        column = _point(row) if is_one else _subject(row)
        marks.setdefault(line if row["fault"] else "no fault", {})[column] = MARKS[row["verdict"]]
    if is_one:
        ordered = sorted(rows, key=lambda row: row["place"] or [])
        columns = list(dict.fromkeys(_point(row) for row in ordered))
    else:
        columns = list(dict.fromkeys(map(_subject, rows)))
    lines = [[name, *(cells.get(c, MISSING) for c in columns)] for name, cells in marks.items()]
    return Table(title, ["Fault", *columns], lines)


def lessons(saved: SavedTest | None) -> list[ShownFailure]:
    return [
        ShownFailure(
            _subject(row),
            row["label"],
            row["reason"],
            timeline_of(row["evidence"], whole=False),
            "\n".join(side_by_side(row["facts"])),
            row["repeat"],
            row["fix"] or "",
            row.get("recipe", ""),
            [
                (f"{link['impl']}/{Path(link['file']).name}:{link['line']}", link["why"])
                for link in row["hardening"]
            ],
        )
        for row in (saved["results"] if saved else ())
        if has_failed(row)
    ]


def _point(row: RecordingRun) -> str:
    return str(row["at"]) if row["place"] else "whole run"


def _subject(row: RecordingRun) -> str:
    return str(row["subject"]) if row["impl"] == PROGRAM else f"{row['impl']} {row['profile']}"
