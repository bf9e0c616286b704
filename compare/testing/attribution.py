"""Which call of the model's a request to a service belongs to."""

from collections import Counter
from collections.abc import Sequence

from compare.core.evidence import tally
from compare.core.evidence.events import Event, ServiceCall
from compare.core.evidence.messages import letters_of
from compare.core.faults.strike import Point
from compare.testing.baseline import Baseline
from compare.testing.model import FaultyModel
from compare.testing.services.ledger import values_in
from compare.testing.workload import Workload


def with_writers(workload: Workload, events: Sequence[Event]) -> Workload:
    """Each tool that is seen to write is an effect, in those of its calls that do not just read."""
    calls = [call for call in tally.only(ServiceCall, events) if call.tool]
    for tool in dict.fromkeys(call.tool for call in calls if call.point):
        workload = workload.with_effect(str(tool))
    wrote = {call.call_point for call in calls}
    return workload.with_reads(wrote, {str(call.tool) for call in calls if not call.is_write})


class Attribution:
    def __init__(self, model: FaultyModel, baseline: Baseline | None) -> None:
        self._model, self._baseline = model, baseline
        self._routes: dict[str, list[str]] = {}
        """Of the writes so far, by the name of their call's point."""
        self._writes: Counter[str | None] = Counter()

    def mark(self, call: ServiceCall) -> None:
        """Fill in its `tool` and its `point`."""
        if known := self._like_the_baseline(call):
            call.tool, call.point = known.tool, known.point
        elif point := self._by_time_and_values(call):
            call.tool = point.step
            if call.is_write:
                routes = self._routes.setdefault(point.name, [])
                routes += [call.route] * (call.route not in routes)
                place = routes.index(call.route)
                call.point = f"{point.name}#{place + 1}" if place else point.name
        self._writes[call.point] += call.is_write

    def _like_the_baseline(self, call: ServiceCall) -> ServiceCall | None:
        if not self._baseline or not call.is_write:
            return None
        differences = self._baseline.sameness.differences
        is_open = {point.name for point in self._model.open}
        return min(
            (
                one
                for one in self._baseline.writes
                if (one.service, one.route) == (call.service, call.route)
            ),
            key=lambda one: (
                len(differences(one, call)),
                one.call_point not in is_open,
                self._writes[one.point],
            ),
            default=None,
        )

    def _by_time_and_values(self, call: ServiceCall) -> Point | None:
        """A call that is still open owns it, unless it plainly is the late work of an effect."""
        model, said = self._model, set(call.fields.values())
        operation = letters_of(call.route.rpartition(" ")[2])

        def likeness(point: Point) -> tuple[bool, int]:
            return letters_of(point.step) == operation, len(
                said & set(values_in([model.made[point]]))
            )

        late: Sequence[Point] = [
            point
            for point in reversed(model.made)
            if (point.step in model.workload.effects or (call.is_write and not model.open))
            and call.route in self._routes.get(point.name, [call.route])
            and any(likeness(point))
        ]
        unwritten_first = sorted(model.open, key=lambda point: self._writes[point.name])
        late = [point for point in late if point.step in model.workload.effects] or late
        return max([*unwritten_first, *late], key=likeness, default=None)
