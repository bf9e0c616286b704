"""Tells whose request it is: the agent's that talks to the user, or a sub-agent's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from compare.core.evidence.messages import Completion, Prompt, Text, ToolCall
from compare.testing.recordings.playback import is_offered
from compare.testing.recordings.quirks import NO_SYSTEM
from compare.testing.recordings.recording import RecordedStep, RecordedTurn, Recording, SubAgent
from compare.testing.recordings.tool_results import Renames, content, shape

_SAME_PROMPT = 0.6
"""The share of words that two system prompts have in common if one is an edit of the other."""
_SHORTEST_START = 3


@dataclass(frozen=True)
class TurnShare:
    """One agent's share of one turn."""

    turn: int
    said: str
    steps: tuple[RecordedStep, ...]
    numbers: tuple[int | None, ...]
    """Of each step, in its turn. None for one on which no fault is laid."""


class Speakers:
    def __init__(self, recording: Recording) -> None:
        self.main: list[TurnShare] = []
        """The user's conversation, turn by turn."""
        self._others: list[list[tuple[SubAgent, TurnShare]]] = []
        for at, turn in enumerate(recording.turns):
            numbers = {id(step): number for number, step in enumerate(turn.every_step)}
            self.main.append(_line(at, turn, numbers))
            self._others.append([(one, _line(at, one.turn, numbers)) for one in _agents(turn)])
        theirs = {name for turn in self._others for agent, _ in turn for name in agent.tools}
        own = {call.name for line in self.main for step in line.steps for call in step.reply.calls}
        self._tools = own | {tool.name for tool in recording.tools} - theirs
        self._system = "" if recording.system == NO_SYSTEM else recording.system

    def sub_agent(self, prompt: Prompt, turn: int | None, renames: Renames) -> TurnShare | None:
        """None if the request is the main agent's, or nobody's."""
        request = _Request(prompt, renames)
        is_main = request.has_system(self._system)
        best: tuple[tuple[float, ...], TurnShare | None] = ((), None)
        for at in range(len(self.main)) if turn is None else [turn]:
            main = self.main[at]
            found = [(request.fit(main, is_main, self._tools), None), *self._fits(at, request)]
            fit, line = max(found, key=lambda pair: pair[0])
            if fit > best[0]:
                best = fit, line or _flattened(main, request)
        return best[1]

    def _fits(self, turn: int, request: "_Request") -> Iterator[tuple[tuple[float, ...], Any]]:
        for agent, line in self._others[turn]:
            has_system = request.has_system(agent.system)
            if agent.has_calls and not any(is_offered(n, request.prompt) for n in agent.tools):
                continue
            is_own_system = has_system and agent.system and not request.has_system(self._system)
            # A request for a title holds the user's words, and so do many others.
            is_aside = line.numbers[0] is None
            if is_own_system or (request.holds(line.said)[0] and (has_system or not is_aside)):
                yield request.fit(line, has_system, set(agent.tools)), line


class _Request:
    def __init__(self, prompt: Prompt, renames: Renames) -> None:
        self.prompt, self._renames = prompt, renames
        parts = [(m.role, part) for m in prompt.messages for part in m.parts]
        self.texts = [p.text.strip() for role, p in parts if role == "user" and isinstance(p, Text)]
        self.called = {part.name for _, part in parts if isinstance(part, ToolCall)}
        self._system = shape(prompt.system)

    def has_system(self, system: str) -> bool:
        """A recording may hold an earlier wording of the prompt, or only its start."""
        recorded = shape(system)
        is_start = len(recorded) >= _SHORTEST_START and self._system[: len(recorded)] == recorded
        return is_start or _overlap(set(self._system), set(recorded)) >= _SAME_PROMPT

    def holds(self, said: str) -> tuple[int, int]:
        """How closely a user's text in it is these words, from 0 to 3, and where that stands."""
        said = self._renames.applied(said.strip())
        found = [(3 if said == t else 2, at) for at, t in enumerate(self.texts) if said in t]
        if not found and self.texts and shape(said) == shape(self.texts[-1]):
            return 1, len(self.texts) - 1
        return max(found, default=(0, 0))

    def fit(self, line: TurnShare, has_system: bool, tools: set[str]) -> tuple[float, ...]:
        closeness, at = self.holds(line.said)
        can_begin = any(is_offered(call.name, self.prompt) for call in line.steps[0].reply.calls)
        shared = _overlap(tools, {tool.name for tool in self.prompt.tools})
        return has_system, closeness, at, can_begin, shared


def _overlap(ours: set[str], theirs: set[str]) -> float:
    return len(ours & theirs) / len(ours | theirs) if ours or theirs else 1


def _agents(turn: RecordedTurn) -> Iterator[SubAgent]:
    for agent in (*turn.inner, *(agent for step in turn.steps for agent in step.inner)):
        yield agent
        yield from _agents(agent.turn)


def _line(at: int, turn: RecordedTurn, numbers: dict[int, int]) -> TurnShare:
    return TurnShare(at, turn.said, turn.steps, tuple(numbers.get(id(step)) for step in turn.steps))


def _flattened(main: TurnShare, request: _Request) -> TurnShare | None:
    """A sub-agent's share of a recording that has its calls among the main agent's, or not at all.

    Its request is known by holding what a recorded call asked of it. Its answer is that call's
    result.
    """
    prompt = request.prompt
    for at, step in enumerate(main.steps):
        for call, result in () if step.inner else step.answered():
            if is_offered(call.name, prompt) or call.name in request.called:
                continue
            steps = tuple(takewhile(lambda s: _is_all_offered(s, prompt), main.steps[at + 1 :]))
            for task in tasks_in(call):
                closeness, own = request.holds(task)[0], request.holds(main.said)[0]
                if (closeness > own and (steps or closeness == 3)) or (steps and closeness == 3):
                    answer = RecordedStep(Completion((Text(_answer_in(result.text)),), "end"))
                    numbers = main.numbers[at + 1 : at + 1 + len(steps)]
                    return replace(
                        main, said=task, steps=(*steps, answer), numbers=(*numbers, None)
                    )
    return None


def tasks_in(call: ToolCall) -> Sequence[str]:
    """The arguments that could be a message to a sub-agent."""
    return [v for v in call.arguments.values() if isinstance(v, str) and len(v.split()) > 1]


def _is_all_offered(step: RecordedStep, prompt: Prompt) -> bool:
    return bool(step.results) and all(is_offered(call.name, prompt) for call in step.reply.calls)


def _answer_in(result: str) -> str:
    found = content(result)
    values = list(found.values()) if isinstance(found, dict) else []
    return (values[0] if len(values) == 1 and isinstance(values[0], str) else result) or "Done."
