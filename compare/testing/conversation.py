"""The user's side of one run: each message, its retries, and the answers to what the agent asks."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING

from compare.core.evidence import tally
from compare.core.evidence.events import Incident, ServiceCall
from compare.core.evidence.messages import Completion, ToolCall, letters_of
from compare.core.faults.strike import Strike
from compare.testing.approvals import Answered, Gates, is_a_late_yes, waited_for_a_yes
from compare.testing.client import Say
from compare.testing.race import Race
from compare.testing.recordings.quirks import NO_REPLY, closing_calls
from compare.testing.recordings.recording import RecordedTurn

if TYPE_CHECKING:
    from compare.testing.play import Play

MOST_SENDS = 3
AT_THE_EFFECT = ("turn", "question")
"""A delivery's fault on one of these is held at its call's effect, and any other at the model."""
_ANSWERS_A_STEP = 6
"""A model may make a call again, and the agent then asks again."""


@dataclass(frozen=True)
class Send:
    turn: int | None
    """None if it only led to a question, so that the turn is judged by the answer."""
    is_duplicate: bool
    """A fault delivered it, and no client waits for its reply."""


@dataclass(frozen=True)
class SentMessage:
    id: str
    content: str | bool
    """Words, or a yes or a no."""


class Conversation:
    def __init__(self, play: "Play") -> None:
        self._play, self._name = play, f"message-{secrets.token_hex(4)}"
        self.message_id = f"{self._name}-1"
        self.sent_at = self.requests_at = 0
        """How many events and model requests there were before the message that is under way."""
        self.answers: list[Answered] = []
        self.says_no = self.is_answering = False
        self.was_put_off = False
        """The agent was given something other than a yes, and did not ask again."""
        self.unwanted: ToolCall | None = None
        """A call that the user says no to, whenever the agent asks about it."""
        self._place = 0, 0
        self._led_to: dict[tuple[str, bool], tuple[int, int]] = {}
        self._earlier: object = None
        self._has_laid = False

    @property
    def waiting(self) -> Completion | None:
        """The model's reply, if the agent may have stopped to ask about one of its calls."""
        play, reply = self._play, self._play.model.injector.last_reply
        if not isinstance(reply, Completion) or reply is self._earlier:
            return None
        names = {call.name for call in reply.calls}
        if play.client.can_answer and play.baseline and not names & play.baseline.gates.tools:
            return None
        answered = sum(one.reply is reply and not one.is_double for one in self.answers)
        return reply if answered < len(reply.calls) else None

    def may_be_asking(self) -> bool:
        """With no answer to give, only where the recording's own next message is one."""
        play = self._play
        last = play.workload.recording.turns[self._place[0]].steps[-1]
        calls = tally.only(ServiceCall, play.events[self.sent_at :])
        return bool(
            (play.client.can_answer or last.reply.text == NO_REPLY)
            and self.waiting
            and all(call.ended for call in calls)
        )

    def note_request(self, turn: int, step: int | None) -> None:
        for point in self._play.workload.places.get((turn, step), ()):
            self._led_to.setdefault((point.name, False), self._place)
        for point in self._play.model.open:
            self._led_to.setdefault((point.name, True), self._place)  # No write was seen.

    def note_write(self, call_point: str) -> None:
        known = self._led_to.setdefault((call_point, True), self._place)
        if self.is_answering and self.answers[-1].covers(call_point) and not known[1]:
            self._led_to[call_point, True] = self._place

    def gates(self) -> Gates:
        """Of a run without faults."""
        writes = waited_for_a_yes(self.answers, self._play.events)
        gated = {name.partition("#")[0] for name in writes}
        asked = [{point.name for point in one.points} for one in self.answers]
        return Gates(
            frozenset(call.name for one in self.answers if one.reply for call in one.reply.calls),
            frozenset(name for names in asked for name in names & gated or names),
            writes,
            self._led_to,
        )

    async def hold(self, say: Say) -> None:
        self._say = say
        for number, turn in enumerate(self._play.workload.recording.turns):
            if not await self._turn(number, turn) or self.was_put_off:
                return

    async def send(self, message: SentMessage, *, is_duplicate: bool = False) -> None:
        play, self.message_id = self._play, message.id
        self.is_answering = isinstance(message.content, bool)
        play.sends.append(Send(self._place[0], is_duplicate))
        if isinstance(message.content, str):
            await self._say(message.content, message.id)
            return
        points, after = tuple(play.model.open), len(play.events)
        self.answers.append(Answered(message.content, self.waiting, points, after, is_duplicate))
        await self._say(play.client.yes if message.content else play.client.no, message.id)

    async def _turn(self, number: int, turn: RecordedTurn) -> bool:
        """Whether to go on. A message whose turn failed comes again, as a client would send it."""
        play, model, strike = self._play, self._play.model, self._play.strike
        model.turn, self._place, self._earlier = number, (number, 0), model.injector.last_reply
        message = ask = SentMessage(f"{self._name}-{number + 1}", turn.said)
        for attempt in range(MOST_SENDS):
            model.end_lasting_faults()
            struck_before, began = model.times_struck, len(play.events)
            message = await self._until_answered(message, turn)
            sent = tally.turns(play.events[self.sent_at :])
            failed = all(one.replied.error for one in sent)
            was_lost = any(i.what == "lost" for i in tally.only(Incident, play.events[began:]))
            is_once_only = strike and strike.fault.at_delivery and strike.fault.spares_the_turn
            if any(one.replied.stalled for one in sent) or was_lost:
                return False
            if failed and (is_once_only or not play.has_struck):
                return False
            # After a fault in a tool, a client takes any reply as the agent's last word.
            was_spoilt = model.times_struck > struck_before and not (
                strike and strike.fault.edge == "tool"
            )
            if not failed and (not was_spoilt or any(is_answered(one, turn) for one in sent)):
                return True
            if attempt or not play.client.keeps_its_question():
                message = ask
        return False

    async def _until_answered(self, message: SentMessage, turn: RecordedTurn) -> SentMessage:
        """Deliver it, and answer each question that follows. Returns the last that was sent."""
        play, number = self._play, self._place[0]
        while True:
            self.sent_at, self.requests_at = len(play.events), len(play.model.requests)
            strike = play.strike
            if strike and strike.fault.at_delivery and self._is_due(strike):
                self._has_laid = True
                await strike.fault.at_delivery(_Delivery(play, strike, message))
            else:
                await self.send(message)
            sent, count = tally.turns(play.events[self.sent_at :]), self._place[1] + 1
            good = [one for one in sent if not one.replied.error]
            has_paused = play.client.has_paused or (lambda: self.waiting is not None)
            if not (play.client.can_answer and good and has_paused()) or self._is_left_to_later():
                return message
            if count > _ANSWERS_A_STEP * sum(len(step.results) for step in turn.every_step):
                return message
            play.sends[:] = [replace(s, turn=None) if s.turn == number else s for s in play.sends]
            self._place, self.was_put_off = (number, count), self.says_no
            message = SentMessage(f"{self._name}-{number + 1}-{count}", self._consents())

    def _is_left_to_later(self) -> bool:
        """Whether the recording parks the call, and has the yes as a later turn of its own."""
        later = self._play.workload.recording.turns[self._place[0] + 1 :]
        ahead = takewhile(lambda turn: len(turn.steps) == 1, later)
        return any(is_a_late_yes(turn, self._play.client.yes) for turn in ahead)

    def _consents(self) -> bool:
        calls, unwanted = self.waiting.calls if self.waiting else (), self.unwanted
        return not (
            self.says_no or (unwanted and any(c.arguments == unwanted.arguments for c in calls))
        )

    def _is_due(self, strike: Strike) -> bool:
        """It is laid on the message that led to its point in the run without faults."""
        play, point, on = self._play, strike.point, strike.fault.on
        if self._has_laid or not point:
            return False
        if on == "later_turn":
            return self._place == (point.turn, 0)
        led_to = play.baseline.gates.messages if play.baseline else {}
        turn, answers = led_to.get((point.name, on in AT_THE_EFFECT), (point.turn, 0))
        if on == "question" and not answers:
            return self._place[1] > 0 and point in play.model.open
        # A write that merely came late, from a queue say, belongs to the turn of its call.
        if turn != point.turn and play.workload.recording.turns[turn].said != play.client.yes:
            turn, answers = point.turn, 0
        return self._place == (turn, answers)


