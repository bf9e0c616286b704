"""A recording as a script: the model's next reply, chosen by where a request's history stands.

A history is placed by its shape: which messages were said, and which calls have gone well since.
The system prompt, the call ids and the wording of the results may all differ from the recording's.
"""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from compare.core.evidence.messages import (
    Completion,
    Prompt,
    Text,
    ToolCall,
    ToolResult,
    ToolSpec,
)
from compare.core.faults.strike import Point
from compare.testing.recordings.playback import NOT_RECORDED, is_offered, offered_name
from compare.testing.recordings.progress import MOST_TRIES, Place, Progress
from compare.testing.recordings.recording import Recording
from compare.testing.recordings.schemas import placeholder
from compare.testing.recordings.speakers import Speakers
from compare.testing.recordings.tool_results import Likeness, Renames, content, leaves, likeness
from compare.testing.recordings.turns import TurnCutter, TurnHistory, said_in, with_words_apart

GIVING_UP = "I could not do that, because the tool keeps failing."
AT_A_LOSS = "I no longer know what you asked for."
_SHORTEST_NEED = 3
_ANSWERING = re.compile("final|answer|output|respon", re.IGNORECASE)


@dataclass(frozen=True)
class Decision:
    """Where a request stands, counting from 0, and the reply to it."""

    turn: int
    step: int | None
    """None for a request that is no step of the recording: one for a title, say."""
    reply: Completion
    calls: tuple[int, ...] = ()
    """Which of the step's calls the reply makes."""
    done: frozenset[tuple[int, int]] = frozenset()
    """The step and the index of this turn's calls that the request shows to have succeeded."""
    gave_up: bool = False
    lacks: tuple[str, ...] = ()
    """What the next call needs and the request no longer holds, if that is why it gave up."""


@dataclass
class Successes:
    """What a program's requests held in the run without faults."""

    results: dict[Place, ToolResult] = field(default_factory=dict)
    needs: dict[Place, list[str]] = field(default_factory=dict)
    """The recorded arguments of a call that the request for it held."""
    sizes: dict[tuple[int, int], int] = field(default_factory=dict)
    """How many texts, calls and results the request for each step had."""
    trims: bool = False
    """Whether the program drops old messages when nothing is wrong."""
    repeats: bool = False
    """Whether it gives the model a message again after the reply, when nothing is wrong."""


def successes_of(recording: Recording, prompts: Iterable[tuple[Prompt, int]]) -> Successes:
    """Learns from the requests of the run without faults, each with its turn."""
    script, learnt = Script(recording), Successes()
    for prompt, turn in prompts:
        script.teach(learnt, prompt, turn)
    return learnt


