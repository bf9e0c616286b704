"""The desk of an impl under test: its tools give the recorded results, as often as they are run."""

from collections import Counter
from typing import Any

from compare.core.desk import Briefing, Shown
from compare.core.faults.points import Point
from compare.shared.protocol import Decision
from compare.testing.play import Play
from compare.testing.recordings.playback import NOT_RECORDED
from compare.testing.recordings.recording import given


class RecordedTools:
    def __init__(self, play: Play) -> None:
        recording, effects = play.workload.recording, play.workload.effects
        # An effect stands where the payment does, so it meets the framework's approval and fixes.
        self.briefing = Briefing(recording.system, recording.tools, frozenset(effects))
        self.events = play.events
        self._play = play
        self._runs: Counter[str] = Counter()
        play.counted, play.sees_writes = dict.fromkeys(effects, 0), True

    def hear(self, thread: str, message: str) -> None:
        pass

    async def call(self, thread: str, name: str, arguments: dict[str, Any]) -> str:
        if not (point := self._nearest(name, arguments)):
            return NOT_RECORDED

        async def commit() -> str:
            self._runs[point.name] += 1
            if point in self._play.workload.due:
                self._play.counted[name] += 1
            return self._play.workload.result(point).text

        return await self._play.run_tool(thread, point, commit)

    def approve(self, thread: str, name: str, arguments: dict[str, Any]) -> Decision:
        if point := self._nearest(name, arguments):
            self._play.model.injector.approve(self._play.model.due_at(point.name))
        return Decision("yes")

    def end_turn(self, thread: str) -> Shown:
        return None, None

    def _nearest(self, name: str, arguments: dict[str, Any]) -> Point | None:
        """The recorded call with the same arguments, then the one closest to the script."""
        visits = (v for v in reversed(self._play.model.visits) if v.step is not None)
        turn, step = next(((visit.turn, visit.step or 0) for visit in visits), (0, 0))
        return min(
            (point for point in self._play.workload.points if point.call and point.step == name),
            key=lambda point: (
                point.call and given(point.call.arguments) != given(arguments),
                abs(point.turn - turn),
                abs((point.number or 0) - step),
                self._runs[point.name],
            ),
            default=None,
        )
