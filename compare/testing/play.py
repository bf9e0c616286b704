"""One run of a recording on a subject: its messages are delivered, and its faults strike."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from itertools import pairwise

from compare.core.desk import LostReply
from compare.core.evidence import tally
from compare.core.evidence.events import Event, Incident, ServiceCall
from compare.core.faults.strike import Point, Strike
from compare.testing.attribution import Attribution, with_writers
from compare.testing.baseline import Baseline, Personal
from compare.testing.carelessness import as_played
from compare.testing.client import Client, Say
from compare.testing.conversation import AT_THE_EFFECT, Conversation, Send
from compare.testing.model import FaultyModel
from compare.testing.race import Race
from compare.testing.recordings.quirks import closing_calls
from compare.testing.recordings.script import successes_of
from compare.testing.services import ledger
from compare.testing.services.fronts import Interference
from compare.testing.services.ledger import Sameness
from compare.testing.workload import Workload

LATE_REPLY_S = 12.0
"""By default. It outlasts the common limits of 5 and 10 seconds, and keeps a sweep short."""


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
        self.personal = Personal()
        self.late_reply_s, self.client_waited = late_reply_s, False
        self.model = FaultyModel(workload, [strike] if strike else [], self._note, baseline)
        self.model.on_request = self._at_the_model
        self._attribution = Attribution(self.model, baseline)
        self.client = Client()
        self.conversation = Conversation(self)
        self.race: Race | None = None
        self._outlasting = 0

    @property
    def message_id(self) -> str:
        """New in each run, so that a store which runs share does not take it for an old one."""
        return self.conversation.message_id

    @property
    def was_declined(self) -> bool:
        """A recorded call got no yes, and the conversation ended with that turn."""
        return self.conversation.was_put_off

    @property
    def has_struck(self) -> bool:
        return any(incident.what == "fault" for incident in tally.only(Incident, self.events))

    @property
    def is_held(self) -> bool:
        return bool(self._outlasting or (self.race and self.race.is_holding))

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
            v.gave_up or v.step == last
            for v in self.model.requests[self.conversation.requests_at :]
        )

    @property
    def is_running_away(self) -> bool:
        """Whether the agent is past every limit, so that nothing is gained by waiting for it."""
        limits = self.workload.limits
        return (
            len(tally.llm_calls(self.events[self.conversation.sent_at :]))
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
            gates=self.conversation.gates(),
        )

    async def converse(self, say: Say) -> None:
        await self.conversation.hold(say)
        await self.model.injector.let_land()

    async def gate(self, call: ServiceCall, left: asyncio.Event) -> Interference | None:
        """Of the fronts of the services."""
        self._attribution.mark(call)
        if not (self.strike or self.baseline):
            self.workload = self.model.workload = with_writers(self._as_named, self.events)
        is_sent_again = self.strike and call.point == self.strike.at
        await self.model.injector.let_land(0 if is_sent_again else self.late_reply_s)
        if not call.point:
            return None
        self.conversation.note_write(call.call_point)
        await self._at_the_effect(call.call_point, left)
        injector, at = self.model.injector, self.model.due_at(call.point)
        if not injector.pending.waits_at(at):
            return None
        return lambda commit: injector.call("", "", at, commit, partial(self._outlast, left))

    async def run_tool(
        self, thread: str, point: Point, commit: Callable[[], Awaitable[str]]
    ) -> str:
        """Of an impl, whose tools the runner plays."""
        injector = self.model.injector
        with injector.noting_mishaps():
            await self._at_the_effect(point.name)
            return await injector.call(thread, point.step, self.model.due_at(point.name), commit)

    async def _at_the_model(self, asked: Sequence[Point]) -> None:
        """Where no write of an effect can be held, the nearest request is."""
        request = self.model.requests[-1]
        self.conversation.note_request(request.turn, request.step)
        if not (self.race and self.strike and (point := self.strike.point)):
            return
        self.race.passed()
        if self.strike.fault.on not in AT_THE_EFFECT:
            is_here = (request.turn, request.step) == (point.turn, point.number)
        else:
            is_near = point in asked or not point.call or self.conversation.is_answering
            is_here = is_near and not self._can_hold_a_write(point)
        if is_here:
            await self.race.hold()

    def _can_hold_a_write(self, point: Point) -> bool:
        writes = self.baseline.writes if self.baseline else ()
        is_seen = any(write.point == point.name for write in writes) if writes else self.sees_writes
        return bool(point.call) and is_seen

    async def _at_the_effect(self, point: str, left: asyncio.Event | None = None) -> None:
        strike = self.strike
        if self.race and strike and strike.at == point and strike.fault.on in AT_THE_EFFECT:
            await self.race.hold(left)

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
