"""A test's results: gathered, made into a document, and found in one again."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from time import time

import psutil

from compare.core import results
from compare.core.evidence.runs import has_failed
from compare.core.faults.catalog import scenarios_of
from compare.core.faults.strike import NO_FAULT
from compare.core.system import paths
from compare.shared.errors import InputError
from compare.testing.rows import TEST, NotTried, RecordingRun, SavedTest

PROGRAM = "program"
"""Stands where an impl's name would, in results and in `compare show`."""
REFUSED = "refused"
"""The code of a run that ended the test with exit code 2."""


@dataclass
class Gathered:
    """Is filled in as the runs end, so that Ctrl-C loses none."""

    runs: list[RecordingRun] = field(default_factory=list)
    not_tried: list[NotTried] = field(default_factory=list)
    points_left_out: dict[str, int] = field(default_factory=dict)
    """By recording."""
    unmet: list[NotTried] = field(default_factory=list)

    def leave_out(self, fault: str, why: str) -> None:
        if (one := NotTried(fault=fault, why=why)) not in self.not_tried:
            self.not_tried.append(one)


def document(
    outcome: Gathered,
    impls: Sequence[results.DescribedImpl],
    timing: dict[str, float],
    was_interrupted: bool,
) -> SavedTest:
    used, runs = os.times(), outcome.runs
    timing = timing | {
        "wall_s": round(time() - psutil.Process().create_time(), 2),
        "own_cpu_s": round(used.user + used.system, 2),
        "program_cpu_s": round(used.children_user + used.children_system, 2),
    }
    ran = [impl for impl in impls if any(run["impl"] == impl.name for run in runs)]
    saved: SavedTest = {
        **results.header(TEST, ran),
        "model": "standin",
        "recording": ", ".join(dict.fromkeys(run["recording"] for run in runs)),
        "timing": None if impls else timing,
        "not_tried": outcome.not_tried,
        "points_left_out": sum(outcome.points_left_out.values()),
        "unmet": outcome.unmet,
        "results": runs,
    }
    if was_interrupted:
        saved["interrupted"] = True
    if not impls:
        saved["impls"] = [
            {"name": PROGRAM, "framework": "unknown", "version": "unknown", "own_loop": False}
        ]
    return saved


class Refused(InputError):
    """With the runs that led to it."""

    def __init__(self, error: InputError, runs: Sequence[RecordingRun]) -> None:
        super().__init__(*error.args)
        self.runs = runs


def of_a_refusal(error: InputError, hide: Callable[[str], str]) -> SavedTest:
    runs = (
        [run for run in error.runs if run["impl"] == PROGRAM] if isinstance(error, Refused) else []
    )
    if not (runs and runs[-1]["verdict"] == "error"):
        runs.append(
            RecordingRun(
                subject=PROGRAM,
                impl=PROGRAM,
                profile="own",
                recording="",
                fault=None,
                at=None,
                place=None,
                label=NO_FAULT,
                verdict="error",
                reason=hide(str(error)),
                code=REFUSED,
                facts={},
                effects=None,
                expected_effects=0,
                wire=None,
                repeat="",
                fix=None,
                hardening=[],
                evidence=[],
            )
        )
    return document(Gathered(runs), (), {}, was_interrupted=False)


def saved_test(source: Path | None = None) -> SavedTest | None:
    """From `source` if that is a test, else the user's latest."""
    saved = results.load(source, TEST) if source else results.latest(TEST, paths.results_dir())
    return saved if saved and TEST.holds(saved) else None


def find_runs(
    saved: SavedTest | None, fault: str | None, impl: str | None, profile: str | None
) -> list[RecordingRun]:
    """The runs of a fault, spelt as for `--fault`. With none named, those that failed."""
    if not saved:
        raise InputError("no saved test was found; run `compare test` first")
    runs: list[RecordingRun] = [
        {**run, "saved": saved["created"]}
        for run in saved["results"]
        if impl in (None, run["impl"])
        and (run["impl"] == PROGRAM or profile in (None, run["profile"]))
    ]
    if found := [run for run in runs if (_is_of(run, fault) if fault else has_failed(run))]:
        return found
    if refused := [run for run in runs if run.get("code") == REFUSED]:
        return refused
    if runs and not fault:
        raise InputError("no run of the saved test failed; name one with --fault, such as none")
    labels = list(dict.fromkeys(run["label"] for run in sorted(runs, key=has_failed, reverse=True)))
    remedy = f"name one such as {', '.join(labels[:3])}" if runs else "check --impl and --profile"
    raise InputError(f"the saved test has no such run; {remedy}")


def _is_of(run: RecordingRun, spelling: str) -> bool:
    """A scenario's name stands for the fault that it plays."""
    name, _, at = spelling.partition("@")
    point, fault = run.get("at") or "", run.get("fault") or "none"
    is_named = name.lower() in (fault, run["label"].partition("@")[0], *scenarios_of(fault))
    return is_named and at in ("", point, point.partition(":")[0])
