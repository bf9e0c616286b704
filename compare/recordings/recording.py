"""A recorded conversation, in the one form that is played and judged."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from compare.evidence.messages import (
    Completion,
    Message,
    Part,
    Text,
    ToolCall,
    ToolResult,
    ToolSpec,
)


class Damage(Exception):
    """Why one conversation cannot be replayed."""


@dataclass(frozen=True)
class NamedResult(ToolResult):
    """A result as its file has it. Without ids, the tool's name tells which call it answers."""

    tool: str = ""


@dataclass(frozen=True)
class Entry:
    """One message as its file has it."""

    role: Literal["system", "user", "assistant"]
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class Step:
    """One reply of the model, and a result for each of its calls."""

    reply: Completion
    results: tuple[ToolResult, ...] = ()

    def answered(self) -> Iterator[tuple[ToolCall, ToolResult]]:
        return zip(self.reply.calls, self.results, strict=True)


@dataclass(frozen=True)
class RecordedTurn:
    said: str
    steps: tuple[Step, ...]
    """Every step has calls except the last, which is the reply to the user."""

    def messages(self, steps: int) -> Iterator[Message]:
        """The turn as a request should carry it once that many steps are done."""
        yield Message("user", (Text(self.said),))
        for step in self.steps[:steps]:
            yield Message("assistant", step.reply.parts)
            yield Message("user", step.results)


@dataclass(frozen=True)
class Recording:
    name: str
    system: str
    tools: tuple[ToolSpec, ...]
    turns: tuple[RecordedTurn, ...]
    quirks: tuple[str, ...] = ()
    """What was smoothed over so that no framework is blamed for it."""

    @property
    def calls(self) -> list[ToolCall]:
        return [call for turn in self.turns for step in turn.steps for call in step.reply.calls]


@dataclass(frozen=True)
class Skipped:
    conversation: str
    reason: str


def given(arguments: dict[str, Any]) -> dict[str, Any]:
    """To a typed function, a null argument and a missing one are the same."""
    return {name: value for name, value in arguments.items() if value is not None}
