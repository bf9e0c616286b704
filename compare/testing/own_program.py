"""A user's own program as a subject."""

import contextlib
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from compare.core.evidence import tally
from compare.core.evidence.events import Replied, ServiceCall
from compare.core.evidence.messages import ToolSpec
from compare.core.evidence.verdicts import Finding
from compare.core.faults.fault import Ability
from compare.core.faults.injector import Controls
from compare.core.processes.parallel import Room
from compare.core.wire.recorder import Recorder
from compare.core.wire.standin import StandIn
from compare.shared.errors import InputError
from compare.testing import second_user
from compare.testing.baseline import Personal
from compare.testing.effects import Effects, effects_of
from compare.testing.hints import never_called, never_offered
from compare.testing.planning import NO_CLIENT, NO_SERVICE, ONLY_AN_IMPL
from compare.testing.play import Play
from compare.testing.programs.counting import NoCount
from compare.testing.programs.program import Program
from compare.testing.programs.redirects import listening
from compare.testing.programs.running import Running
from compare.testing.programs.secrets import Secrets
from compare.testing.programs.waiting import Habits
from compare.testing.programs.warmth import Warmth
from compare.testing.recipes import framework_of, language_of
from compare.testing.recordings.playback import offered_name
from compare.testing.remedies import MadeWith
from compare.testing.rules import judge
from compare.testing.saved import PROGRAM
from compare.testing.watching import (
    CountsByCall,
    Watching,
    counted_tools,
    has_heard_of_others,
    refuse_unseen,
)
from compare.testing.workload import Workload


