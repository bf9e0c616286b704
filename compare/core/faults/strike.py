"""A strike is one fault with its place, its settings and how often it strikes.

A scenario spells its strikes out. A sweep makes them with `Strike.on`, one for each point.
"""

from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from pydantic import Field, GetPydanticSchema

from compare.core.evidence.events import Moment
from compare.core.evidence.messages import ToolCall
from compare.core.faults.catalog import FAULTS
from compare.core.faults.fault import Fault
from compare.core.faults.settings import AnyCase, Settings
from compare.core.wire.protocols import PROTOCOLS
from compare.shared.protocol import Wire

NO_FAULT = "none"
_OneOfTheCatalog = GetPydanticSchema(lambda *_: {"type": "literal", "expected": list(FAULTS)})


@dataclass(frozen=True)
class Point:
    """Where a fault can strike. Points are read off the baseline, a run without faults."""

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


class Strike(Settings):
    do: Annotated[str, _OneOfTheCatalog, AnyCase]
    at: str = "any"
    """The tool that is about to be called, or `text` for a reply that calls none."""
    times: Annotated[Annotated[int, Field(ge=1, le=1000)] | Literal["always"], AnyCase] = 1
    """How often it strikes within its turn."""
    skip: int = Field(default=0, ge=0, le=1000)
    """How many chances it lets pass first."""
    when: Annotated[Moment, AnyCase] = "after_tool"
    """The moment of a `kill` or a `cancel`."""
    _point: Point | None = None
    _write: int = 0

    @classmethod
    def on(
        cls, fault: Fault, point: Point | None = None, number: int | None = None, write: int = 0
    ) -> Self:
        """With no point it strikes throughout. `write` counts a tool's writes from 0."""
        at = f"{point.name}#{write + 1}" if point and write else point.name if point else "any"
        times = "always" if fault.lasts(number) or not point else 1
        numbered = {fault.numbers[0]: number} if number else {}
        strike = cls.model_validate(
            {"do": fault.name, "at": at, "times": times, **fault.settings, **numbered}
        )
        strike._point, strike._write = point, write
        return strike

    def on_write(self, write: int) -> Self:
        return self.on(self.fault, self.point, self.number, write)

    def on_next_write(self) -> Self:
        return self.on_write(self._write + 1)

    @property
    def point(self) -> Point | None:
        return self._point

    @property
    def number(self) -> int | None:
        """What `NAME:NUMBER` gave: a status, say."""
        return getattr(self, self.fault.numbers[0], None)

    @property
    def lasts(self) -> bool:
        return self.fault.lasts(self.number)

    @property
    def fault(self) -> Fault:
        return FAULTS[self.do]

    @property
    def wires(self) -> list[Wire]:
        """Those on which it can happen."""
        return [w for w in self.fault.wires if PROTOCOLS[w].names_a_wait or not self.retry_after_s]

    @property
    def label(self) -> str:
        """As `--fault` spells it."""
        name = f"{self.do}:{self.number}" if self.number else self.do
        return f"{name}@{self.at}" if self.point else name

    @property
    def in_a_scenario(self) -> str:
        """As a scenario's evidence names it."""
        what = self.do if self.when == "after_tool" else f"{self.do} {self.when}"
        return what if self.at == "any" else f"{what} at {self.at}"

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
