"""The model's side of one run: the script, with faults laid over it."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from time import perf_counter

from compare.evidence import tally
from compare.evidence.events import Event, Incident
from compare.evidence.messages import Completion, Outcome, Prompt, ToolCall
from compare.faults.armed import Armed
from compare.faults.replies import Repertoire
from compare.recordings.playback import offered_name
from compare.recordings.recording import RecordedTurn, Recording
from compare.recordings.script import Cue, Script
from compare.testing.loading import recorded_calls
from compare.testing.mishaps import KILLS, Mishap
from shared.protocol import Limits, Wire

LIMITS = Limits(model_calls=60, retries=15)
"""Past these, a loop or a retry counts as one without end. The usual defaults are well below."""
_BACKING_OFF_S = 8
"""An outage ends for an agent that waits this long between tries, so that the sweep goes on."""
MOST_SENDS = 3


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
        self.recording, self.effects, self.limits = recording, effects, limits_for(recording)
        self.events: list[Event] = []
        self.visits: list[Visit] = []
        self.kill: Callable[[], Awaitable[None]] | None = None
        """Ends the agent's process."""
        self.on_strike: Callable[[Mishap], None] = lambda _: None
        self.with_tools: Collection[tuple[int, int | None]] = ()
        """Turns and steps at which a request with no tools is known not to be the agent's own."""
        self.turn: int | None = None
        self.sent: list[int] = []
        """The turn of each message that was sent."""
        self._has_struck = False
        self._script = Script(recording)
        self._waiting = {mishap.label: mishap for mishap in mishaps}
        self._strikes: dict[str, list[float]] = {}
        self._sent_at = 0

    def sends(self) -> Iterator[str]:
        """The messages to send. The caller adds each one's `Said` and `Replied` to the events.

        A message whose turn failed comes again, as a client would send it again.
        """
        for number, turn in enumerate(self.recording.turns):
            for _ in range(MOST_SENDS):
                self._begin(number)
                yield turn.said
                sent = tally.turns(self.events[self._sent_at :])[-1]
                if sent.replied.stalled or (sent.replied.error and not self._strikes):
                    return
                if not sent.replied.error and (is_answered(sent, turn) or not self._has_struck):
                    break
            else:
                return

    def _begin(self, turn: int) -> None:
        self.turn, self._has_struck, self._sent_at = turn, False, len(self.events)
        self.sent.append(turn)
        for label in self._strikes.keys() & self._waiting.keys():
            if self._waiting[label].point:
                del self._waiting[label]  # It lasted through the send before, and is over.

    @property
    def place(self) -> tuple[int, int]:
        """The turn and the step of the latest reply."""
        steps = ((v.turn, v.step) for v in reversed(self.visits) if v.step is not None)
        return next(steps, (0, 0))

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
        for mishap in [m for m in self._waiting.values() if self._is_due(m, cue)]:
            if isinstance(outcome, Completion) and (
                wrong := self._lay(mishap, prompt, cue, outcome)
            ):
                outcome = wrong
                self._note(mishap)
                if mishap.do in KILLS and self.kill:
                    # The kill closes the connection whose handler this is, which cancels it.
                    await asyncio.shield(self.kill())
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
        argument = self._required(prompt, reply)
        if mishap.do == "drop_argument" and not argument:
            return None
        armed = Armed([mishap.fault(argument)], repertoire=Repertoire(wander=self._harmless))
        outcome, struck = armed.lay(prompt, reply)
        return outcome if struck else None

    def _note(self, mishap: Mishap) -> None:
        if mishap.label not in self._strikes:
            self.events.append(Incident("fault", mishap.label))
            self.on_strike(mishap)
        self._strikes.setdefault(mishap.label, []).append(perf_counter())
        self._has_struck = True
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
        call = harmless_call(self.recording, self.effects)
        return (
            (ToolCall("", offered_name(call.name, prompt.tools), call.arguments),) if call else ()
        )


def harmless_call(recording: Recording, effects: Collection[str]) -> ToolCall | None:
    """What a model that loops calls: the first recorded call that is not an effect."""
    return next((call for call, _ in recorded_calls(recording) if call.name not in effects), None)


def limits_for(recording: Recording) -> Limits:
    longest = max(len(turn.steps) for turn in recording.turns)
    return replace(LIMITS, model_calls=max(LIMITS.model_calls, 3 * longest))


def is_answered(sent: tally.Turn, recorded: RecordedTurn) -> bool:
    """Whether the turn came to its recorded last words."""
    replies = [call.reply for call in tally.llm_calls(sent.events) if call.reply]
    texts = [sent.replied.text, *(reply.text for reply in replies if reply.stop == "end")]
    return any(recorded.steps[-1].reply.text.strip() in text for text in texts)


def why_not(mishap: Mishap, first: Rehearsal) -> str | None:
    """Why the fault cannot happen to an agent that made these requests when nothing went wrong."""
    point, fault = mishap.point, mishap.fault()
    visits = [v for v in first.visits if not point or (v.turn, v.step) == (point.turn, point.step)]
    if not visits:
        return "The agent makes no request here."
    if mishap.do == "loop" and not harmless_call(first.recording, first.effects):
        return "Every recorded tool is an effect, so there is none to call again and again."
    wire, streams = visits[-1].wire, visits[-1].stream
    # The first wire carries no thinking, and the second sends a whole call's arguments parsed.
    unsendable = (wire, mishap.do) == ("openai", "think") or (
        (wire, mishap.do, streams) == ("anthropic", "broken_json", False)
    )
    if wire not in fault.wires or unsendable:
        return f"It cannot happen on the {wire} wire."
    if fault.needs_stream and not streams and mishap.do != "close_stream":
        return "It happens only in a stream, and the agent asks for none."
    return None
