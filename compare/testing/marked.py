"""What a test's `compare` marker asks for: a recording, and one run for each fault."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Self

from compare.core.faults.strike import NO_FAULT, Strike
from compare.shared.errors import InputError
from compare.testing.approvals import with_answers_folded
from compare.testing.baseline import Baseline
from compare.testing.planning import ONLY_AN_IMPL, Lacks, StrikePlan, why_not
from compare.testing.play import LATE_REPLY_S
from compare.testing.services.upstreams import read_services
from compare.testing.watching import Watching
from compare.testing.workload import Workload, load_recording

_NO_KILL = "A test cannot kill its own process; use `compare test` for a kill."
_NO_SERVICE = 'No service was named. Add services=["NAME=URL"] to the marker.'


@dataclass
class Marked:
    workload: Workload
    watching: Watching
    env: Sequence[str]
    allow: Sequence[str]
    late_reply_s: float
    runs: dict[str, Strike | None] = field(default_factory=lambda: {NO_FAULT: None})
    approve: str | None = None
    decline: str | None = None
    are_named: bool = False
    required: Sequence[Sequence[Strike]] = ()
    """For each required fault, the runs that would try it."""
    baselines: dict[object, Baseline] = field(default_factory=dict)
    """By the test's other parameters. There is none where the run without faults failed."""

    @classmethod
    def read(
        cls,
        folder: Path,
        /,
        recording: str | os.PathLike[str],
        effects: Sequence[str] = (),
        faults: Sequence[str] = (),
        conversation: int = 1,
        *,
        services: Sequence[str] = (),
        idempotency_keys: Sequence[str] = (),
        reads: Sequence[str] = (),
        env: Sequence[str] = (),
        allow: Sequence[str] = (),
        require: Sequence[str] = (),
        failure_replies: Sequence[str] = (),
        approve: str | None = None,
        decline: str | None = None,
        all_points: bool = False,
        patience: float = LATE_REPLY_S,
    ) -> Self:
        """The parameters after `folder` are those of the marker."""
        played = with_answers_folded(load_recording(folder / recording, conversation)[0], approve)
        workload = Workload(played, _each(effects))
        workload = replace(workload, failure_replies=_each(failure_replies))
        watching = Watching(read_services(_each(services)), _each(idempotency_keys), _each(reads))
        marked = cls(
            workload, watching, _each(env), _each(allow), patience, approve=approve, decline=decline
        )
        # Which tools write is not known yet, so each is taken for an effect in turn. A run that
        # needs a write where there is none is skipped.
        tools = dict.fromkeys(call.name for call in played.calls if watching.services)
        writers = map(workload.with_effect, tools)
        guesses = [guess for guess in writers if guess.due] or [workload]
        plans = [StrikePlan(guess, all_points=all_points) for guess in guesses]
        if faults:
            planned = _named(plans, [fault for fault in _each(faults) if fault.lower() != NO_FAULT])
            if any("kill" in strike.fault.abilities for strike in planned):
                raise InputError(_NO_KILL[0].lower() + _NO_KILL[1:-1])
        else:
            planned = [
                strike
                for guess, plan in zip(guesses, plans, strict=True)
                for strike in plan.default()
                # What a service would add is shown as skipped, with the way to get it.
                if not strike.fault.waits
                and why_not(strike, guess, marked.lacks, None) in (None, _NO_SERVICE)
            ]
        marked.are_named = bool(faults and planned)
        marked.required = [_named(plans, [fault]) for fault in _each(require)]
        marked.runs |= {strike.label: strike for strike in chain(planned, *marked.required)}
        return marked

    @property
    def lacks(self) -> Lacks:
        return {
            **ONLY_AN_IMPL,
            "kill": _NO_KILL,
            **dict.fromkeys(("server", "leave"), "It needs a server; use `compare test` for it."),
            **({} if self.approve else {"yes": 'Add approve="MESSAGE" to the marker.'}),
            **({} if self.decline else {"no": 'Add decline="MESSAGE" to the marker.'}),
            "users": "A test speaks as one user; use `compare test` for two.",
            **({} if self.watching.services else {"tools": _NO_SERVICE}),
        }

    def obstacles(self, baseline: Baseline | None) -> list[str | None]:
        return [self._why_not(one, baseline) for one in filter(None, self.runs.values())]

    def requires(self, label: str | None, baseline: Baseline | None) -> bool:
        """A point that cannot take the fault, as a tool that only reads, is let off if one can."""
        for strikes in self.required:
            possible = [one for one in strikes if not self._why_not(one, baseline)]
            if any(one.label == label for one in possible or strikes):
                return True
        return False

    def _why_not(self, strike: Strike, baseline: Baseline | None) -> str | None:
        workload = (baseline and baseline.workload) or self.workload
        return why_not(strike, workload, self.lacks, baseline)


def _named(plans: Sequence[StrikePlan], faults: Sequence[str]) -> list[Strike]:
    return [strike for plan in plans for strike in plan.named(faults)]


def _each(given: Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(dict.fromkeys(given))
