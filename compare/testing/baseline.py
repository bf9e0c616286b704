"""What the run without faults teaches about a subject. The other runs are read against it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from compare.core.evidence import tally
from compare.core.evidence.events import Event, ServiceCall
from compare.shared.protocol import Wire
from compare.testing.approvals import Gates
from compare.testing.recordings.script import Successes
from compare.testing.services import ledger
from compare.testing.services.answers import oneness
from compare.testing.services.ledger import Sameness
from compare.testing.workload import Workload


@dataclass(frozen=True)
class PlacedRequest:
    """One request to the stand-in, with the place that the script found for it."""

    turn: int
    step: int | None
    """None for a request that the recording has no reply to."""
    wire: Wire
    stream: bool
    tools: tuple[str, ...]
    done: frozenset[tuple[int, int]]
    """The turn's calls, by reply and index, that the request shows to have succeeded."""
    gave_up: bool
    lacks: tuple[str, ...]
    """Values that the next call needs, and that the request no longer holds."""


@dataclass(frozen=True)
class Baseline:
    requests: Sequence[PlacedRequest]
    successes: Successes
    writes: Sequence[ServiceCall]
    """Each that did something new, whichever tool it served."""
    sameness: Sameness
    longest_pause_s: float
    """Between two things that the subject did."""
    workload: Workload | None = None
    """With each tool that was seen to write as an effect."""
    gates: Gates = field(default_factory=Gates)

    def with_second(self, second: Sequence[Event], was_reset: bool) -> "Baseline":
        """A second run without faults shows which fields are new in each run.

        Unless the service `was_reset`, it also shows whether new writes get new ids.
        """
        again = ledger.commits(tally.only(ServiceCall, second), self.sameness)
        others = {(call.point, call.route): call for call in again}
        varying = frozenset(
            (call.route, name)
            for call in self.writes
            if (other := others.get((call.point, call.route)))
            for name in call.fields | other.fields
            if call.fields.get(name) != other.fields.get(name)
        )
        unvarying = frozenset(
            call.route
            for call in self.writes
            if (other := others.get((call.point, call.route))) and not was_reset
            if call.key != other.key and oneness(call, other) == "one"
        )
        return replace(self, sameness=replace(self.sameness, varying=varying, unvarying=unvarying))
