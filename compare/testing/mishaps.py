"""The points of a recording, and which fault can be laid on which."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import get_args

from compare.evidence.messages import ToolCall
from compare.faults.fault import Fault, ServerFault
from compare.recordings.recording import Recording
from shared.errors import InputError

ON_A_CALL = (
    "repeat_call",
    "drop_argument",
    "unknown_tool",
    "broken_json",
    "cut_off",
    "text_beside",
)
_ON_A_REPLY = ("empty", "refuse", "loop", "http_error", "hang", "close_stream", "stream_error")
NO_FAULT = "none"
KILLS = ("kill_at_model", "kill")
SILENCES = ("hang", "keep_alive")
"""These take as long as the agent is willing to wait."""
DEFAULT = (*ON_A_CALL, *_ON_A_REPLY, "kill_at_model")
"""Those that a careful agent survives, on any provider's own servers."""
_ACCIDENTS = ("keep_alive", "window_exceeded", "error_in_200", "finish_with_error", "call_as_text")
HABITS = tuple(name for name in get_args(ServerFault) if name not in _ACCIDENTS)
"""These are not laid on a point: the server has them throughout."""
NAMES = (*DEFAULT, "kill", "think", "add_text", *_ACCIDENTS, *HABITS)
_STATUSES = (429, 503)
_WORDS = {"text_beside": "One moment, please.", "add_text": " Is there anything else?"}
_SPELLING = re.compile(r"(\w+)(?::(\d{1,9}))?(?:@(.+))?")


@dataclass(frozen=True)
class ScriptPoint:
    """One call that the model makes, or one reply that it gives in words."""

    name: str
    """The tool, or `text`. With `:2` after it for the second of several."""
    turn: int
    step: int | None
    """None for a request of the program's own, which is not in the recording."""
    index: int | None = None
    call: ToolCall | None = None
    is_last: bool = True
    """Of the calls in its reply."""

    @property
    def place(self) -> list[int]:
        """Its turn, its reply in that turn and its call in that reply, from 1. 0 is for none."""
        return [0 if at is None else at + 1 for at in (self.turn, self.step, self.index)]

    def is_named(self, name: str) -> bool:
        return name in ("any", self.name, self.name.partition(":")[0])


@dataclass(frozen=True)
class Mishap:
    """A fault on a point."""

    do: str
    point: ScriptPoint | None = None
    number: int | None = None
    """The status of an `http_error`, or the tokens of a `small_window`."""

    @property
    def at(self) -> str:
        return self.point.name if self.point else "any"

    @property
    def label(self) -> str:
        """As `--fault` spells it."""
        name = f"{self.do}:{self.number}" if self.number else self.do
        return f"{name}@{self.at}" if self.point else name

    @property
    def lasts(self) -> bool:
        """Whether it strikes again and again, until the agent gives the turn up."""
        return self.do == "loop" or (self.do == "http_error" and (self.number or 0) >= 500)

    def fault(self, argument: str | None = "any") -> Fault:
        """`argument` is the one that a `drop_argument` drops."""
        return Fault.model_validate(
            {
                "do": "kill_at_model" if self.do in KILLS else self.do,
                "text": _WORDS.get(self.do, []),
                "status" if self.do == "http_error" else "tokens": self.number,
                "argument": argument,
            }
        )


def points_of(recording: Recording, asides: Collection[int] = ()) -> list[ScriptPoint]:
    """`asides` are the turns in which the program makes a request of its own."""
    points = []
    for number, turn in enumerate(recording.turns):
        for at, step in enumerate(turn.steps):
            calls = step.reply.calls
            points += [
                ScriptPoint(call.name, number, at, index, call, index == len(calls) - 1)
                for index, call in enumerate(calls)
            ] or [ScriptPoint("text", number, at)]
        points += [ScriptPoint("aside", number, None)] if number in asides else []
    totals, seen = Counter(point.name for point in points), Counter[str]()
    for place, point in enumerate(points):
        seen[point.name] += 1
        if totals[point.name] > 1:
            points[place] = replace(point, name=f"{point.name}:{seen[point.name]}")
    return points


def plan(points: Sequence[ScriptPoint], wanted: Sequence[str] = ()) -> list[Mishap]:
    """Each fault, spelt `NAME` or `NAME@POINT`, on each point where it can happen."""
    if not wanted:
        return [mishap for name in DEFAULT for mishap in _laid(name, None, "any", points)]
    planned: dict[str, Mishap] = {}
    for spelling in wanted:
        name, number, at = _read(spelling)
        if not any(point.is_named(at) for point in points):
            known = ", ".join(point.name for point in points)
            raise InputError(f"the recording has no point {at}; after the @, put one of {known}")
        if not (found := list(_laid(name, number, at, points))):
            where = "in this recording" if at == "any" else f"at {at}"
            raise InputError(f"{name} cannot happen {where}; choose another fault or point")
        planned |= {mishap.label: mishap for mishap in found}
    return list(planned.values())


def _read(spelling: str) -> tuple[str, int | None, str]:
    parts = _SPELLING.fullmatch(
        spelling.strip().replace("-", "_", spelling.split("@")[0].count("-"))
    )
    name = parts[1].lower() if parts else spelling
    if not parts or name not in NAMES:
        close = get_close_matches(name, NAMES, 1)
        hint = f"did you mean {close[0]}? Use" if close else "use"
        raise InputError(
            f"{spelling!r} is not a fault that a recording can take; {hint} NAME or NAME@TOOL, "
            f"with one of {', '.join(NAMES)}"
        )
    number = int(parts[2]) if parts[2] else None
    if name == "small_window" and not number:
        raise InputError("small_window needs a size in tokens; write it like small_window:2000")
    if name == "http_error" and number is not None and not 400 <= number <= 599:
        raise InputError(f"{number} is not an error status; write it like http_error:503")
    if number is not None and name not in ("http_error", "small_window"):
        raise InputError(f"{name} takes no number; remove :{number}")
    if parts[3] and name in HABITS:
        raise InputError(f"a server has {name} throughout; remove @{parts[3]}")
    return name, number, parts[3] or "any"


def _laid(
    name: str, number: int | None, at: str, points: Sequence[ScriptPoint]
) -> Iterator[Mishap]:
    if name in HABITS:
        yield Mishap(name, None, number)
        return
    for value in _STATUSES if name == "http_error" and not number else [number]:
        for point in points:
            # A fault of the whole reply is laid once, however many calls the reply holds.
            is_new = name in ON_A_CALL or point.is_last or at != "any"
            if point.is_named(at) and is_new and _can_happen(name, point):
                yield Mishap(name, point, value)


def _can_happen(name: str, point: ScriptPoint) -> bool:
    if point.step is None:
        return name == "kill_at_model"
    if name in ("drop_argument", "broken_json", "cut_off"):
        return bool(point.call and point.call.arguments)
    if name in (*ON_A_CALL, "kill", "call_as_text"):
        return point.call is not None
    return point.call is None or name not in ("add_text", "finish_with_error")
