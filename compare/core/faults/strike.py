"""A strike: one fault, with where it strikes, how often and with which settings."""

from typing import Annotated, Literal

from pydantic import (
    Field,
    GetPydanticSchema,
)

from compare.core.evidence.events import Moment
from compare.core.faults.catalog import FAULTS
from compare.core.faults.fault import Fault
from compare.core.faults.settings import AnyCase, Settings
from compare.core.wire.protocols import PROTOCOLS
from compare.shared.protocol import Wire

_OneOfTheCatalog = GetPydanticSchema(lambda *_: {"type": "literal", "expected": list(FAULTS)})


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

    @property
    def fault(self) -> Fault:
        return FAULTS[self.do]

    @property
    def wires(self) -> list[Wire]:
        """Those on which it can happen."""
        return [w for w in self.fault.wires if PROTOCOLS[w].names_a_wait or not self.retry_after_s]

    @property
    def label(self) -> str:
        what = self.do if self.when == "after_tool" else f"{self.do} {self.when}"
        return what if self.at == "any" else f"{what} at {self.at}"
