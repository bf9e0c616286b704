"""A recorded conversation, in the one form that is played and judged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from compare.core.evidence.messages import (
    Completion,
    JsonObject,
    Message,
    Part,
    Text,
    ToolCall,
    ToolResult,
    ToolSpec,
)


class Damage(Exception):
    """Why one conversation cannot be replayed."""


def unknown_shape(sign: str) -> str:
    return (
        f"its shape is unknown ({sign}); make a recording with `compare record NEW.json "
        "--run COMMAND --say TEXT --model standin --call 'TOOL=JSON'`"
    )


@dataclass(frozen=True)
class NamedResult(ToolResult):
    """A result as its file has it. Without ids, the tool's name tells which call it answers."""

    tool: str = ""


@dataclass(frozen=True)
class FileMessage:
    """One message as its file has it."""

    role: Literal["system", "user", "assistant"]
    parts: tuple[Part, ...]
    inner: tuple["Transcript", ...] = ()
    """Conversations held inside the calls that this message answers, or else in its turn."""


@dataclass(frozen=True)
class Transcript:
    """A sub-agent's conversation as its file has it."""

    entries: Sequence[FileMessage]
    tools: Sequence[ToolSpec] = ()
    call_id: str = ""
    """The call that it ran in, where the message answers several."""


@dataclass(frozen=True)
class RecordedStep:
    """One reply of the model, and a result for each of its calls."""

    reply: Completion
    results: tuple[ToolResult, ...] = ()
    inner: tuple["SubAgent", ...] = ()
    """The conversations that ran inside its calls."""

    def answered(self) -> Iterator[tuple[ToolCall, ToolResult]]:
        return zip(self.reply.calls, self.results, strict=True)


@dataclass(frozen=True)
class RecordedTurn:
    said: str
    steps: tuple[RecordedStep, ...]
    """Every step has calls except the last, which is the reply to the user."""
    inner: tuple["SubAgent", ...] = ()
    """The program's other conversations in this turn: a router's, say, or one for a title."""

    @cached_property
    def every_step(self) -> tuple[RecordedStep, ...]:
        """With those of sub-agents, each straight after the step that calls it.

        A step's position here is its number. The reply to the user is the last.
        """
        steps = [s for agent in self.inner if agent.has_calls for s in agent.every_step]
        for step in self.steps:
            steps += [step, *(s for agent in step.inner for s in agent.every_step)]
        return tuple(steps)

    def messages(self, steps: int) -> Iterator[Message]:
        """The turn as a request should carry it once that many steps are done."""
        yield Message("user", (Text(self.said),))
        for step in self.steps[:steps]:
            yield Message("assistant", step.reply.parts)
            yield Message("user", step.results)


@dataclass(frozen=True)
class SubAgent:
    """A conversation that a program holds with the model apart from the user's."""

    system: str
    tools: tuple[str, ...]
    turn: RecordedTurn
    """What it was asked, and its steps up to its answer."""
    answers: bool = True
    """False for one that ends on a call, as an agent does that hands off."""

    @property
    def every_step(self) -> tuple[RecordedStep, ...]:
        return self.turn.every_step[: None if self.answers else -1]

    @property
    def has_calls(self) -> bool:
        return len(self.turn.steps) > 1


@dataclass(frozen=True)
class IfDeclined:
    """The last turn's other ending, for a person who tries the program by hand and says no."""

    reply: str
    results: tuple[str, ...] = ()
    """What a program tells the model of a call that the person did not allow."""
    unless_said: tuple[str, ...] = ()
    """If there are any, a message that is none of these, nor the recorded one, is a no."""


@dataclass(frozen=True)
class Recording:
    name: str
    system: str
    tools: tuple[ToolSpec, ...]
    turns: tuple[RecordedTurn, ...]
    quirks: tuple[str, ...] = ()
    """What was smoothed over so that no framework is blamed for it."""
    services: tuple[JsonObject, ...] = ()
    """What the program's services were asked and answered, as the file has it."""
    if_declined: IfDeclined | None = None

    def places(self) -> Iterator[tuple[int, int, RecordedStep]]:
        """Every reply of the model, to sub-agents too, with its turn and its number there."""
        for at, turn in enumerate(self.turns):
            for number, step in enumerate(turn.every_step):
                yield at, number, step

    def step(self, turn: int, number: int) -> RecordedStep:
        return self.turns[turn].every_step[number]

    @property
    def calls(self) -> list[ToolCall]:
        return [call for _, _, step in self.places() for call in step.reply.calls]

    def flattened(self) -> "Recording":
        """For an agent that has no sub-agents, and so makes their calls itself."""
        turns = []
        for turn in self.turns:
            steps = [replace(step, inner=()) for step in turn.every_step if step.results]
            turns.append(RecordedTurn(turn.said, (*steps, turn.steps[-1])))
        return replace(self, turns=tuple(turns))


@dataclass(frozen=True)
class Skipped:
    conversation: str
    reason: str


def given(arguments: JsonObject) -> JsonObject:
    """To a typed function, a null argument and a missing one are the same."""
    return {name: value for name, value in arguments.items() if value is not None}
