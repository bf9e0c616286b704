"""One run of a recording on a subject: its messages are delivered, and its faults strike."""

import asyncio
import contextlib
import secrets
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from compare.core.desk import LostReply
from compare.core.evidence import tally
from compare.core.evidence.events import Event, Incident, Replied, ServiceCall
from compare.core.evidence.messages import letters_of
from compare.core.faults.strike import Point, Strike
from compare.testing.attribution import Attribution, with_writers
from compare.testing.baseline import Baseline
from compare.testing.carelessness import as_played
from compare.testing.model import FaultyModel
from compare.testing.race import Race
from compare.testing.recordings.quirks import closing_calls
from compare.testing.recordings.recording import RecordedTurn
from compare.testing.recordings.script import successes_of
from compare.testing.services import ledger
from compare.testing.services.fronts import Interference
from compare.testing.services.ledger import Sameness
from compare.testing.workload import Workload

MOST_SENDS = 3
LATE_REPLY_S = 12.0
"""By default. It outlasts the common limits of 5 and 10 seconds, and keeps a sweep short."""
Say = Callable[[str, str], Awaitable[Replied]]
"""Delivers a message with its id, and adds the `Said` and the `Replied` to the events."""


@dataclass(frozen=True)
class Send:
    turn: int
    is_duplicate: bool
    """A fault delivered it, and no client waits for its reply."""


