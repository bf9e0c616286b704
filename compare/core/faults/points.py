"""Where a fault can strike, and a fault that is laid there."""

from dataclasses import dataclass, field

from compare.core.evidence.events import Moment
from compare.core.evidence.messages import ToolCall
from compare.core.faults.fault import Fault

NO_FAULT = "none"


@dataclass(frozen=True)
class Point:
    """Each workload reads its points off a run without faults, the baseline."""

    name: str
    """Unique in its workload."""
    step: str
    """The tool that the model calls there, or `text`."""
    turn: int
    """From 0, as the numbers below."""
    number: int | None = None
    """In a recording, which reply of the turn it is, or None for a request of the program's own.
    On the airline, how often the turn has been at this moment of this step before."""
    moment: Moment = "during_request"
    index: int | None = None
    """Which of its reply's calls it is."""
    call: ToolCall | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Laid:
    """A fault on a point. A server's habit has none: it shows throughout."""

    fault: Fault
    point: Point | None = None
    number: int | None = None
    """The status of an `http_error`, or the tokens of a `small_window`."""
    write: int = 0
    """Which write it strikes, from 0, where a tool makes several."""

    @property
    def at(self) -> str:
        if not self.point:
            return "any"
        return f"{self.point.name}#{self.write + 1}" if self.write else self.point.name

    @property
    def label(self) -> str:
        """As `--fault` spells it."""
        name = f"{self.fault.name}:{self.number}" if self.number else self.fault.name
        return f"{name}@{self.at}" if self.point else name

    @property
    def lasts(self) -> bool:
        return self.fault.lasts(self.number)

    @property
    def sentence(self) -> str:
        """Reads on from "After ..."."""
        reply = ""
        if point := self.point:
            reply = f"the call of {point.step}" if point.call else "the reply"
            reply = "a request of its own" if point.number is None else reply
            reply += f" in turn {point.turn + 1}"
        number = f"{self.number} again and again" if self.lasts else self.number
        return self.fault.sentence.format(reply=reply, number=number)
