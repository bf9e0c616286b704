"""What a recording is played on. A user's program is one, and the lab supplies its impls."""

from collections.abc import Callable, Iterable
from typing import Protocol

from compare.core.evidence.verdicts import Finding
from compare.core.faults.fault import Fault
from compare.testing.effects import Effects
from compare.testing.planning import Lacks
from compare.testing.play import Play
from compare.testing.remedies import MadeWith
from compare.testing.rows import Link

KnownFixes = Callable[[Fault], Iterable[Link]]
"""Where other agents mend a fault. The lab knows that of its impls."""


class Subject(Protocol):
    name: str
    impl: str
    profile: str
    made_with: MadeWith
    knows_its_timeout: bool
    """Whether it can be left waiting for the model."""
    slots: int | None
    """How many runs may go on at once. By default, one for each core."""

    @property
    def lacks(self) -> Lacks: ...

    async def play(self, play: Play) -> None: ...

    async def vet(self, baseline: Play, finding: Finding, effects: Effects) -> Play | None:
        """Raise InputError if it cannot be judged. Return a second run without faults, if any."""

    def may_have_met(self, play: Play, finding: Finding) -> bool:
        """Whether a run beside this one could have changed its verdict, so it is played alone."""

    def hide(self, text: str) -> str:
        """The text without the user's secrets."""
