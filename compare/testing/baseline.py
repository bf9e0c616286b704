"""What the run without faults teaches about a subject. The other runs are read against it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from compare.core.evidence import tally
from compare.core.evidence.events import Event, ServiceCall
from compare.shared.protocol import Wire
from compare.testing.approvals import Gates
from compare.testing.recordings.script import Successes
from compare.testing.services import ledger
from compare.testing.services.answers import ids_made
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
class Personal:
    """What shows whose a write is. It may hold credentials, so it is never saved."""

    places: frozenset[tuple[str, str]] = frozenset()
    """Each is a route, with one of its fields or headers."""
    owners: Mapping[tuple[str, str, str], str] = field(default_factory=dict, repr=False)
    """By a place and a value there that does not name its user, as a token does not."""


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

    def with_second(self, second: Sequence[Event]) -> "Baseline":
        """A second run without faults shows which fields are new in each run.

        It also shows whether the service ever gives another id.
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
        shown = {
            one.route
            for one, other in combinations([*self.writes, *again], 2)
            if one.route == other.route and ids_made(one) != ids_made(other)
        }
        unvarying = frozenset(call.route for call in self.writes) - shown
        return replace(self, sameness=replace(self.sameness, varying=varying, unvarying=unvarying))
