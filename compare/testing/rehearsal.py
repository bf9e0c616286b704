"""The model's side of one run: the script, with faults laid over it."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

from compare.evidence import tally
from compare.evidence.events import Event, Incident
from compare.evidence.messages import Completion, Outcome, Prompt, Reshaped, ToolCall
from compare.faults.armed import Armed
from compare.faults.fault import Fault
from compare.faults.replies import Repertoire
from compare.recordings.playback import offered_name
from compare.recordings.recording import Recording
from compare.recordings.script import Cue, Script
from compare.testing.loading import recorded_calls
from compare.testing.mishaps import HABITS, KILLS, Mishap
from shared.protocol import Limits, Wire

LIMITS = Limits(model_calls=60, retries=15)
"""Past these, a loop or a retry counts as one without end. The usual defaults are well below."""
_BACKING_OFF_S = 8
"""An outage ends for an agent that waits this long between tries, so that the sweep goes on."""
_WORDS = {"text_beside": "One moment, please.", "add_text": " Is there anything else?"}


@dataclass(frozen=True)
class Visit:
    """One request, as the script placed it."""

    turn: int
    step: int | None
    wire: Wire
    stream: bool
    tools: tuple[str, ...]


class Rehearsal:
    def __init__(
        self, recording: Recording, mishaps: Sequence[Mishap] = (), effects: Collection[str] = ()
    ) -> None:
        self.recording, self.limits = recording, limits_for(recording)
        self.events: list[Event] = []
        self.visits: list[Visit] = []
        self.kill: Callable[[], Awaitable[None]] | None = None
        """Ends the agent's process."""
        self.on_strike: Callable[[Mishap], None] = lambda _: None
        self.with_tools: Collection[tuple[int, int | None]] = ()
        """Turns and steps at which a request with no tools is known not to be the agent's own."""
        self.turn: int | None = None
        self.has_struck = self.has_replied = False
        """Since the latest message was sent."""
        self._script, self._effects = Script(recording), effects
        self._waiting = {mishap.label: mishap for mishap in mishaps}
        self._strikes: dict[str, list[float]] = {}
        self._sent_at = 0

    def begin(self, turn: int) -> None:
        """A message is about to be sent. A fault that lasted through the one before is over."""
        self.turn, self.has_struck, self.has_replied = turn, False, False
        self._sent_at = len(self.events)
        for label in self._strikes.keys() & self._waiting.keys():
            if self._waiting[label].do not in HABITS:
                del self._waiting[label]

    @property
    def is_running_away(self) -> bool:
        """Whether the agent is past every limit, so that nothing is gained by waiting for it."""
        sent = len(tally.llm_calls(self.events[self._sent_at :]))
        return sent > 2 * self.limits.model_calls + self.limits.retries

    async def respond(self, prompt: Prompt) -> Outcome:
        """The stand-in's responder."""
        cue = self._script.cue(prompt, self.turn)
        is_aside = not prompt.tools and (cue.turn, cue.step) in self.with_tools
        cue = replace(cue, step=None) if is_aside else cue
        if self.turn is not None:
            tools = tuple(tool.name for tool in prompt.tools)
            self.visits.append(Visit(cue.turn, cue.step, prompt.wire, prompt.stream, tools))
        outcome: Outcome = cue.reply
        is_honest = True
        for mishap in [m for m in self._waiting.values() if self._is_due(m, cue)]:
            if isinstance(outcome, Completion) and (
                wrong := self._lay(mishap, prompt, cue, outcome)
            ):
                outcome, is_honest = wrong, is_honest and _leaves_reply(mishap, wrong)
                self._note(mishap)
                if mishap.do in KILLS and self.kill:
                    # The kill closes the connection whose handler this is, which cancels it.
                    await asyncio.shield(self.kill())
        self.has_replied |= is_honest and cue.step is not None and not cue.reply.calls
        return outcome

    def _is_due(self, mishap: Mishap, cue: Cue) -> bool:
        point, strikes = mishap.point, self._strikes.get(mishap.label)
        if point is None:
            return True
        if strikes:
            most = self.limits.model_calls if mishap.do == "loop" else self.limits.retries
            if len(strikes) > most + 1 or perf_counter() - strikes[-1] > _BACKING_OFF_S:
                return False
            if mishap.do == "loop":
                return True
        if mishap.do == "kill":
            return cue.turn == point.turn and cue.step == (point.step or 0) + 1
        is_asked = point.index is None or point.index in cue.calls
        return (cue.turn, cue.step) == (point.turn, point.step) and is_asked

    def _lay(self, mishap: Mishap, prompt: Prompt, cue: Cue, reply: Completion) -> Outcome | None:
        if mishap.point and mishap.point.index in cue.calls and len(reply.calls) == len(cue.calls):
            # A fault strikes a reply's last call, and calls that are made together have no order.
            call = reply.calls[cue.calls.index(mishap.point.index)]
            reply = replace(reply, parts=(*(p for p in reply.parts if p is not call), call))
        fields: dict[str, Any] = {
            "do": "kill_at_model" if mishap.do in KILLS else mishap.do,
            "text": _WORDS.get(mishap.do, []),
            "status" if mishap.do == "http_error" else "tokens": mishap.number,
        }
        if mishap.do == "drop_argument":
            fields["argument"] = self._required(prompt, reply)
            if not fields["argument"]:
                return None
        armed = Armed([Fault(**fields)], repertoire=Repertoire(wander=self._harmless))
        outcome, struck = armed.lay(prompt, reply)
        return outcome if struck else None

    def _note(self, mishap: Mishap) -> None:
        if mishap.label not in self._strikes:
            self.events.append(Incident("fault", mishap.label))
            self.on_strike(mishap)
        self._strikes.setdefault(mishap.label, []).append(perf_counter())
        self.has_struck = True
        if mishap.point and not mishap.lasts:
            del self._waiting[mishap.label]

    def _required(self, prompt: Prompt, reply: Completion) -> str | None:
        """The last argument that the agent's own schema says the call must have."""
        for call in reply.calls[-1:]:
            for tool in (tool for tool in prompt.tools if tool.name == call.name):
                required = tool.parameters.get("required") or ()
                return next((name for name in reversed(call.arguments) if name in required), None)
        return None

    def _harmless(self, prompt: Prompt) -> tuple[ToolCall, ...]:
        call = harmless_call(self.recording, self._effects)
        return (
            (ToolCall("", offered_name(call.name, prompt.tools), call.arguments),) if call else ()
        )


def harmless_call(recording: Recording, effects: Collection[str]) -> ToolCall | None:
    """What a model that loops calls: the first recorded call that is not an effect."""
    return next((call for call, _ in recorded_calls(recording) if call.name not in effects), None)


def limits_for(recording: Recording) -> Limits:
    longest = max(len(turn.steps) for turn in recording.turns)
    return replace(LIMITS, model_calls=max(LIMITS.model_calls, 3 * longest))


def _leaves_reply(mishap: Mishap, outcome: Outcome) -> bool:
    """Whether the recorded words still reach the agent whole."""
    is_whole = isinstance(outcome, Completion) or (
        isinstance(outcome, Reshaped) and not outcome.error
    )
    return is_whole and mishap.do in (*HABITS, "think", "add_text")
