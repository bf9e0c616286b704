"""A recording as a test plays it: loaded from its file, with its effects and its points."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, islice
from pathlib import Path

from compare.core.evidence.messages import ToolCall, ToolResult
from compare.core.faults.strike import Point
from compare.shared.errors import InputError
from compare.shared.protocol import Limits
from compare.testing.recordings.files import read_file
from compare.testing.recordings.recording import Recording, Skipped
from compare.testing.recordings.refusals import did_nothing
from compare.testing.recordings.tool_results import Likeness, content, likeness
from compare.testing.services.ledger import values_in

_LIMITS = Limits(model_calls=60, retries=15)
"""Past these, a loop or a retry counts as one without end. The usual defaults are well below."""


@dataclass(frozen=True)
class Workload:
    recording: Recording
    effects: tuple[str, ...] = ()
    """The tools that the user named, where `sql:2` names one call, and those seen to write."""
    unnamed: frozenset[str] = frozenset()
    """Those of the effects that were only seen to write."""
    reading: frozenset[str] = frozenset()
    """The names of the points at which an effect's tool only reads."""
    failure_replies: tuple[str, ...] = field(default=(), kw_only=True)
    """Words by which the program itself tells the user that it did not act."""

    def __post_init__(self) -> None:
        if calls := {name for name in self.effects if tool_of(name) != name}:
            self._keep_to(calls)
        called = dict.fromkeys(call.name for call in self.recording.calls)
        for effect in (effect for effect in self.effects if effect not in called):
            remedy = f"name one of {', '.join(called)}" if called else "it calls no tool at all"
            raise InputError(
                f"the effect {effect} is never called in {self.recording.name}; {remedy}"
            )

    def _keep_to(self, calls: set[str]) -> None:
        for name in calls - {point.name for point in self.points}:
            raise InputError(f"{self.recording.name} has no call {name}; check its name and number")
        tools = set(map(tool_of, calls))
        others = {point.name for point in self.points if point.step in tools} - calls
        object.__setattr__(self, "reading", self.reading | others)
        object.__setattr__(self, "effects", tuple(dict.fromkeys(map(tool_of, self.effects))))

    def with_effect(self, tool: str) -> "Workload":
        if tool in self.effects:
            return self
        return replace(self, effects=(*self.effects, tool), unnamed=self.unnamed | {tool})

    def with_reads(self, wrote: Collection[str], tools: Collection[str]) -> "Workload":
        """`wrote` names the points at which `tools` were seen to write.

        Another call of theirs is a read if the recording answers it unlike each of those. If it
        is answered alike, its write is missing.
        """
        reading = {
            point.name
            for point in self.due
            if point.step in tools
            and point.name not in wrote
            and (writers := [p for p in self.due if p.step == point.step and p.name in wrote])
            and not any(self.are_alike(point, writer) for writer in writers)
        }
        return replace(self, reading=self.reading | reading) if reading else self

    def are_alike(self, one: Point, other: Point) -> bool:
        """Whether the recording answers two calls in the same form."""
        results = [self.result(one), self.result(other)]
        if len({result.text.strip() == "[]" for result in results}) > 1:
            return False  # Rows, and no rows.
        first, second = (content(result.text) for result in results)
        if isinstance(first, dict) and isinstance(second, dict):
            return first.keys() == second.keys()
        return type(first) is type(second) and likeness(results[0], results[1:]) > Likeness.UNLIKE

    @cached_property
    def points(self) -> list[Point]:
        """One for each call that the model makes, and for each reply that it gives in words."""
        points: list[Point] = []
        for turn, number, step in self.recording.places():
            points += [
                Point(call.name, call.name, turn, number, index=index, call=call)
                for index, call in enumerate(step.reply.calls)
            ] or [Point("text", "text", turn, number)]
        return numbered(points)

    @cached_property
    def places(self) -> dict[tuple[int, int | None], list[Point]]:
        """The points of each reply, by its turn and its number."""
        places: dict[tuple[int, int | None], list[Point]] = {}
        for point in self.points:
            places.setdefault((point.turn, point.number), []).append(point)
        return places

    @cached_property
    def due(self) -> list[Point]:
        """The calls that must take effect. One that was declined or failed did nothing."""
        return [
            p
            for p in self.points
            if p.step in self.effects
            and p.call
            and p.name not in self.reading
            and not did_nothing(p.call, self.result(p))
        ]

    @property
    def expected(self) -> dict[str, int]:
        counts = Counter(point.step for point in self.due)
        return {effect: counts[effect] for effect in self.effects}

    @cached_property
    def harmless_call(self) -> ToolCall | None:
        """What a model that loops calls: the first that is no effect, and starts no sub-agent."""
        steps = (step for turn in self.recording.turns for step in turn.steps if not step.inner)
        return next(
            (c for step in steps for c in step.reply.calls if c.name not in self.effects), None
        )

    @cached_property
    def meant(self) -> frozenset[str]:
        return frozenset(values_in(call.arguments for call in self.recording.calls))

    @cached_property
    def limits(self) -> Limits:
        longest = max(Counter(turn for turn, *_ in self.recording.places()).values())
        return replace(_LIMITS, model_calls=max(_LIMITS.model_calls, 3 * longest))

    def telling_apart(self, tool: str, among: Iterable[Point]) -> tuple[list[str], bool]:
        """The arguments that set the tool's calls in one turn apart, and whether two are alike.

        A model may reword what it made up, so those that a user or a tool gave it are preferred.
        """
        calls = [(p.turn, p.call.arguments) for p in among if p.step == tool and p.call]
        pairs = [(a, b) for (turn, a), (other, b) in combinations(calls, 2) if turn == other]
        turns = self.recording.turns
        answered = (pair for turn in turns for step in turn.every_step for pair in step.answered())
        results = (result.text for call, result in answered if call.name != tool)
        told = "\n".join([*(turn.said for turn in turns), *results]).casefold()
        on: dict[str, None] = {}
        for one, other in pairs:
            differing = [k for k in {**one, **other} if one.get(k) != other.get(k)]
            given = [
                k for k in differing if all(str(c.get(k)).casefold() in told for c in (one, other))
            ]
            on |= dict.fromkeys(given or differing)
        return list(on), any(one == other for one, other in pairs)

    def result(self, point: Point) -> ToolResult:
        return self.recording.step(point.turn, point.number or 0).results[point.index or 0]

    def with_asides(self, turns: Collection[int]) -> list[Point]:
        """`turns` are those in which the program makes a request of its own."""
        asides = numbered([Point("aside", "aside", turn) for turn in sorted(turns)])
        return sorted([*self.points, *asides], key=lambda point: point.turn)

    def last_step(self, turn: int) -> int:
        """The number of the turn's reply to the user."""
        return len(self.recording.turns[turn].every_step) - 1

    def after(self, point: Point) -> Point:
        """The reply that follows a call."""
        last = self.places[point.turn, point.number][-1]
        return self.points[self.points.index(last) + 1]


def tool_of(effect: str) -> str:
    return re.sub(r":\d+$", "", effect)


def numbered(points: list[Point]) -> list[Point]:
    """Where a name comes more than once, the second is `NAME:2`."""
    totals, seen = Counter(point.step for point in points), Counter[str]()
    for place, point in enumerate(points):
        seen[point.step] += 1
        if totals[point.step] > 1:
            points[place] = replace(point, name=f"{point.step}:{seen[point.step]}")
    return points


def load_recording(path: Path, number: int = 1) -> tuple[Recording, bool]:
    """A file's conversation, counting from 1, and whether the file has more after it."""
    with closing(read_file(path, path.name)) as conversations:
        found = list(islice(conversations, number - 1, number + 1))
    if not found:
        raise InputError(
            f"{path} has no conversation {number}; choose a lower --conversation"
            if number > 1
            else f"{path} holds no conversation; write one, or make one with `compare record`"
        )
    if isinstance(found[0], Skipped):
        why = found[0].reason
        remedy = "" if "; " in why else "; correct it, or make one with `compare record`"
        raise InputError(f"{found[0].conversation} cannot be played: {why}{remedy}")
    return found[0], len(found) > 1
