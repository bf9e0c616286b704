"""A judged play as its result."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import time
from typing import TYPE_CHECKING, cast

import psutil

from compare.core import results
from compare.core.evidence import tally
from compare.core.evidence.events import Event, Exchange, Incident
from compare.core.evidence.runs import has_failed
from compare.core.evidence.verdicts import Finding
from compare.core.faults.strike import NO_FAULT
from compare.core.system import paths
from compare.core.wire.hiding import hidden
from compare.shared.errors import InputError
from compare.testing.effects import Effects
from compare.testing.play import Play
from compare.testing.remedies import MadeWith, recipe_for, remedy
from compare.testing.rows import TEST, RecordingRun, SavedTest

_KEPT_REQUESTS = 40
"""Each request holds the whole history, so those of a long run far from its fault are left out."""


@dataclass(frozen=True)
class Judged:
    play: Play
    finding: Finding
    effects: Effects = field(default_factory=Effects)

    def result(
        self,
        name: str,
        impl: str,
        profile: str,
        hide: Callable[[str], str],
        made_with: MadeWith,
        *,
        with_evidence: bool,
    ) -> RecordingRun:
        play, finding, strike = self.play, self.finding, self.play.strike
        point, happened = strike.point if strike else None, self.effects.happened
        calls = tally.llm_calls(play.events)
        run = RecordingRun(
            subject=name,
            impl=impl,
            profile=profile,
            recording=play.workload.recording.name,
            fault=strike.fault.name if strike else None,
            at=strike.at if strike else None,
            place=[0 if at is None else at + 1 for at in (point.turn, point.number, point.index)]
            if point
            else None,
            label=strike.label if strike else NO_FAULT,
            verdict=finding.verdict,
            reason=finding.reason,
            code=finding.code or ("" if play.workload.effects else "uncounted"),
            facts=finding.facts,
            effects=sum(happened.values()) if happened else None,
            effects_by_tool=happened,
            expected_effects=sum(play.workload.expected.values()),
            wire=calls[0].wire if calls else None,
            blocked=tally.blocked_hosts(play.events),
            repeat="",
            fix=remedy(finding.code, strike) if finding.verdict == "fail" else None,
            hardening=[],
            evidence=results.dump_events(_near_the_fault(play.events)) if with_evidence else [],
        )
        if finding.code == "effect_repeated":
            run["recipe"] = recipe_for(play, finding.facts, made_with)
        return cast(RecordingRun, hidden(run, hide))


def _near_the_fault(events: Sequence[Event]) -> list[Event]:
    places = [at for at, event in enumerate(events) if isinstance(event, Exchange)]
    faults = (at for at, e in enumerate(events) if isinstance(e, Incident) and e.what == "fault")
    struck = next(faults, len(events))
    kept = set(sorted(places, key=lambda at: abs(at - struck))[:_KEPT_REQUESTS])
    return [
        replace(event, request="", history=None)
        if isinstance(event, Exchange) and at not in kept
        else event
        for at, event in enumerate(events)
    ]


if TYPE_CHECKING:
    from compare.testing.sweep import Outcome

PROGRAM = "program"
"""Stands where an impl's name would, in results and in `compare show`."""


def document(
    outcome: "Outcome",
    impls: Sequence[results.Measured],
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
        "results": runs,
    }
    if was_interrupted:
        saved["interrupted"] = True
    if not impls:
        saved["impls"] = [
            {"name": PROGRAM, "framework": "unknown", "version": "unknown", "own_loop": False}
        ]
    return saved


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
    if runs and not fault:
        raise InputError("no run of the saved test failed; name one with --fault, such as none")
    labels = list(dict.fromkeys(run["label"] for run in sorted(runs, key=has_failed, reverse=True)))
    remedy = f"name one such as {', '.join(labels[:3])}" if runs else "check --impl and --profile"
    raise InputError(f"the saved test has no such run; {remedy}")


def _is_of(run: RecordingRun, spelling: str) -> bool:
    """A scenario's name stands for the fault that it lays."""
    from compare.core.faults.catalog import scenarios_of

    name, _, at = spelling.partition("@")
    point, fault = run.get("at") or "", run.get("fault") or "none"
    is_named = name.lower() in (fault, run["label"].partition("@")[0], *scenarios_of(fault))
    return is_named and at in ("", point, point.partition(":")[0])
