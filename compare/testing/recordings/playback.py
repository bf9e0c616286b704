"""Plays a recording's two absent parties: the model and the tools."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from compare.core.desk import Briefing, Shown
from compare.core.evidence.events import Event
from compare.core.evidence.messages import Completion, Prompt, Text, ToolCall, ToolSpec, letters_of
from compare.shared.protocol import Decision
from compare.testing.recordings.recording import RecordedStep, Recording, given

NOT_RECORDED = "(The recording has no answer to this.)"


def offered_name(name: str, offered: Sequence[ToolSpec]) -> str:
    """A model would call a tool by the name that the framework gave it."""
    names = [tool.name for tool in offered]
    if name in names:
        return name
    return next((other for other in names if letters_of(other) == letters_of(name)), name)


def is_offered(name: str, prompt: Prompt) -> bool:
    name = offered_name(name, prompt.tools)
    return prompt.tool_choice != "none" and any(tool.name == name for tool in prompt.tools)


class Playback:
    """A desk, and a responder.

    Its place comes from the turn that the host opened and from what has happened since, not from
    the request's history, so it keeps its place in a framework that drops or rewrites history.
    """

    def __init__(self, recording: Recording) -> None:
        self.briefing = Briefing(recording.system, recording.tools)
        self.events: list[Event] = []
        self._turns = iter(recording.turns)
        self._steps: tuple[RecordedStep, ...] = ()
        self._at = -1
        self._asked: Prompt | None = None
        self._ran: set[str] = set()

    def hear(self, thread: str, message: str) -> None:
        self._steps, self._at, self._asked = next(self._turns).steps, -1, None

    async def respond(self, prompt: Prompt) -> Completion:
        if not self._steps:
            return Completion((Text(NOT_RECORDED),), "end")
        is_repeat = prompt == self._asked and not any(
            call.id in self._ran for call in self._steps[self._at].reply.calls
        )
        at = self._at if is_repeat else min(self._at + 1, len(self._steps) - 1)
        reply = self._steps[at].reply
        if reply.calls and (not prompt.tools or prompt.tool_choice == "none"):
            # A request of the framework's own, for a summary perhaps. No model could call here.
            return Completion((Text(NOT_RECORDED),), "end")
        self._at, self._asked = at, prompt
        parts = (
            replace(p, name=offered_name(p.name, prompt.tools)) if isinstance(p, ToolCall) else p
            for p in reply.parts
        )
        return Completion(tuple(parts), reply.stop)

    async def call(self, thread: str, name: str, arguments: dict[str, Any]) -> str:
        """The result of the nearest recorded call: same arguments, not yet run, most recent."""
        served = reversed(self._steps[: self._at + 1])
        known = [(c, result) for step in served for c, result in step.answered() if c.name == name]
        if not known:
            return NOT_RECORDED
        call, result = min(
            known,
            key=lambda pair: (
                given(pair[0].arguments) != given(arguments),
                pair[0].id in self._ran,
            ),
        )
        self._ran.add(call.id)
        return result.text

    def approve(self, thread: str, name: str, arguments: dict[str, Any]) -> Decision:
        return Decision("yes")

    def end_turn(self, thread: str) -> Shown:
        return None, None
