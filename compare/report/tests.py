"""A saved `compare test` for a report: the table of its faults, and what each failure teaches."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from compare.evidence.timeline import Line
from compare.report.table import MISSING, Table
from compare.results import Document, Row
from compare.testing.saved import PROGRAM, has_failed, story_of

MARKS = {"pass": "pass", "fail": "FAIL", "error": "ERROR", "not_applicable": "n/a"}


@dataclass(frozen=True)
class Lesson:
    """One failure. All of it is plain text, and some is the user's or the model's."""

    subject: str
    fault: str
    sentence: str
    timeline: Sequence[Line]
    repeat: str
    fix: str
    hardening: Sequence[tuple[str, str]]
    """Where a framework makes that fix, as `IMPL/hardening.py:LINE`, and why."""


def table(saved: Document | None) -> Table:
    """Takes what `saved_test` gives. It has no rows if there is no test."""
    if not saved:
        return Table("Your own test", [], [])
    rows = saved["results"]
    note = f"{saved['recording']}, played by the stand-in model on {saved['created'][:10]}."
    uncounted = next((f" {row['reason']}" for row in rows if row["code"] == "uncounted"), "")
    made = grid(rows)
    return Table(made.title, made.headers, made.rows, note + uncounted)


def grid(rows: Sequence[Row]) -> Table:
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
    return Table("Your own test", ["Fault", *columns], lines)


def lessons(saved: Document | None) -> list[Lesson]:
    return [
        Lesson(
            _subject(row),
            row["label"],
            row["reason"],
            story_of(row, whole=False),
            row["repeat"],
            row["fix"] or "",
            [
                (f"{link['impl']}/{Path(link['file']).name}:{link['line']}", link["why"])
                for link in row["hardening"]
            ],
        )
        for row in (saved["results"] if saved else ())
        if has_failed(row)
    ]


def _point(row: Row) -> str:
    return str(row["at"]) if row["place"] else "whole run"


def _subject(row: Row) -> str:
    return str(row["subject"]) if row["impl"] == PROGRAM else f"{row['impl']} {row['profile']}"
