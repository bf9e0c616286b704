"""A test's results as a saved document, and the runs in one."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from time import time
from typing import TYPE_CHECKING, Any, Literal

import psutil
from pydantic import BaseModel, ValidationError

from compare import results
from compare.evidence.shapes import first_fault
from compare.evidence.timeline import Line, timeline
from compare.impls.folders import Impl
from compare.results import Document, Row
from compare.system import paths
from shared.errors import InputError

if TYPE_CHECKING:
    from compare.testing.sweep import Sweep

KIND = "test"
PROGRAM = "program"
"""Stands where an impl's name would, in results and in `compare show`."""
_LONGEST_STORY = 24


class _Link(BaseModel):
    impl: str
    file: str
    line: int
    why: str


class _SavedRun(BaseModel):
    """What `show` and `report` read."""

    subject: str
    impl: str
    profile: str
    fault: str | None
    at: str | None
    place: list[int] | None
    label: str
    verdict: Literal["pass", "fail", "error", "not_applicable"]
    reason: str
    code: str
    repeat: str
    fix: str | None
    hardening: list[_Link]
    evidence: list[dict[str, Any]]


class _SavedTest(BaseModel):
    recording: str
    results: list[_SavedRun]


def document(sweep: "Sweep", rows: list[Row], impls: Sequence[Impl]) -> Document:
    used = os.times()
    timing = sweep.timing | {
        "wall_s": round(time() - psutil.Process().create_time(), 2),
        "own_cpu_s": round(used.user + used.system, 2),
        "program_cpu_s": round(used.children_user + used.children_system, 2),
    }
    saved = results.document(
        KIND,
        [impl for impl in impls if any(row["impl"] == impl.name for row in rows)],
        model="standin",
        recording=sweep.recording.name,
        timing=None if impls else timing,
        results=rows,
    )
    program = {"name": PROGRAM, "framework": "unknown", "version": "unknown", "own_loop": False}
    return saved if impls else saved | {"impls": [program]}


def saved_test(source: Path | None = None) -> Document | None:
    """From `source` if that is a test, else the user's latest."""
    saved = results.load(source) if source else results.latest(KIND, paths.results_dir())
    if not saved or saved.get("kind") != KIND:
        return None
    try:
        _SavedTest.model_validate(saved)
    except ValidationError as error:
        raise InputError(
            f"{source or 'your latest test'} is damaged ({first_fault(error)}); "
            "run `compare test` again"
        ) from None
    return saved


def has_failed(row: Row) -> bool:
    return row["verdict"] in ("fail", "error")


def find_runs(
    saved: Document | None, fault: str | None, impl: str | None, profile: str | None
) -> list[Row]:
    """The runs of a fault, spelt as for `--fault`. With none named, those that failed."""
    if not saved:
        raise InputError("no saved test was found; run `compare test` first")
    rows = [
        row | {"saved": saved["created"]}
        for row in saved["results"]
        if impl in (None, row["impl"])
        and (row["impl"] == PROGRAM or profile in (None, row["profile"]))
    ]
    if found := [row for row in rows if (_is_of(row, fault) if fault else has_failed(row))]:
        return found
    if rows and not fault:
        raise InputError("no run of the saved test failed; name one with --fault, such as none")
    labels = list(dict.fromkeys(row["label"] for row in sorted(rows, key=has_failed, reverse=True)))
    remedy = f"name one such as {', '.join(labels[:3])}" if rows else "check --impl and --profile"
    raise InputError(f"the saved test has no such run; {remedy}")


def _is_of(row: Row, fault: str) -> bool:
    name, _, at = fault.partition("@")
    point = row["at"] or ""
    names = (row["fault"], row["label"].partition("@")[0])
    return name.lower() in names and at in ("", point, point.partition(":")[0])


def story_of(row: Row, *, whole: bool = True) -> list[Line]:
    """A run's timeline. Unless `whole`, the middle of a long one is left out."""
    lines = [
        Line(line.ms, "user" if line.actor == "passenger" else line.actor, line.text, line.request)
        for line in timeline(results.load_events(row["evidence"]))
    ]
    for at in [at for at, line in enumerate(lines) if line.actor == "fault" and at]:
        # A request is noted as it arrives, but the fault is what explains its answer.
        lines[at - 1 : at + 1] = replace(lines[at], ms=lines[at - 1].ms), lines[at - 1]
    if whole or len(lines) <= _LONGEST_STORY:
        return lines
    struck = next((at for at, line in enumerate(lines) if line.actor == "fault"), 0)
    start, half = max(0, struck - _LONGEST_STORY // 3), _LONGEST_STORY // 2
    head, rest = lines[start : start + half], lines[start + half :]
    gap = [Line(rest[0].ms, "...", f"{len(rest) - half} more steps")] if rest[half:] else []
    return [*head, *gap, *rest[-half:]]