class OwnProgram:
    impl, profile = PROGRAM, "own"

    def __init__(
        self,
        program: Program,
        workload: Workload,
        watching: Watching,
        knows_its_timeout: bool,
        jobs: int | None,
        is_cold: bool = False,
    ) -> None:
        """Raises InputError if an effect could not be seen."""
        passwords = Secrets(one for service in watching.services for one in service.passwords)
        self.name = program.name
        self.hide: Callable[[str], str] = lambda text: program.hide(passwords.hide(text))
        self.made_with: MadeWith = language_of(source := _source_of(program)), framework_of(source)
        self.knows_its_timeout = knows_its_timeout
        self.slots: int | None = (jobs or 1) if program.runs_apart else 1
        self._room: Room | None = None
        self._may_widen = program.runs_apart and not jobs
        if not watching.is_live:  # Or else the runs without faults must show that it is safe.
            self._widen()
        self.lacks: dict[Ability, str] = dict(ONLY_AN_IMPL)
        is_served = program.start and program.sender
        has = {
            "yes": program.yes,
            "no": program.no,
            "server": is_served,
            "leave": is_served,
        }
        self.lacks |= {name: why for name, why in NO_CLIENT.items() if not has[name]}
        if not watching.services:
            self.lacks["tools"] = NO_SERVICE
        if not program.can_overlap:
            self.lacks["overlap"] = "Messages on standard input come one at a time."
        has_thread = [bool(one and one.has("thread")) for one in (program.sender, program.start)]
        self._has_users = has_thread == [True, False]
        self.lacks["users"] = self.lacks.get("tools") or (
            second_user.ALIKE if self._has_users else second_user.NO_THREAD
        )
        self._personal = Personal()
        self.seconds = 0.0
        """For how long the program has run in all."""
        self._program, self._watching = program, watching
        self._counts = counted_tools(workload, program.counts, watching, "--count {}=COMMAND")
        self._counted_at_first: dict[str, int] = {}
        self._habits: Habits | None = None
        self.warmth = Warmth(program, is_wanted=not is_cold)
        """Close it after the last run."""
        self._logged = ""

    async def play(self, play: Play, thread: str = "") -> None:
        play.personal = self._personal
        recorder = Recorder(StandIn(play.model.respond), play.events.append)
        begun: list[Running] = []
        async with (
            self._room.entered(lambda: not begun or begun[0].is_busy())
            if self._room
            else contextlib.nullcontext(),
            listening(recorder.handle) as origin,
            self._watching.fronts(play) as fronts,
            Running(
                self._program,
                origin,
                play.events,
                fronts.variables,
                fronts.ports,
                self._habits,
                warmth=self.warmth,
            ) as running,
        ):
            begun.append(running)
            play.model.injector.controls = Controls(running.kill, terminate=running.terminate)
            play.client, running.asking.is_open = running.client(), play.conversation.may_be_asking
            running.is_running_away = lambda: play.is_running_away
            running.is_unfinished, running.is_held = (
                lambda: play.is_unfinished,
                lambda: play.is_held,
            )
            before = {tool: await self._count_before(running, tool) for tool in self._counts}
            by_call = CountsByCall(play, lambda tool: running.peek(self._counts[tool]), before)
            await second_user.converse(play, partial(running.say, thread=thread))
            await running.settle()
            await fronts.settle()
            self._logged = self._logged if play.strike else running.last_exception()
            seen = effects_of(play, play.events).happened
            if any(seen.get(tool, due) < due for tool, due in play.workload.expected.items()):
                await running.wait_long()
            try:
                for tool, key in self._counts.items():
                    play.counted[tool] = await running.count(key) - before[tool]
            except NoCount as error:
                play.trouble = str(error)
            by_call.conclude()
            await self.warmth.end_of_run(running.habits)
        self._habits = running.habits
        self.seconds += running.seconds

    async def vet(self, baseline: Play, finding: Finding, effects: Effects) -> Play | None:
        self._refuse_misfit(baseline, finding)
        if finding.verdict not in ("pass", "unverified"):
            return None
        refuse_unseen(baseline, effects, "--count {}=COMMAND")
        shares_a_count = self._counts and not self._program.counts_apart
        second = await self._forked_like(baseline, finding, effects)
        if not (effects.accounts or shares_a_count):
            return None
        if not second:
            await self.play(second := Play(baseline.workload))
        again, seen = judge(second)
        if again.verdict not in ("pass", finding.verdict) or seen.happened != effects.happened:
            what = again.reason.removeprefix("With no fault, ") or "an effect made no write"
            remedy = (
                "check --reset" if self._program.reset else "add --reset COMMAND, to undo a run"
            )
            raise InputError(
                f"the run without faults passed once, and not again ({what.removesuffix('.')}), "
                f"so one run leaves something for the next; {remedy}"
            )
        if self._has_users:
            await self._learn_whose(baseline, second)
        has_heard = has_heard_of_others(baseline, finding) or has_heard_of_others(second, again)
        if self._watching.is_all_http and not (self._program.reset or has_heard):
            self._widen()
        return second

    def may_have_met(self, play: Play, finding: Finding) -> bool:
        return bool(self._room) and self._watching.is_live and has_heard_of_others(play, finding)

    def _widen(self) -> None:
        if self._may_widen and not self._room:
            self._room = Room()
            self.slots = self._room.most

    async def _learn_whose(self, first: Play, second: Play) -> None:
        """What differs between two users may only be new in each run. The first again shows it."""
        named, unsure = second_user.telling_apart(first, second)
        self._personal = Personal(named)
        if unsure:
            await self.play(again := Play(first.workload), second_user.users_of(first.events)[0])
            self._personal = second_user.with_owners(named, unsure, first, second, again)
        if self._personal.places:
            del self.lacks["users"]

    async def _forked_like(self, cold: Play, finding: Finding, effects: Effects) -> Play | None:
        """A forked run without faults, if it is like the cold one. If not, all runs are cold."""
        if not await self.warmth.warm():
            return None
        await self.play(forked := Play(cold.workload))
        due, seen = _outline(cold, finding, effects), _outline(forked, *judge(forked))
        if what := next((name for name in due if due[name] != seen[name]), None):
            await self.warmth.go_cold(f"a forked run without faults differed in its {what}")
            return None
        return forked

    async def _count_before(self, running: Running, tool: str) -> int:
        """A count of a run's own starts the same each time, so it is asked for once."""
        if tool not in self._counted_at_first or not self._program.counts_apart:
            try:
                self._counted_at_first[tool] = await running.count(self._counts[tool])
            except NoCount:
                self._counted_at_first[tool] = 0  # What it counts in may not exist yet.
        return self._counted_at_first[tool]

    def _refuse_misfit(self, first: Play, finding: Finding) -> None:
        error = tally.only(Replied, first.events)[-1].error
        if not tally.llm_calls(first.events):
            raise never_called(first.events, self._logged)
        if finding.code.startswith("service_") or finding.code == "our_failure":
            raise InputError(self.hide(finding.reason))
        requests = first.model.requests
        names = dict.fromkeys(name for request in requests for name in request.tools)
        offered = [ToolSpec(name, "", {}) for name in names]
        for call in first.workload.recording.calls if requests and (names or not error) else ():
            if offered_name(call.name, offered) not in names:
                tool, remedy = f"the recorded tool {call.name}", "add or rename it, or record again"
                raise never_offered(tool, list(names), first.events, self._logged, remedy)
        if first.trouble and not error:
            raise InputError(first.trouble)


def _outline(play: Play, finding: Finding, effects: Effects) -> dict[str, object]:
    """What is the same in each run without faults, though ids and times are not."""
    return {
        "verdict": (finding.verdict, finding.code),
        "effects": effects.happened,
        "model requests": Counter(play.model.requests),
        "service requests": {call.route for call in tally.only(ServiceCall, play.events)},
        "errors": [bool(reply.error) for reply in tally.only(Replied, play.events)],
        "blocked hosts": set(tally.blocked_hosts(play.events)),
    }


def _source_of(program: Program) -> str:
    """Its command, and the start of each script that this names."""
    command = program.start or program.run
    assert command
    texts = [command.text]
    for word in (word for word in command.words if word.endswith((".py", "js", "ts"))):
        with (
            contextlib.suppress(OSError),
            Path(program.folder or "", word).open(errors="replace") as file,
        ):
            texts.append(file.read(20_000))
    return "\n".join(texts)
