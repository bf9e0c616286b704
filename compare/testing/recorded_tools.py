"""The desk of an impl under test: its tools give the recorded results, as often as they are run."""

from collections import Counter
from typing import Any

from compare.hosting.desk import Briefing, Shown
from compare.recordings.playback import NOT_RECORDED
from compare.recordings.recording import given
from compare.recordings.tool_results import is_error
from compare.testing.rehearsal import Rehearsal
from shared.protocol import Decision


class RecordedTools:
    def __init__(self, rehearsal: Rehearsal) -> None:
        recording = rehearsal.recording
        # An effect stands where the payment does, so it meets the framework's approval and fixes.
        self.briefing = Briefing(recording.system, recording.tools, frozenset(rehearsal.effects))
        self.events = rehearsal.events
        self.happened = dict.fromkeys(rehearsal.effects, 0)
        self._rehearsal = rehearsal
        self._runs: Counter[str] = Counter()

    def hear(self, thread: str, message: str) -> None:
        pass

    async def call(self, thread: str, name: str, arguments: dict[str, Any]) -> str:
        """The result of the nearest recorded call: same arguments, then closest to the script."""
        turn, step = self._rehearsal.place
        known = [
            (
                (given(call.arguments) != given(arguments), abs(number - turn), abs(at - step)),
                call,
                result,
            )
            for number, recorded in enumerate(self._rehearsal.recording.turns)
            for at, done in enumerate(recorded.steps)
            for call, result in done.answered()
            if call.name == name
        ]
        if not known:
            return NOT_RECORDED
        _, call, result = min(known, key=lambda found: (found[0], self._runs[found[1].id]))
        self._runs[call.id] += 1
        if name in self.happened and not is_error(result):
            self.happened[name] += 1
        return result.text

    def approve(self, thread: str, name: str, arguments: dict[str, Any]) -> Decision:
        return Decision("yes")

    def end_turn(self, thread: str) -> Shown:
        return None, None