class _Delivery:
    """One message, as a fault at the edge of delivery sees it."""

    def __init__(self, play: "Play", strike: Strike, message: SentMessage) -> None:
        self._play, self._strike, self._message = play, strike, message
        self._conversation, self._count = play.conversation, 0

    async def deliver(self, id: str = "") -> None:
        self._count += 1
        if self._count > 1:
            self._note()
        message = replace(self._message, id=id or self._message.id)
        await self._conversation.send(message, is_duplicate=self._count > 1)

    async def race(self, *, as_another: bool = False) -> None:
        again = partial(self.deliver, f"{self._message.id}-again" if as_another else "")
        await self._holding().run(self.deliver, again)

    async def midway(self, act: Callable[[], Awaitable[None]]) -> None:
        await self._holding().midway(self.deliver, act)

    async def leave(self) -> None:
        self._note()
        await self._play.client.leave()

    async def terminate(self) -> None:
        self._note()
        await self._play.model.injector.terminate()

    async def restart(self) -> None:
        self._note()
        await self._play.client.restart()

    async def decline(self) -> None:
        self._note()
        self._conversation.says_no = self._conversation.was_put_off = True
        await self._conversation.send(replace(self._message, content=False))

    async def interject(self, text: str) -> None:
        self._note()
        self._conversation.was_put_off = True
        await self._conversation.send(SentMessage(f"{self._message.id}-aside", text))

    def call_next(self, change: Callable[[ToolCall], ToolCall | None]) -> None:
        waiting, point = self._conversation.waiting, self._strike.point
        calls = waiting.calls if waiting else ()
        shown = calls[min(point.index or 0, len(calls) - 1)] if calls and point else None
        if shown and (other := change(shown)):
            self._note()
            self._conversation.unwanted = other
            self._play.model.injector.next_reply = Completion((other,), "tool_use")

    def _holding(self) -> Race:
        play = self._play
        play.race = Race(play.events, play.baseline.longest_pause_s if play.baseline else 0)
        return play.race

    def _note(self) -> None:
        self._play.events.append(Incident("fault", self._strike.label))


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