class Play:
    def __init__(
        self,
        workload: Workload,
        strike: Strike | None = None,
        baseline: Baseline | None = None,
        late_reply_s: float = LATE_REPLY_S,
    ) -> None:
        workload = as_played(workload, strike)
        self.workload, self.strike, self.baseline = workload, strike, baseline
        self._as_named = workload
        self.events: list[Event] = []
        self.sends: list[Send] = []
        self.counted: dict[str, int] = {}
        """The effects that the subject could count itself, and how often each happened."""
        self.trouble = ""
        """Why they could not be counted, though the user gave a way."""
        self.sees_writes = False
        """Whether its tools' requests come through `gate` or `run_tool`."""
        self.personal: frozenset[tuple[str, str]] = frozenset()
        """Each route with a field or a header that shows whose write it is."""
        self.late_reply_s, self.client_waited = late_reply_s, False
        self.model = FaultyModel(workload, [strike] if strike else [], self._note, baseline)
        self.model.on_request = self._at_the_model
        self._attribution = Attribution(self.model, baseline)
        self._race: Race | None = None
        self._outlasting, self._name = 0, f"message-{secrets.token_hex(4)}"
        self._sent_at = self._requests_at = 0

    @property
    def message_id(self) -> str:
        """New in each run, so that a store which runs share does not take it for an old one."""
        return f"{self._name}-{(self.model.turn or 0) + 1}"

    @property
    def has_struck(self) -> bool:
        return any(incident.what == "fault" for incident in tally.only(Incident, self.events))

    @property
    def is_held(self) -> bool:
        return bool(self._outlasting or (self._race and self._race.is_holding))

    @property
    def is_unfinished(self) -> bool:
        """Whether the model has yet to give the turn's last words, or to give it up."""
        turn = self.model.turn or 0
        last = self.workload.last_step(turn)
        if self.baseline and closing_calls(self.workload.recording.turns[turn]):
            # The run without faults has shown whether the program asks again after those calls.
            steps = (one.step for one in self.baseline.requests if one.turn == turn)
            last = max((step for step in steps if step is not None), default=last)
        return not any(
            v.gave_up or v.step == last for v in self.model.requests[self._requests_at :]
        )

    @property
    def is_running_away(self) -> bool:
        """Whether the agent is past every limit, so that nothing is gained by waiting for it."""
        limits = self.workload.limits
        return (
            len(tally.llm_calls(self.events[self._sent_at :]))
            > 2 * limits.model_calls + limits.retries
        )

    def taught(self) -> Baseline:
        """Of a run without faults."""
        sameness, times = Sameness(self.workload.meant), [event.at for event in self.events]
        return Baseline(
            self.model.requests,
            successes_of(self.workload.recording, self.model.prompts),
            ledger.commits(tally.only(ServiceCall, self.events), sameness),
            sameness,
            max((later - earlier for earlier, later in pairwise(times)), default=0),
            workload=self.workload,
        )

    async def converse(self, say: Say) -> None:
        await self._hold_the_turns(say)
        await self.model.injector.let_land()

    async def _hold_the_turns(self, say: Say) -> None:
        """A message whose turn failed comes again, as a client would send it again."""
        for number, turn in enumerate(self.workload.recording.turns):
            for attempt in range(MOST_SENDS):
                self.model.end_lasting_faults()
                self.model.turn, struck_before = number, self.model.times_struck
                self._sent_at, self._requests_at = len(self.events), len(self.model.requests)
                delivery = _Delivery(self, partial(say, turn.said, self.message_id))
                strike = self.strike
                is_here = strike and strike.point and (strike.point.turn, attempt) == (number, 0)
                if strike and strike.fault.at_delivery and is_here:
                    await strike.fault.at_delivery(delivery)
                else:
                    await delivery.deliver()
                sent = tally.turns(self.events[self._sent_at :])
                failed = all(one.replied.error for one in sent)
                if any(one.replied.stalled for one in sent) or (failed and not self.has_struck):
                    return
                # After a fault in a tool, a client takes any reply as the agent's last word.
                was_spoilt = self.model.times_struck > struck_before and not (
                    strike and strike.fault.edge == "tool"
                )
                if not failed and (not was_spoilt or any(is_answered(one, turn) for one in sent)):
                    break
            else:
                return

    async def gate(self, call: ServiceCall, left: asyncio.Event) -> Interference | None:
        """Of the fronts of the services."""
        self._attribution.mark(call)
        if not (self.strike or self.baseline):
            self.workload = self.model.workload = with_writers(self._as_named, self.events)
        is_sent_again = self.strike and call.point == self.strike.at
        await self.model.injector.let_land(0 if is_sent_again else self.late_reply_s)
        if not call.point:
            return None
        await self._at_the_effect(call.call_point, left)
        injector, at = self.model.injector, self.model.due_at(call.point)
        if not injector.pending.waits_at(at):
            return None
        return lambda commit: injector.call("", "", at, commit, partial(self._outlast, left))

    async def run_tool(
        self, thread: str, point: Point, commit: Callable[[], Awaitable[str]]
    ) -> str:
        """Of an impl, whose tools the runner plays."""
        await self._at_the_effect(point.name)
        return await self.model.injector.call(
            thread, point.step, self.model.due_at(point.name), commit
        )

    async def race(self, deliver: Callable[[], Awaitable[None]]) -> None:
        self._race = Race(self.events, self.baseline.longest_pause_s if self.baseline else 0)
        await self._race.run(deliver)

    async def _at_the_model(self, asked: Sequence[Point]) -> None:
        """Where no write of the effect can be held, the reply that calls it is."""
        if self._race and self.strike and (point := self.strike.point):
            self._race.passed()
            if (point in asked or not point.call) and not self._can_hold_a_write(point):
                await self._race.hold()

    def _can_hold_a_write(self, point: Point) -> bool:
        writes = self.baseline.writes if self.baseline else ()
        is_seen = any(write.point == point.name for write in writes) if writes else self.sees_writes
        return bool(point.call) and is_seen

    async def _at_the_effect(self, point: str, left: asyncio.Event | None = None) -> None:
        if self._race and self.strike and self.strike.at == point:
            await self._race.hold(left)

    async def _outlast(self, left: asyncio.Event) -> None:
        self._outlasting += 1
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(left.wait(), self.late_reply_s)
        self._outlasting -= 1
        self.client_waited = not left.is_set()
        if left.is_set():
            raise LostReply

    def _note(self, strike: Strike) -> None:
        self.events.append(Incident("fault", strike.label))


class _Delivery:
    """One message, as a fault at the edge of delivery sees it."""

    def __init__(self, play: Play, say: Callable[[], Awaitable[Replied]]) -> None:
        self._play, self._say, self._count = play, say, 0

    async def deliver(self) -> None:
        play = self._play
        if self._count and play.strike:
            play.events.append(Incident("fault", play.strike.label))
        play.sends.append(Send(play.model.turn or 0, is_duplicate=self._count > 0))
        self._count += 1
        await self._say()

    async def race(self) -> None:
        await self._play.race(self.deliver)


def is_answered(sent: tally.Turn, recorded: RecordedTurn) -> bool:
    """Whether the turn came to its recorded last words, or to the calls that end it."""
    replies = [call.reply for call in tally.llm_calls(sent.events) if call.reply]
    whole = (call for reply in replies if reply.stop == "tool_use" for call in reply.calls)
    made = {letters_of(call.name) for call in whole if call.broken_json is None}
    closing = {letters_of(call.name) for call in closing_calls(recorded)}
    if closing and closing <= made and not sent.replied.error:
        return True
    texts = [sent.replied.text, *(reply.text for reply in replies if reply.stop == "end")]
    return any(recorded.steps[-1].reply.text.strip() in text for text in texts)
