"""One recording on one subject: the baseline, and then a run for each planned fault."""

import shlex
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

from compare.core.evidence.breaches import Breach
from compare.core.evidence.verdicts import Finding, found
from compare.core.faults.strike import NO_FAULT, Strike
from compare.core.processes.parallel import cores
from compare.core.sweep import run_sweep
from compare.core.system.terminal import progress_bar
from compare.shared.errors import InputError
from compare.testing.baseline import Baseline
from compare.testing.planning import StrikePlan, on_each_write, why_not
from compare.testing.play import LATE_REPLY_S, Play
from compare.testing.rows import RecordingRun
from compare.testing.rules import judge
from compare.testing.runs import Judged
from compare.testing.saved import REFUSED, Gathered, Refused
from compare.testing.subjects import KnownFixes, Subject
from compare.testing.workload import Workload

_NO_TIMEOUT = "Give your program's own limit on a model request as --timeout."


@dataclass
class Sweep:
    workload: Workload
    faults: Sequence[str] = ()
    """As `--fault` spells them. None at all means the default sweep."""
    all_points: bool = False
    late_reply_s: float = LATE_REPLY_S
    outcome: Gathered = field(default_factory=Gathered)

    def __post_init__(self) -> None:
        self.runs: list[RecordingRun] = []
        """Its own among those of `outcome`."""
        self.was_asked = False
        """Whether the subject stopped to ask in the run without faults."""
        self._named = [fault for fault in self.faults if fault.lower() != NO_FAULT]
        # Refuse a misspelt fault before anything runs. Where the asides are is not known yet.
        StrikePlan(self.workload).named([fault for fault in self._named if "@aside" not in fault])

    @property
    def has_faults(self) -> bool:
        return bool(self._named or not self.faults)

    async def run(self, subject: Subject, command: Sequence[str], known_fixes: KnownFixes) -> None:
        """`command` repeats it, but for `--fault`."""
        baseline: Baseline | None = None
        advance: Callable[[], None] = lambda: None  # noqa: E731
        start, order = len(self.outcome.runs), [NO_FAULT]
        to_play_alone: list[Strike] = []

        async def play(strike: Strike | None) -> Judged:
            nonlocal baseline
            one = Play(self.workload, strike, baseline, self.late_reply_s)
            if strike and (why := why_not(strike, self.workload, subject.lacks, baseline)):
                return Judged(one, found("not_applicable", Breach("cannot_strike", why=why)))
            await subject.play(one)
            finding, effects = judge(one)
            if not strike:
                try:
                    second = await subject.vet(one, finding, effects)
                except InputError as error:
                    keep(None, Judged(one, Finding("error", str(error), REFUSED), effects))
                    raise Refused(error, self.outcome.runs) from None
                baseline = one.taught().with_second(second.events) if second else one.taught()
                one.model.prompts.clear()
                self.was_asked = bool(baseline.gates.tools)
                self.workload = one.workload
            return Judged(one, finding, effects)

        def plan(_: Judged) -> list[Strike]:
            nonlocal advance
            assert baseline
            planned = self._planned(subject, baseline)
            order.extend(strike.label for strike in planned)
            advance = stack.enter_context(progress_bar(f"Faults on {subject.impl}", len(planned)))
            return planned

        def keep(strike: Strike | None, judged: Judged) -> None:
            self._keep(subject, judged, command, known_fixes)
            advance()

        def keep_unless_met(strike: Strike | None, judged: Judged) -> None:
            if strike and subject.may_have_met(judged.play, judged.finding):
                to_play_alone.append(strike)
            else:
                keep(strike, judged)

        with ExitStack() as stack:
            try:
                await run_sweep(play, plan, keep_unless_met, lambda: subject.slots or cores())
                for strike in to_play_alone:
                    keep(strike, await play(strike))
            finally:
                runs = self.outcome.runs
                runs[start:] = sorted(runs[start:], key=lambda run: order.index(run["label"]))

    def _planned(self, subject: Subject, baseline: Baseline) -> list[Strike]:
        asides = {request.turn for request in baseline.requests if request.step is None}
        plan = StrikePlan(self.workload, asides, self.all_points)
        if not self.has_faults:
            return []
        if not self._named or any("@" not in fault for fault in self._named):
            self.outcome.points_left_out[self.workload.recording.name] = len(plan.points) - len(
                plan.chosen
            )
        if self._named:
            planned = [
                one
                for fault in self._named
                for one in (
                    plan.named([fault])
                    if "@" in fault
                    else on_each_write(plan.named([fault]), baseline)
                )
            ]
            return list({strike.label: strike for strike in planned}.values())
        obstacles = {}
        planned = []
        for strike in on_each_write(plan.default(), baseline):
            why = why_not(strike, self.workload, subject.lacks, baseline)
            if why := why or (
                _NO_TIMEOUT if strike.fault.waits and not subject.knows_its_timeout else None
            ):
                # An effect that is counted, but out of reach, is news even if another is struck.
                is_one_of_several = strike.fault.on == "tool" and not set(
                    strike.fault.abilities
                ) & set(subject.lacks)
                obstacles[strike.label if is_one_of_several else strike.fault.name] = why
            else:
                planned.append(strike)
        for name, why in obstacles.items():
            if all(strike.fault.name != name for strike in planned):
                self.outcome.leave_out(name, why)
        return planned

    def _keep(
        self, subject: Subject, judged: Judged, command: Sequence[str], known_fixes: KnownFixes
    ) -> None:
        strike, finding = judged.play.strike, judged.finding
        is_asked_for = not strike or strike.label in self._named
        run = judged.result(
            subject.name,
            subject.impl,
            subject.profile,
            subject.hide,
            subject.made_with,
            with_evidence=is_asked_for or finding.verdict != "pass",
        )
        run["repeat"] = shlex.join([*command, "--fault", run["label"]])
        # A wrong effect has a recipe in place of links.
        if strike and finding.verdict == "fail" and not finding.code.startswith("effect_"):
            run["hardening"] = list(known_fixes(strike.fault))
        elif finding.verdict == "not_applicable":
            self.outcome.leave_out(run["label"], run["reason"])
        self.outcome.runs.append(run)
        self.runs.append(run)
