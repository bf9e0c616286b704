"""How far a request's history has come in one turn: which calls it shows, and how they went."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from compare.core.evidence.messages import Completion, Prompt, ToolCall, ToolResult
from compare.testing.recordings.playback import is_offered, offered_name
from compare.testing.recordings.recording import RecordedStep, given
from compare.testing.recordings.refusals import did_nothing
from compare.testing.recordings.speakers import tasks_in
from compare.testing.recordings.tool_results import (
    Likeness,
    Renames,
    is_error,
    leaves,
    likeness,
    shape,
)
from compare.testing.recordings.turns import TurnHistory, ends, names, said_in

MOST_TRIES = 3
"""How often the model makes a call that does not succeed."""
_SHORTEST_QUOTE = 8
_LABEL = re.compile(r"\A(\s*(?!.*(error|exception))\w+( \w+)?:\s)+", re.IGNORECASE)

Place = tuple[int, int, int]
"""Of a call: its turn, its step and its index in that step."""


class Progress:
    def __init__(
        self,
        history: TurnHistory,
        prompt: Prompt,
        renames: Renames,
        success_at: Callable[[Place], ToolResult | None],
        obeys: bool = False,
    ) -> None:
        """If it `obeys`, the message begins the turn anew when it comes again after its reply."""
        self.line, self.was_said = history.line, history.was_said
        self.at = 0
        """Which of the line's steps is due."""
        self.tries = 0
        self.succeeded: dict[Place, ToolResult] = {}
        self.has_calls = False
        self.has_doubts = False
        """Whether the model went on from a result that showed no success."""
        self.came_again = False
        self._prompt, self._renames, self._success_at = prompt, renames, success_at
        self._settled: set[int] = set()
        self._read(history, obeys)

    @property
    def step(self) -> RecordedStep:
        return self.line.steps[self.at]

    @property
    def left(self) -> tuple[int, ...]:
        """The calls of the step that are still to be made."""
        return tuple(at for at in range(len(self.step.results)) if at not in self._settled)

    def as_asked(self, call: ToolCall) -> ToolCall:
        """The recorded call as a model would make it now. The stand-in gives it a new id."""
        name = offered_name(call.name, self._prompt.tools)
        return ToolCall("", name, self._renames.applied(call.arguments))

    def _read(self, history: TurnHistory, obeys: bool) -> None:
        reply, as_delivered, is_over = Completion((), None), None, False
        for message in history.messages:
            if message.role == "assistant":
                reply = Completion(message.parts, None)
                if is_over := not reply.calls and ends(self.line, reply.text) and self.was_said:
                    self._go_to(len(self.line.steps) - 1)
            elif text := said_in(message):
                if is_over and shape(text) == as_delivered:
                    self.came_again, is_over = True, False
                    self._go_to(0 if obeys else self.at)
                if as_delivered is None and self.line.said.strip() in text:
                    as_delivered = shape(text)
                self._take_text("" if reply.calls else reply.text, text)
                self.tries *= self.line.said not in text
                reply = Completion((), None)
            else:
                results = [part for part in message.parts if isinstance(part, ToolResult)]
                self._take(list(_paired(reply.calls, results)))
        self._go_to(self._next_of_its_own())

    def _go_to(self, at: int) -> None:
        if at != self.at:
            self.at, self._settled, self.tries = at, set(), 0

    def _next_of_its_own(self) -> int:
        """Past the steps of another agent, where a recording has them in one conversation."""
        steps, at = self.line.steps, self.at
        while steps[at].results and not self._is_offered(steps[at]):
            at += 1
        if at == self.at:
            return at
        before = steps[self.at - 1] if self.at else None
        has_delegated = (
            before and self._is_offered(before) and any(map(tasks_in, before.reply.calls))
        )
        was_handed_over = steps[at].results and not self.has_calls
        return at if has_delegated or was_handed_over else self.at

    def _is_offered(self, step: RecordedStep) -> bool:
        return any(is_offered(call.name, self._prompt) for call in step.reply.calls)

    def _take(self, answered: list[tuple[ToolCall, ToolResult]]) -> None:
        made = {call.name for call, _ in answered}
        if not (self.was_said or self.at or self._settled):
            self._go_to(self._first_held(answered))
        elif made & self._names(later := self._next_of_its_own()):
            self._go_to(later)
        self.has_calls = True
        self.tries += bool(made & self._names(self.at))
        for call, result in answered:
            recorded = [(at, self.step.reply.calls[at]) for at in self.left]
            same = [at for at, wanted in recorded if self._is(call, wanted)]
            alike = [at for at, wanted in recorded if call.name == self.as_asked(wanted).name]
            if not same and alike and self._is_recorded(call):
                continue
            for at in same or alike:
                if self._settles(at, result, is_same_call=bool(same)):
                    break
        self._go_on()

    def _take_text(self, reply: str, text: str) -> None:
        """Some programs retell calls and their results as the words of both sides."""
        squeezed, result = "".join(text.split()), retold_result(text)
        is_message, was_named = self.line.said in text, False
        for at in self.left:
            call = self.as_asked(self.step.reply.calls[at])
            quotes = ["".join(known.text.split()) for known in self._known(at)]
            is_named = names(reply, call.name) and text.strip() != self.line.said.strip()
            if not is_message and any(len(q) >= _SHORTEST_QUOTE and q in squeezed for q in quotes):
                self._settle(at, result)
            elif is_named or (not is_message and names(text, call.name)):
                was_named = self.has_calls = True
                is_whole = all(_spells(reply + text, value) for value in leaves(call.arguments))
                self._settles(at, result, is_same_call=is_whole)
        self.tries += was_named
        if self.tries >= MOST_TRIES and was_named and not is_error(result):
            self._settled |= set(self.left)
            self.has_doubts = True
        self._go_on()

    def _go_on(self) -> None:
        if self._settled and not self.left:
            self._go_to(self.at + 1)

    def _settles(self, at: int, result: ToolResult, *, is_same_call: bool) -> bool:
        """Whether the model is done with that call of the step, given this result."""
        like = likeness(result, self._known(at))
        # Until a run without faults has shown a success, anything but an error is taken for one.
        is_first = is_same_call and like > Likeness.ERROR and not self._learnt(at)
        if like is Likeness.SAME or is_first:
            self._settle(at, result)
        elif is_same_call and (
            did_nothing(self.step.reply.calls[at], self.step.results[at])
            or like is Likeness.UNSURE
            or (like is Likeness.UNLIKE and self.tries >= MOST_TRIES)
        ):
            self._settle(at, result, is_success=False)
        return at in self._settled

    def _settle(self, at: int, result: ToolResult, *, is_success: bool = True) -> None:
        recorded, place = self.step.results[at], self._place(at)
        self._settled.add(at)
        self._renames.learn(result.text, recorded.text)
        if not is_error(recorded):
            self.has_doubts |= not is_success
            self.succeeded |= {place: result} if place and is_success else {}

    def _place(self, at: int) -> Place | None:
        number = self.line.numbers[self.at]
        return None if number is None else (self.line.turn, number, at)

    def _learnt(self, at: int) -> ToolResult | None:
        place = self._place(at)
        return self._success_at(place) if place else None

    def _known(self, at: int) -> list[ToolResult]:
        return [*filter(None, [self._learnt(at)]), self.step.results[at]]

    def _first_held(self, answered: list[tuple[ToolCall, ToolResult]]) -> int:
        """What was trimmed from the front of the history had been done."""
        fits = [
            (not self._is(call, wanted), at)
            for at, step in enumerate(self.line.steps)
            for wanted in step.reply.calls
            for call, _ in answered
            if call.name == offered_name(wanted.name, self._prompt.tools)
        ]
        return min(fits, default=(True, 0))[1]

    def _names(self, at: int) -> set[str]:
        calls = self.line.steps[at].reply.calls
        return {offered_name(call.name, self._prompt.tools) for call in calls}

    def _is_recorded(self, call: ToolCall) -> bool:
        return any(self._is(call, one) for step in self.line.steps for one in step.reply.calls)

    def _is(self, call: ToolCall, recorded: ToolCall) -> bool:
        if call.broken_json is not None:
            return False
        wanted = self.as_asked(recorded)
        return call.name == wanted.name and given(call.arguments) == given(wanted.arguments)


def retold_result(text: str) -> ToolResult:
    """A result that came as the user's words, perhaps after a label such as `Observation:`."""
    is_marked = any(is_error(ToolResult("", line)) for line in text.splitlines()[:2])
    return ToolResult("", _LABEL.sub("", text), is_marked)


def _spells(text: str, value: Any) -> bool:
    spellings = (str(value), repr(value).strip("'"), json.dumps(value).strip('"'))
    return any(spelling in text for spelling in spellings)


def _paired(
    calls: Sequence[ToolCall], results: list[ToolResult]
) -> Iterator[tuple[ToolCall, ToolResult]]:
    for call in calls:
        if result := next((result for result in results if result.call_id == call.id), None):
            results.remove(result)  # Calls that share an id are answered in order.
            yield call, result
