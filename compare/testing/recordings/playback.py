"""Plays a recording's two absent parties: the model and the tools."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from compare.core.desk import Briefing, Shown
from compare.core.evidence.events import Event
from compare.core.evidence.messages import (
    Completion,
    Prompt,
    Text,
    ToolCall,
    ToolResult,
    ToolSpec,
    letters_of,
)
from compare.shared.protocol import Decision
from compare.testing.recordings.recording import RecordedStep, Recording, given

NOT_RECORDED = "(The recording has no answer to this.)"


def offered_name(name: str, offered: Sequence[ToolSpec]) -> str:
    """A model would call a tool by the name that the framework gave it."""
    names = [tool.name for tool in offered]
    if name in names:
        return name
    alike = [other for other in names if letters_of(other) == letters_of(name)]
    # Claude Code puts a server's name before each of its tools.
    served = [other for other in names if other.startswith("mcp__") and other.endswith(f"__{name}")]
    return next(iter(alike), served[0] if len(served) == 1 else name)


def is_offered(name: str, prompt: Prompt) -> bool:
    name = offered_name(name, prompt.tools)
    return prompt.tool_choice != "none" and any(tool.name == name for tool in prompt.tools)


class RecordedCall(NamedTuple):
    key: str
    call: ToolCall
    result: ToolResult


class RecordedTools(ABC):
    """A desk whose tools give the recorded results, as often as they are run."""

    def __init__(self, recording: Recording, needs_approval: Iterable[str] = ()) -> None:
        self.briefing = Briefing(recording.system, recording.tools, frozenset(needs_approval))
        self.events: list[Event] = []
        self.runs: Counter[str] = Counter()
        """By each recorded call's key."""

    @abstractmethod
    def recorded(self, name: str) -> Iterable[RecordedCall]:
        """The calls of this tool that the agent may mean now, the likeliest first."""

    def nearest(self, name: str, arguments: dict[str, Any]) -> RecordedCall | None:
        """One with the same arguments comes before any other."""
        return min(
            self.recorded(name),
            key=lambda one: given(one.call.arguments) != given(arguments),
            default=None,
        )

    async def call(self, thread: str, name: str, arguments: dict[str, Any]) -> str:
        nearest = self.nearest(name, arguments)
        return await self.run(thread, nearest) if nearest else NOT_RECORDED

    async def run(self, thread: str, recorded: RecordedCall) -> str:
        self.runs[recorded.key] += 1
        return recorded.result.text

    def hear(self, thread: str, message: str) -> None:
        return None

    def approve(self, thread: str, name: str, arguments: dict[str, Any]) -> Decision:
        return Decision("yes")

    def end_turn(self, thread: str) -> Shown:
        return None, None


class Playback(RecordedTools):
    """The recorded tools, and a responder that gives the recorded replies in order.

    Its place comes from the turn that the host opened and from what has happened since, not from
    the request's history, so it keeps its place in a framework that drops or rewrites history.
    """

    def __init__(self, recording: Recording) -> None:
        super().__init__(recording)
        self._turns = iter(recording.turns)
        self._steps: tuple[RecordedStep, ...] = ()
        self._at = -1
        self._asked: Prompt | None = None

    def hear(self, thread: str, message: str) -> None:
        self._steps, self._at, self._asked = next(self._turns).steps, -1, None

    async def respond(self, prompt: Prompt) -> Completion:
        if not self._steps:
            return Completion((Text(NOT_RECORDED),), "end")
        is_repeat = prompt == self._asked and not any(
            call.id in self.runs for call in self._steps[self._at].reply.calls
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

    def recorded(self, name: str) -> Iterable[RecordedCall]:
        """Of the turn so far: first those not yet run, and of them the most recent."""
        served = reversed(self._steps[: self._at + 1])
        calls = (RecordedCall(c.id, c, result) for step in served for c, result in step.answered())
        own = (one for one in calls if one.call.name == name)
        return sorted(own, key=lambda one: one.key in self.runs)
