"""A judged play as its result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

from compare.core import results
from compare.core.evidence import tally
from compare.core.evidence.events import Event, Exchange, Incident
from compare.core.evidence.verdicts import Finding
from compare.core.faults.strike import NO_FAULT
from compare.core.wire.hiding import hidden
from compare.testing.effects import Effects
from compare.testing.hints import for_a_stall
from compare.testing.play import Play
from compare.testing.remedies import MadeWith, recipe_for, remedy
from compare.testing.rows import RecordingRun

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
        users = 2 if strike and strike.fault.second_user else 1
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
            code=finding.code or ("" if play.workload.effects or play.sees_writes else "uncounted"),
            facts=finding.facts,
            effects=sum(happened.values()) if happened else None,
            effects_by_tool=happened,
            expected_effects=sum(play.workload.expected.values()) * users,
            wire=calls[0].wire if calls else None,
            blocked=tally.blocked_hosts(play.events),
            repeat="",
            fix=remedy(finding.code, strike) if finding.verdict == "fail" else None,
            hardening=[],
            evidence=results.dump_events(_near_the_fault(play.events)) if with_evidence else [],
        )
        if finding.code == "stalled" and not (strike and "stalled" in strike.fault.cures):
            run["fix"] = for_a_stall(play.events, is_running_away=play.is_running_away)
        # The guard cures what goes wrong at a tool. Elsewhere, a fault may need its own fix.
        has_own_fix = strike and finding.code in strike.fault.cures and strike.fault.edge != "tool"
        if finding.code == "effect_repeated" and not has_own_fix:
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