class Script:
    """For one run. Without `successes`, any result but an error is taken for a success."""

    def __init__(self, recording: Recording, successes: Successes | None = None) -> None:
        self.recording = recording
        self._learnt = successes or Successes()
        self._obeys = bool(successes and not successes.repeats)
        self._speakers = Speakers(recording)
        self._cutter = TurnCutter(self._speakers.main)
        self._written = Renames()
        """The ids that the model has used in this run, and so may have passed to a sub-agent."""
        self._has_strayed = False
        """Whether a fault has made the history longer, which may push old messages out of it."""

    async def respond(self, prompt: Prompt) -> Completion:
        """The stand-in's responder."""
        return self.decide(prompt).reply

    def decide(self, prompt: Prompt, turn: int | None = None) -> Decision:
        """Whoever sends the messages may name the turn, which a history does not always show."""
        return self._decide(prompt, *self._read(prompt, turn))

    def went_well(self, turn: int, step: int, index: int, result: ToolResult) -> bool:
        """Whether it looks like a success of that call, in the recording or of this program."""
        learnt = self._learnt.results.get((turn, step, index))
        known = [self.recording.step(turn, step).results[index], *filter(None, [learnt])]
        return likeness(result, known) is Likeness.SAME

    def made_again(self, point: Point, prompt: Prompt) -> ToolCall | None:
        """The call of an earlier turn, if the request offers its tool and holds what it needs."""
        needs = self._learnt.needs.get((point.turn, point.number or 0, point.index or 0), ())
        held = _all_of(prompt)
        if not (point.call and is_offered(point.step, prompt)) or any(
            self._written.applied(value).casefold() not in held for value in needs
        ):
            return None
        name = offered_name(point.step, prompt.tools)
        return ToolCall("", name, self._written.applied(point.call.arguments))

    def teach(self, learnt: Successes, prompt: Prompt, turn: int) -> None:
        read, renames = self._read(prompt, turn)
        now, decision = read[-1], self._decide(prompt, read, renames)
        for place, result in (item for past in read for item in past.succeeded.items()):
            learnt.results.setdefault(place, result)
        learnt.repeats |= now.came_again
        if decision.step is None:
            return
        at = decision.turn, decision.step
        learnt.sizes[at] = max(_size(prompt), learnt.sizes.get(at, 0))
        if now.line is self._speakers.main[turn]:
            learnt.trims |= not read[0].was_said
        held = _all_of(prompt) if decision.calls else ""
        for index in decision.calls:
            values = leaves(now.step.reply.calls[index].arguments)
            texts = (v for v in values if isinstance(v, str) and len(v) >= _SHORTEST_NEED)
            learnt.needs[*at, index] = [v for v in texts if renames.applied(v).casefold() in held]

    def _read(self, prompt: Prompt, turn: int | None) -> tuple[list[Progress], Renames]:
        renames = Renames()
        if line := self._speakers.sub_agent(prompt, turn, self._written):
            renames.update(self._written)
            messages = list(with_words_apart(prompt.messages))
            line = replace(line, said=renames.applied(line.said))
            # A sub-agent may remember what it was asked before.
            asked = [at for at, m in enumerate(messages) if line.said.strip() in said_in(m)]
            histories = [TurnHistory(line, bool(asked), messages[asked[0] if asked else 0 :])]
        else:
            histories = self._cutter.cut(prompt.messages, turn)
        success_at = self._learnt.results.get
        read = [Progress(one, prompt, renames, success_at, self._obeys) for one in histories]
        self._written.update(renames)
        return read, renames

    def _decide(self, prompt: Prompt, read: Sequence[Progress], renames: Renames) -> Decision:
        now = read[-1]
        turn, number = now.line.turn, now.line.numbers[now.at]
        done = frozenset(at[1:] for at, one in now.succeeded.items() if self.went_well(*at, one))
        calls = [now.as_asked(now.step.reply.calls[index]) for index in now.left]
        forced = next((tool for tool in prompt.tools if tool.name == prompt.tool_choice), None)
        if forced and all(call.name != forced.name for call in calls):
            return Decision(turn, None, _as_a_call(forced), done=done)
        if not all(is_offered(call.name, prompt) for call in calls):
            return Decision(turn, None, _in_words(prompt, self._facts(prompt, turn)), done=done)
        lacks = () if number is None else self._lacks(prompt, now, number, renames)
        if lacks or (calls and now.tries >= MOST_TRIES):
            reply = self._last_words(prompt, [Text(AT_A_LOSS if lacks else GIVING_UP)])
            return Decision(turn, None, reply, done=done, gave_up=True, lacks=lacks)
        words = [part for part in now.step.reply.parts if isinstance(part, Text)]
        if not calls:
            return Decision(turn, number, self._last_words(prompt, words), done=done)
        return Decision(turn, number, Completion((*words, *calls), "tool_use"), now.left, done)

    def _last_words(self, prompt: Prompt, words: Sequence[Text]) -> Completion:
        reply = Completion(tuple(words), "end")
        if prompt.tool_choice != "required":
            return reply
        return _as_an_answer(reply.text, prompt.tools) or reply

    def _lacks(
        self, prompt: Prompt, now: Progress, number: int, renames: Renames
    ) -> tuple[str, ...]:
        at, size = (now.line.turn, number), _size(prompt)
        self._has_strayed |= now.has_doubts or size > self._learnt.sizes.get(at, size)
        needs = [value for index in now.left for value in self._learnt.needs.get((*at, index), ())]
        is_trimmed = self._learnt.trims and (now.was_said or now.has_calls)
        if not needs or is_trimmed or self._has_strayed:
            return ()
        held = _all_of(prompt)
        return tuple(
            dict.fromkeys(v for v in map(renames.applied, needs) if v.casefold() not in held)
        )

    def _facts(self, prompt: Prompt, turn: int) -> list[str]:
        """What a summary of this request would keep: that which the turn's calls need."""
        needs = (
            v for (at, _, _), values in self._learnt.needs.items() if at >= turn for v in values
        )
        values = dict.fromkeys(map(self._written.applied, needs))
        held = _all_of(prompt) if values else ""
        return [value for value in values if value.casefold() in held]


def _size(prompt: Prompt) -> int:
    return sum(part.kind != "thinking" for message in prompt.messages for part in message.parts)


def _all_of(prompt: Prompt) -> str:
    """Everything that the model could copy an argument from."""
    texts = [prompt.system]
    for part in (part for message in prompt.messages for part in message.parts):
        texts += map(str, leaves(part.arguments)) if isinstance(part, ToolCall) else [part.text]
    return "\n".join(texts).casefold()


def _in_words(prompt: Prompt, facts: Sequence[str] = ()) -> Completion:
    """The answer to a program's own request, for a title or a check, which no recording holds.

    The request may be for a summary, so the reply keeps the `facts` that later calls need.
    """
    if schema := prompt.output_schema:
        return Completion((Text(json.dumps(placeholder(schema))),), "end")
    kept = f" It mentions {', '.join(facts)}." if facts else ""
    return Completion((Text(NOT_RECORDED + kept),), "end")


def _as_an_answer(words: str, tools: Sequence[ToolSpec]) -> Completion | None:
    """A program that allows only calls takes the reply through a tool, such as `final_answer`."""
    for tool in (tool for tool in tools if _ANSWERING.search(tool.name)):
        fields = list(tool.parameters.get("properties") or ())
        if isinstance(arguments := content(words), dict) and arguments.keys() <= set(fields):
            return Completion((ToolCall("", tool.name, arguments),), "tool_use")
        if len(fields) == 1:
            return Completion((ToolCall("", tool.name, {fields[0]: words}),), "tool_use")
    return None


def _as_a_call(tool: ToolSpec) -> Completion:
    arguments = placeholder(tool.parameters) or {}
    return Completion((ToolCall("", tool.name, arguments),), "tool_use")
