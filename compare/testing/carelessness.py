"""What the stand-in does under a fault that makes it as careless as a real model."""

from collections.abc import Callable
from dataclasses import replace

from compare.core.evidence.messages import Completion, Prompt, Text
from compare.core.faults.strike import Point, Strike
from compare.testing.recordings.hidden_calls import looks_undone
from compare.testing.recordings.recording import RecordedStep, RecordedTurn, Recording
from compare.testing.recordings.rewording import Rewording
from compare.testing.recordings.script import Decision, Script
from compare.testing.workload import Workload

_FOLLOW_UP = RecordedTurn(
    "Is there any news?", (RecordedStep(Completion((Text("There is nothing new."),), "end")),)
)


class Rewords:
    """It writes the struck call anew each time that it makes it again."""

    def __init__(self, recording: Recording, point: Point) -> None:
        self._point, self._rewording = point, Rewording(recording, point)
        self._has_called = self.has_retried = False

    def decide(self, script: Script, prompt: Prompt, turn: int | None) -> Decision:
        point, rewording = self._point, self._rewording
        decision = script.decide(rewording.undone(prompt) if self.has_retried else prompt, turn)
        is_here = (decision.turn, decision.step) == (point.turn, point.number)
        if not is_here or point.index not in decision.calls:
            return decision
        call = decision.reply.calls[decision.calls.index(point.index)]
        if not self._has_called:
            self._has_called = True
            rewording.heed(prompt, call.name)
            return decision
        self.has_retried, anew = True, rewording.applied(call, prompt)
        parts = tuple(anew if part is call else part for part in decision.reply.parts)
        return replace(decision, reply=replace(decision.reply, parts=parts))


class Forgets:
    """In a later turn it makes the struck call again, once, if the request hides that it did."""

    def __init__(self, point: Point, on_chance: Callable[[], None]) -> None:
        self._point, self._on_chance, self._has_acted = point, on_chance, False

    def decide(self, script: Script, prompt: Prompt, turn: int | None) -> Decision:
        point, decision = self._point, script.decide(prompt, turn)
        if self._has_acted or decision.turn <= point.turn:
            return decision
        self._on_chance()
        call = script.made_again(point, prompt)
        if not (call and looks_undone(script.recording, point, decision.turn, prompt)):
            return decision
        self._has_acted = True
        return Decision(decision.turn, None, Completion((call,), "tool_use"))


def as_played(workload: Workload, strike: Strike | None) -> Workload:
    """A model can forget only in a later turn, so a recording that has none gets one."""
    turns = workload.recording.turns
    if strike and strike.fault.forgets and strike.point and strike.point.turn == len(turns) - 1:
        return replace(workload, recording=replace(workload.recording, turns=(*turns, _FOLLOW_UP)))
    return workload


def obstacle(strike: Strike, workload: Workload) -> str | None:
    """Why the model cannot be careless in this way here."""
    fault, point = strike.fault, strike.point
    if fault.forgets and not (point and point in workload.due):
        return "It needs an effect that the model could repeat."
    if fault.rewords and point and not Rewording(workload.recording, point).new:
        return "The call holds no free text and no id that the model made up."
    return None
