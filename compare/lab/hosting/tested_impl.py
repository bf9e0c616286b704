"""What the lab gives `compare test`: an impl as a subject, and the fixes that impls make."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from compare.core.desk import EffectSpec
from compare.core.evidence.verdicts import Finding
from compare.core.faults.catalog import scenarios_of
from compare.core.faults.fault import Fault
from compare.core.wire.standin import StandIn
from compare.lab.hosting.controls import controls_of
from compare.lab.hosting.host import Host
from compare.lab.hosting.parents import WarmParents
from compare.lab.hosting.session import Session
from compare.lab.hosting.workers import Worker
from compare.lab.impls.expected import still_failed
from compare.lab.impls.folders import Impl
from compare.lab.impls.source import fixes
from compare.lab.impls.variant import Variant
from compare.shared.protocol import Decision
from compare.testing.effects import Effects
from compare.testing.job import Job
from compare.testing.planning import NO_CLIENT, Lacks
from compare.testing.play import Play
from compare.testing.recipes.frameworks import frameworks
from compare.testing.recordings.playback import RecordedCall, RecordedTools
from compare.testing.remedies import MadeWith
from compare.testing.rows import Link

_THREAD = "test"
_TIMEOUT_S = 2


class _FaultyTools(RecordedTools):
    """They count the effects, and take the run's strike. A call's key is its point's name."""

    def __init__(self, play: Play) -> None:
        # An effect stands where the payment does, so it meets the framework's approval and fixes.
        super().__init__(play.workload.recording, needs_approval=play.workload.effects)
        specs = {
            tool: EffectSpec(
                apart=tuple(play.workload.telling_apart(tool, play.workload.points)[0])
            )
            for tool in play.workload.effects
        }
        self.briefing = replace(self.briefing, effects=specs)
        self.events, self._play = play.events, play
        self._points = {point.name: point for point in play.workload.points}
        play.counted, play.sees_writes = dict.fromkeys(play.workload.effects, 0), True

    def recorded(self, name: str) -> Iterable[RecordedCall]:
        """By how near each is to where the script stands."""
        placed = (one for one in reversed(self._play.model.requests) if one.step is not None)
        turn, step = next(((one.turn, one.step or 0) for one in placed), (0, 0))
        points = sorted(
            (point for point in self._points.values() if point.step == name),
            key=lambda p: (abs(p.turn - turn), abs((p.number or 0) - step), self.runs[p.name]),
        )
        return (
            RecordedCall(p.name, p.call, self._play.workload.result(p)) for p in points if p.call
        )

    async def run(self, thread: str, recorded: RecordedCall) -> str:
        point, run = self._points[recorded.key], super().run

        async def commit() -> str:
            if point in self._play.workload.due:
                self._play.counted[point.step] += 1
            return await run(thread, recorded)

        return await self._play.run_tool(thread, point, commit)

    def approve(self, thread: str, name: str, arguments: dict[str, Any]) -> Decision:
        if nearest := self.nearest(name, arguments):
            self._play.model.injector.approve(self._play.model.due_at(nearest.key))
        return super().approve(thread, name, arguments)


class HostedImpl:
    knows_its_timeout = True

    def __init__(
        self,
        impl: Impl,
        variant: Variant,
        host: Host,
        parents: WarmParents,
        timeout_s: float | None,
        slots: int | None,
    ) -> None:
        """`timeout_s` is of a request that the model leaves unanswered."""
        self.name = self.impl = impl.name
        self.profile: str = variant.profile
        self.slots = slots
        self.made_with: MadeWith = "python", impl.name if impl.name in frameworks() else None
        self.lacks: Lacks = {
            "client": "An impl's tools have no client that could give up, so it equals lose_reply.",
            **dict.fromkeys(
                (*NO_CLIENT, "stop"), "It is for a program. `compare check` tries this on an impl."
            ),
            "users": "An impl's recorded tools act for no user, so two cannot be told apart.",
        }
        self._impl, self._variant, self._host, self._parents = impl, variant, host, parents
        self._timeout_s = timeout_s or _TIMEOUT_S

    async def play(self, play: Play) -> None:
        # The recorded model had no limit of calls, so the impl's is lifted clear of the recording.
        longest = max(len(turn.steps) for turn in play.workload.recording.turns)
        limits = replace(
            self._variant.limits, model_calls=self._variant.limits.model_calls + longest
        )
        if play.strike and play.strike.fault.waits:
            limits = replace(limits, timeout_s=self._timeout_s)
        variant = replace(self._variant, limits=limits)
        async with (
            Worker(self._impl, variant, parents=self._parents) as worker,
            Session(
                self._host, worker, variant, _FaultyTools(play), StandIn(play.model.respond)
            ) as session,
        ):
            play.model.injector.controls = controls_of(lambda: session)
            await play.converse(partial(session.say, _THREAD))

    async def vet(self, baseline: Play, finding: Finding, effects: Effects) -> None:
        pass

    def may_have_met(self, play: Play, finding: Finding) -> bool:
        return False

    def hide(self, text: str) -> str:
        return text


async def run_on_impls(job: Job, columns: Sequence[tuple[Impl, Variant]]) -> None:
    sweeps = job.sweeps(flat=True)
    async with Host() as host, WarmParents() as parents:
        for impl, variant in columns:
            subject = HostedImpl(impl, variant, host, parents, job.timeout_s, job.jobs)
            name = impl.name if impl.is_bundled else str(impl.folder)
            flags = [*job.flags, "--impl", name, "--profile", variant.profile]
            for source, sweep in sweeps:
                await sweep.run(subject, [*source.words, *flags], partial(known_fixes, [impl]))
            await parents.release(impl)
    job.refuse_untried()


def known_fixes(impls: Iterable[Impl], fault: Fault) -> Iterator[Link]:
    """No fix is cited that does not hold."""
    names = set(scenarios_of(fault.name))
    for impl in impls:
        for fix in fixes(file := impl.folder / "hardening.py"):
            if (mended := names & set(fix.names)) and not still_failed(impl, mended):
                yield Link(impl=impl.name, file=str(file), line=fix.line, why=fix.why)
