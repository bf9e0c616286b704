"""The model's side of one run: the recording's script, with its strikes."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any

from compare.core.evidence.messages import Completion, Outcome, Prompt, ToolCall
from compare.core.faults.fault import Repertoire
from compare.core.faults.injector import Injector
from compare.core.faults.pending import PendingStrikes
from compare.core.faults.strike import Point, Strike
from compare.testing.baseline import Baseline, PlacedRequest
from compare.testing.carelessness import Forgets, Rewords
from compare.testing.recordings.playback import offered_name
from compare.testing.recordings.script import Decision, Script
from compare.testing.workload import Workload

_BACKING_OFF_S = 8
"""An outage ends for an agent that waits this long between tries, so that the sweep goes on."""


class FaultyModel:
    """It tells the injector, by their labels, which strikes are due at each request."""

    def __init__(
        self,
        workload: Workload,
        strikes: Sequence[Strike],
        on_strike: Callable[[Strike], None],
        baseline: Baseline | None = None,
        keeps_prompts: bool = True,
    ) -> None:
        self.workload, self.limits = workload, workload.limits
        self.turn: int | None = None
        """Is set by whoever sends the messages."""
        self.requests: list[PlacedRequest] = []
        self.prompts: list[tuple[Prompt, int]] = []
        """Are kept only in the run without faults."""
        self.made: dict[Point, dict[str, Any]] = {}
        """The calls so far with their arguments, the latest last."""
        self.open: list[Point] = []
        """Those whose results have not come back."""
        self.on_request: Callable[[Sequence[Point]], Awaitable[None]] | None = None
        self.script = Script(workload.recording, baseline.successes if baseline else None)
        self.injector = Injector()
        self._strikes = {one.label: one for one in strikes}
        self._is_baseline = keeps_prompts and not strikes
        self._with_tools = (
            {(v.turn, v.step) for v in baseline.requests if v.tools} if baseline else ()
        )
        self._struck: dict[str, list[float]] = {}
        self._over: set[str] = set()
        self._on_strike = on_strike
        self._careless: Rewords | Forgets | None = None
        for one in strikes:
            if one.point and one.fault.rewords:
                self._careless = Rewords(workload.recording, one.point)
            elif one.point and one.fault.forgets:
                self._careless = Forgets(one.point, partial(self._note_once, one))
        repertoire = Repertoire(
            wander=self._wander, second_call=_without_id(workload.harmless_call)
        )
        self.injector.expect(PendingStrikes(strikes, self._note, repertoire))

    @property
    def times_struck(self) -> int:
        return sum(map(len, self._struck.values()))

    def end_lasting_faults(self) -> None:
        self._over |= {label for label in self._struck if self._strikes[label].point}

    def due_at(self, *names: str) -> list[str]:
        """The labels of the strikes on these calls, or on these writes."""
        if isinstance(self._careless, Rewords) and self._careless.has_retried:
            return []
        return [
            label
            for label, one in self._strikes.items()
            if one.at in names and one.fault.on == "tool"
        ]

    async def respond(self, prompt: Prompt) -> Outcome:
        """The stand-in's responder."""
        decide = (
            partial(self._careless.decide, self.script) if self._careless else self.script.decide
        )
        decision = decide(prompt, self.turn)
        if not prompt.tools and (decision.turn, decision.step) in self._with_tools:
            decision = replace(decision, step=None)  # The agent itself offers its tools here.
        tools = tuple(tool.name for tool in prompt.tools)
        self.requests.append(
            PlacedRequest(
                decision.turn,
                decision.step,
                prompt.wire,
                prompt.stream,
                tools,
                decision.done,
                decision.gave_up,
                decision.lacks,
            )
        )
        if self._is_baseline:
            self.prompts.append((prompt, decision.turn))
        here = self.workload.places.get((decision.turn, decision.step), [])
        asked = [point for point in here if point.index in decision.calls]
        if self.on_request:
            await self.on_request(asked)
        if asked or tools:
            self.open = asked
        for point, call in zip(asked, decision.reply.calls, strict=False):
            self.made.pop(point, None)
            self.made[point] = call.arguments
        due = [one for one in self._strikes.values() if self._is_due(one, decision)]
        return await self.injector.reply(
            prompt, _struck_last(decision, due), [one.label for one in due]
        )

    def _is_due(self, strike: Strike, decision: Decision) -> bool:
        point, fault = strike.point, strike.fault
        if not point or strike.label in self._over or fault.on in ("tool", "turn"):
            return not point
        if strike.lasts and (times := self._struck.get(strike.label)):
            is_a_loop = fault.edge == "model"
            most = self.limits.model_calls if is_a_loop else self.limits.retries
            if len(times) > most + 1 or perf_counter() - times[-1] > _BACKING_OFF_S:
                return False
            if is_a_loop:
                return True
        point = self.workload.after(point) if fault.on == "following" else point
        is_asked = point.index is None or point.index in decision.calls
        return (decision.turn, decision.step) == (point.turn, point.number) and is_asked

    def _note(self, strike: Strike) -> None:
        if strike.label not in self._struck:
            self._on_strike(strike)
        self._struck.setdefault(strike.label, []).append(perf_counter())

    def _note_once(self, strike: Strike) -> None:
        if strike.label not in self._struck:
            self._note(strike)

    def _wander(self, prompt: Prompt) -> tuple[ToolCall, ...]:
        call = self.workload.harmless_call
        return (
            (ToolCall("", offered_name(call.name, prompt.tools), call.arguments),) if call else ()
        )


def _without_id(call: ToolCall | None) -> ToolCall | None:
    return call and replace(call, id="")


def _struck_last(decision: Decision, due: Sequence[Strike]) -> Completion:
    """A fault strikes a reply's last call, and calls that are made together have no order."""
    reply = decision.reply
    for point in (one.point for one in due):
        if point and point.index in decision.calls and len(reply.calls) == len(decision.calls):
            call = decision.reply.calls[decision.calls.index(point.index)]
            reply = replace(
                reply, parts=(*(part for part in reply.parts if part is not call), call)
            )
    return reply
