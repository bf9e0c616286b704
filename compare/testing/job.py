"""One `compare test`: its recordings, each swept on a program or on a subject from the lab."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from compare.core.processes.parallel import cores
from compare.core.system.terminal import progress, warn
from compare.shared.errors import InputError
from compare.testing.approvals import is_a_late_yes, with_answers_folded
from compare.testing.expected import Expected
from compare.testing.own_program import OwnProgram
from compare.testing.planning import StrikePlan
from compare.testing.play import LATE_REPLY_S
from compare.testing.programs.commands import Command
from compare.testing.programs.program import Program
from compare.testing.recordings.recording import Recording
from compare.testing.recordings.refusals import did_nothing
from compare.testing.rows import NotTried
from compare.testing.saved import Gathered, Refused
from compare.testing.subjects import KnownFixes
from compare.testing.sweep import Sweep
from compare.testing.watching import Watching, refuse_unwritten
from compare.testing.workload import Workload, load_recording, tool_of


@dataclass(frozen=True)
class Source:
    file: Path
    conversation: int
    recording: Recording

    @property
    def words(self) -> list[str]:
        more = ["--conversation", str(self.conversation)] * (self.conversation > 1)
        return ["compare", "test", str(self.file), *more]


def one_source(file: Path, conversation: int) -> Source:
    recording, has_more = load_recording(file, conversation)
    if has_more and conversation == 1:
        progress(f"{file} holds several conversations. This is the first; see --conversation.")
    return Source(file, conversation, recording)


def every_source(files: Sequence[Path]) -> Iterator[Source]:
    for file in files:
        number, has_more = 0, True
        while has_more:
            try:
                recording, has_more = load_recording(file, number := number + 1)
            except InputError as error:
                raise InputError(
                    f"{error}, or list the recordings as `recordings` in compare.toml"
                ) from None
            yield Source(file, number, recording)


@dataclass
class Job:
    sources: Sequence[Source]
    effects: Sequence[str]
    faults: Sequence[str] = ()
    all_points: bool = False
    timeout_s: float | None = None
    """The agent's own limit on a model request. Without one, no program is left waiting."""
    patience_s: float | None = None
    jobs: int | None = None
    flags: Sequence[str] = ()
    """Those that repeat it, but for `--fault` and the choice of an impl."""
    unplayed: Callable[[], Iterable[Source]] = tuple
    """The project's other recordings, to which some of its effects may belong."""
    failure_replies: Sequence[str] = ()
    required: Sequence[str] = ()
    """Spelt as for `--fault`."""
    cold: bool = False
    """No run is forked from a warm parent."""
    outcome: Gathered = field(default_factory=Gathered)
    timing: dict[str, float] = field(default_factory=dict)
    _wanted: dict[str, set[str]] = field(default_factory=dict, init=False)
    _expected: list[tuple[Source, Expected, Sweep]] = field(default_factory=list, init=False)

    async def on_program(
        self, program: Program, watching: Watching, known_fixes: KnownFixes = lambda _: ()
    ) -> None:
        """Raises InputError if the commands do not fit a recording."""
        subjects = []
        self.sources = [
            replace(source, recording=with_answers_folded(source.recording, program.approve))
            for source in self.sources
        ]
        for source, sweep in self.sweeps():
            own = replace(program, counts=self._counts_for(program, sweep.workload))
            knows_its_timeout = self.timeout_s is not None
            subjects.append(
                (
                    source,
                    sweep,
                    OwnProgram(
                        own,
                        sweep.workload,
                        watching,
                        knows_its_timeout,
                        self.jobs,
                        self.cold or not sweep.has_faults,
                    ),
                )
            )
        for source, sweep, subject in subjects:
            try:
                await sweep.run(subject, [*source.words, *self.flags], known_fixes)
            finally:
                await subject.warmth.close()
            seconds = round(self.timing.get("program_s", 0) + subject.seconds, 2)
            self.timing = {"program_s": seconds, "at_once": subject.slots or cores()}
        # A project may hold conversations that only read, beside those that write.
        is_due = not all(_ends_declined(sweep.workload) for _, sweep, _ in subjects)
        if watching.services and is_due and len(self.sources) >= len([*self.unplayed()]):
            refuse_unwritten(self.outcome.runs)
        if program.approve and len(self.sources) >= len([*self.unplayed()]):
            self._refuse_unasked(program.approve, [sweep for _, sweep, _ in subjects])
        self.refuse_untried()

    def _refuse_unasked(self, yes: str, sweeps: Sequence[Sweep]) -> None:
        """A program that has lost its approval step would pass, with those faults not tried."""
        has_passed = all(run["verdict"] != "fail" for run in self.outcome.runs if not run["fault"])
        if has_passed and not any(
            sweep.was_asked or any(is_a_late_yes(t, yes) for t in sweep.workload.recording.turns)
            for sweep in sweeps
        ):
            words = "the program never stopped to ask; make it wait for a yes, or drop --approve"
            raise Refused(InputError(words), self.outcome.runs)

    def sweeps(self, *, flat: bool = False) -> list[tuple[Source, Sweep]]:
        """With `flat`, one agent makes the calls of the recorded sub-agents itself."""
        sweeps = []
        called = {call.name for source in self.sources for call in source.recording.calls}
        if set(self.effects) - called:
            called |= {call.name for source in self.unplayed() for call in source.recording.calls}
        for source in self.sources:
            # The workload refuses an effect that it never calls, unless that is another's.
            others = called - {call.name for call in source.recording.calls}
            effects = tuple(
                name for name in dict.fromkeys(self.effects) if tool_of(name) not in others
            )
            workload = Workload(source.recording.flattened() if flat else source.recording, effects)
            workload = replace(workload, failure_replies=tuple(self.failure_replies))
            late_reply_s = self.patience_s or LATE_REPLY_S
            sweeps.append(
                (source, Sweep(workload, self.faults, self.all_points, late_reply_s, self.outcome))
            )
        self._wanted = {fault: _labels_of(fault, sweeps) for fault in self.required}
        self._expected = [
            (one, Expected(one.file, one.conversation), sweep) for one, sweep in sweeps
        ]
        return sweeps

    def gate(self, *, update: bool) -> None:
        """Holds the runs against the required faults and the kept verdicts, or keeps today's."""
        outcome, is_whole = self.outcome, not self.faults
        for source, expected, sweep in self._expected:
            if update and expected.update(sweep.runs, is_whole=is_whole):
                progress(f"The verdicts are kept in {expected.path}.")
            elif update:
                warn(f"no verdict of {source.file} is kept, since it fails with no fault")
            outcome.unmet += expected.hold(sweep.runs, is_whole=is_whole)
        tried = {
            r["label"] for r in outcome.runs if r["verdict"] not in ("not_applicable", "error")
        }
        for fault, labels in self._wanted.items():
            if not labels & tried:
                names = {*labels, *(re.split("[@:]", label)[0] for label in labels)}
                whys = (one["why"] for one in outcome.not_tried if one["fault"] in names)
                why = f"It is required, and was not tried. {next(whys, 'Name it with --fault.')}"
                outcome.unmet.append(NotTried(fault=fault, why=why))

    def _counts_for(self, program: Program, workload: Workload) -> dict[str | None, Command]:
        tools = set(map(tool_of, self.effects))
        unused, sole = tools - set(workload.effects), min(tools) if len(tools) == 1 else None
        counts = (
            {tool or sole: command for tool, command in program.counts.items()}
            if unused
            else program.counts
        )
        return {tool: command for tool, command in counts.items() if tool not in unused}

    def refuse_untried(self) -> None:
        faulted = [run for run in self.outcome.runs if run["fault"]]
        if self.faults and faulted and all(run["verdict"] == "not_applicable" for run in faulted):
            why = faulted[0]["reason"].removesuffix(".")
            words = f"no named fault could be tried ({faulted[0]['label']}: {why}); name another"
            raise Refused(InputError(words), self.outcome.runs)


def _ends_declined(workload: Workload) -> bool:
    """Then it is right that nothing is written."""
    last = next((point for point in reversed(workload.points) if point.call), None)
    return bool(last and last.call and did_nothing(last.call, workload.result(last)))


def _labels_of(fault: str, sweeps: Sequence[tuple[Source, Sweep]]) -> set[str]:
    """Of the runs that would try it. It must fit one of the recordings."""
    labels, errors = set[str](), []
    for _, sweep in sweeps:
        try:
            labels |= {s.label for s in StrikePlan(sweep.workload, all_points=True).named([fault])}
        except InputError as error:
            errors.append(error)
    if errors and not labels:
        raise errors[0]
    return labels
