"""Which fault strikes at which point of a recording, and why one cannot be tried."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches

from compare.core.faults.catalog import FAULTS
from compare.core.faults.fault import Ability, Fault
from compare.core.faults.strike import Point, Strike
from compare.shared.errors import InputError
from compare.testing.baseline import Baseline
from compare.testing.carelessness import obstacle
from compare.testing.workload import Workload

_SPELLING = re.compile(r"([\w-]+)(?::(\d{1,9}))?(?:@(.+?)(?:#([1-9]\d?))?)?")
Lacks = Mapping[Ability, str]
"""What the runner cannot do to a subject, and what to tell the user of each."""
NO_CLIENT: Lacks = {
    "yes": "No answer was given for an agent that stops to ask. Add --approve MESSAGE.",
    "no": "No refusal was given for an agent that stops to ask. Add --decline MESSAGE.",
    "server": "It needs a server that lives between messages: --start, with --post or --run.",
    "leave": "It needs a server and a client that can leave it: --start, with --post or --run.",
}
"""Each subject takes out what it has."""
ONLY_AN_IMPL: Lacks = dict.fromkeys(
    ("cancel", "approval"), "It needs a hold inside the agent's process, so it is only for --impl."
)
NO_SERVICE = "No service was named. Add --service NAME=URL for each one that a tool writes to."


class StrikePlan:
    """Unless `all_points`, a fault with no `@` goes only on the points that differ."""

    def __init__(
        self, workload: Workload, asides: Collection[int] = (), all_points: bool = False
    ) -> None:
        self._workload, self.points = workload, workload.with_asides(asides)
        self.chosen = self.points if all_points else _differing(self.points, workload.effects)

    def default(self) -> list[Strike]:
        return [
            strike for fault in FAULTS.values() if fault.in_sweep for strike in self._strikes(fault)
        ]

    def named(self, spellings: Sequence[str]) -> list[Strike]:
        """Each is spelt `NAME[:NUMBER][@POINT]`."""
        planned: dict[str, Strike] = {}
        for fault, number, at, write in map(_read, spellings):
            if at and not any(at in (point.name, point.step) for point in self.points):
                known = ", ".join(point.name for point in self.chosen)
                raise InputError(
                    f"the recording has no point {at}; after the @, put one of {known}"
                )
            if not (found := list(self._strikes(fault, number, at))):
                where = f"at {at}" if at else "in this recording"
                raise InputError(
                    f"{fault.name} cannot happen {where}; choose another fault or point"
                )
            planned |= {(one := strike.on_write(write)).label: one for strike in found}
        return list(planned.values())

    def _strikes(self, fault: Fault, number: int | None = None, at: str = "") -> Iterator[Strike]:
        if fault.on == "server":
            yield Strike.on(fault, None, number)
            return
        points = [point for point in self.points if point.name == at]
        points = points or [point for point in self.chosen if at in ("", point.step)]
        points = [point for point in points if _can_take(fault, point)]
        if not at:
            points = self._unasked(fault, points)
        for value in (number,) if number else fault.numbers[1] or (None,):
            yield from (Strike.on(fault, point, value) for point in points)

    def _unasked(self, fault: Fault, points: list[Point]) -> list[Point]:
        """Those that a fault goes on when none is named."""
        workload = self._workload
        effects = [point for point in points if point in workload.due]
        if fault.on == "tool":
            return effects if workload.effects else points
        if fault.on == "question":
            return effects or points
        if fault.at_delivery and fault.on == "call":
            return effects or points[-1:]
        if fault.on in ("turn", "later_turn"):
            effects = [point for point in effects if point.turn or fault.on == "turn"]
            return (
                list({point.turn: point for point in reversed(effects)}.values())[::-1]
                or points[-1:]
            )
        if fault.on in ("call", "arguments"):
            return points
        # A fault of the whole reply strikes once, however many calls the reply holds.
        return list({(point.turn, point.number): point for point in points}.values())


def _differing(points: Sequence[Point], effects: Collection[str]) -> list[Point]:
    """The first and the last of each kind, and the neighbours of those that are effects."""
    last = {point.step: at for at, point in enumerate(points)}
    first = {point.step: at for at, point in reversed(list(enumerate(points)))}
    kept = {*first.values(), *last.values()}
    kept |= {near for at in kept if points[at].step in effects for near in (at - 1, at + 1)}
    return [point for at, point in enumerate(points) if at in kept]


def _can_take(fault: Fault, point: Point) -> bool:
    if point.number is None:
        return fault.on == "request"
    if fault.on == "arguments":
        return bool(point.call and point.call.arguments)
    if fault.on in ("call", "following", "tool", "question"):
        return point.call is not None
    return fault.on != "text" or point.call is None


def _read(spelling: str) -> tuple[Fault, int | None, str, int]:
    parts = _SPELLING.fullmatch(spelling.strip())
    name = parts[1].lower().replace("-", "_") if parts else spelling
    names = [fault.name for fault in FAULTS.values() if fault.on != "none"]
    if name in FAULTS and name not in names:
        raise InputError(
            f"{name} needs the airline's own tools; write a scenario for `compare check`"
        )
    if not parts or name not in names:
        close = get_close_matches(name, names, 1)
        hint = f"did you mean {close[0]}? Use" if close else "use"
        raise InputError(
            f"{spelling!r} is not a fault; {hint} NAME or NAME@TOOL, with one of {', '.join(names)}"
        )
    fault, number = FAULTS[name], int(parts[2]) if parts[2] else None
    field, usual = fault.numbers
    if field and not usual and not number:
        raise InputError(f"{name} needs a size in {field}; write it like {name}:2000")
    if field == "status" and number is not None and not 400 <= number <= 599:
        raise InputError(f"{number} is not an error status; write it like {name}:503")
    if number is not None and not field:
        raise InputError(f"{name} takes no number; remove :{number}")
    if parts[3] and fault.on == "server":
        raise InputError(f"a server has {name} throughout; remove @{parts[3]}")
    if parts[4] and fault.on != "tool":
        raise InputError(f"{name} does not strike a write; remove #{parts[4]}")
    return fault, number, "" if parts[3] in (None, "any") else parts[3], int(parts[4] or 1) - 1


def why_not(
    strike: Strike, workload: Workload, lacks: Lacks, baseline: Baseline | None
) -> str | None:
    fault, point = strike.fault, strike.point
    if lacking := [lacks[ability] for ability in fault.abilities if ability in lacks]:
        return lacking[0]
    if fault.edge == "model" and strike.lasts and not (workload.effects and workload.harmless_call):
        return "It needs a tool that is known to be harmless: one that is not named as an effect."
    if why := obstacle(strike, workload):
        return why
    if fault.on == "later_turn" and point and not point.turn:
        return "No turn comes before this one."
    if not baseline or fault.on in ("turn", "later_turn"):
        return None
    if fault.on == "question":
        return None if strike.at in baseline.gates.points else "The agent does not stop to ask."
    if fault.on == "tool":
        is_watched = "cancel" not in lacks or any(
            write.point == strike.at for write in baseline.writes
        )
        return None if is_watched else "The tool writes to none of the services that were named."
    requests = [
        v for v in baseline.requests if not point or (v.turn, v.step) == (point.turn, point.number)
    ]
    if not requests:
        return "The agent makes no request here."
    wire, streams = requests[-1].wire, requests[-1].stream
    if wire not in fault.wires or fault.cannot(wire, streams):
        return f"It cannot happen on the {wire} wire."
    if fault.needs_stream and not streams:
        return "It happens only in a stream, and the agent asks for none."
    return None


def on_each_write(planned: Sequence[Strike], baseline: Baseline) -> Iterator[Strike]:
    """A tool that makes several writes can be struck at each."""
    written = {write.point for write in baseline.writes}
    for strike in planned:
        yield strike
        while strike.fault.on == "tool" and (strike := strike.on_next_write()).at in written:
            yield strike
