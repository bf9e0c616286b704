"""Makes a recording: one run of a user's program, with the recorder between it and a model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from aiohttp import web

from compare.core.evidence import tally
from compare.core.evidence.events import Event, Exchange, Replied, Said, ServiceCall
from compare.core.wire.hiding import hidden
from compare.core.wire.provider import Provider
from compare.core.wire.recorder import Recorder
from compare.core.wire.routes import rename
from compare.core.wire.standin import StandIn
from compare.shared.errors import InputError
from compare.shared.protocol import PROVIDERS, Wire
from compare.testing.capture.writing import recording_of
from compare.testing.hints import never_called
from compare.testing.programs.program import Program
from compare.testing.programs.redirects import listening
from compare.testing.programs.running import Running
from compare.testing.services.fronts import Fronts
from compare.testing.services.recorded import written
from compare.testing.services.upstreams import Service

_MOST_REQUESTS = 100
"""For each message. A real model costs money, so a loop is ended."""


class _Renamed(StandIn):
    """Sends each request on to its wire's upstream, under the name of the chosen model."""

    def __init__(self, upstreams: Mapping[Wire, StandIn | Provider], model_id: str) -> None:
        self._upstreams, self._model_id = upstreams, model_id

    async def answer(self, request: web.Request, exchange: Exchange) -> web.StreamResponse:
        if self._model_id:
            rename(exchange, self._model_id)
        # A provider refuses a request on another's wire, and says so.
        upstream = self._upstreams.get(exchange.wire) or next(iter(self._upstreams.values()))
        return await upstream.answer(request, exchange)


@dataclass(frozen=True)
class Captured:
    events: list[Event]
    recording: dict[str, Any] | None
    """None unless every turn went well."""
    logged: str
    """The last exception that the program printed."""


class _User:
    """Sends each message, and says yes whenever the program then stops to ask."""

    def __init__(self, running: Running) -> None:
        self._running, self._client = running, running.client()
        self._began = 0
        self._answered: list[Exchange] = []
        self.asides: list[Event] = []
        """The questions and their answers, which begin no turn of the recording."""
        running.asking.is_open = lambda: self._client.can_answer and self._is_waiting()

    async def say(self, message: str) -> Replied:
        client, events = self._client, self._running.events
        self._began = len(events)
        replied = await self._running.say(message)
        while client.can_answer and not replied.error and (client.has_paused or self._is_waiting)():
            self._answered += tally.llm_calls(events)[-1:]
            question, before = replied, len(events)
            replied = await self._running.say(client.yes)
            self.asides += [question, *tally.only(Said, events[before:])]
            if len(self._answered) > _MOST_REQUESTS:
                raise InputError("the program asks without end; check what --approve sends")
        return replied

    def _is_waiting(self) -> bool:
        """Whether the model's last reply has calls, and fewer have had a yes."""
        events = self._running.events[self._began :]
        last = next(reversed(tally.llm_calls(events)), None)
        calls = last.reply.calls if last and last.reply else ()
        is_idle = all(call.ended for call in tally.only(ServiceCall, events))
        return is_idle and sum(one is last for one in self._answered) < len(calls)


async def record_conversation(
    program: Program,
    messages: Sequence[str],
    upstreams: Mapping[Wire, StandIn | Provider],
    model_id: str,
    services: Sequence[Service] = (),
    key_names: Sequence[str] = (),
    on_turn: Callable[[int], None] = lambda turn: None,
) -> Captured:
    """Only the recorder has the key."""
    events: list[Event] = []
    recorder = Recorder(_Renamed(upstreams, model_id), events.append)
    try:
        async with (
            listening(recorder.handle) as origin,
            Fronts(services, events, key_names) as fronts,
            Running(program, origin, events, fronts.variables, fronts.ports, real=True) as running,
        ):
            most = _MOST_REQUESTS * len(messages)
            running.is_running_away = lambda: len(tally.llm_calls(events)) > most
            user = _User(running)
            for turn, message in enumerate(messages):
                on_turn(turn)
                if error := (await user.say(message)).error:
                    break
            logged = running.last_exception()
    finally:
        for upstream in upstreams.values():
            if isinstance(upstream, Provider):
                await upstream.close()
    for call in tally.only(ServiceCall, events):
        if call.trouble:
            raise InputError(program.hide(call.detail))
    calls = tally.llm_calls(events)
    if not calls:
        raise never_called(events, logged)
    if all(call.wire not in upstreams for call in calls):
        provider = PROVIDERS[calls[0].wire]
        raise InputError(f"the program speaks the {calls[0].wire} wire; use --model {provider}:ID")
    # A program may answer a provider's error with an apology, which is no recording of a model.
    if error or not any(call.reply for call in calls):
        return Captured(events, None, logged)
    exchanges = {"services": written(events, services)} if services else {}
    turns = [event for event in events if all(event is not aside for aside in user.asides)]
    return Captured(events, hidden(recording_of(turns) | exchanges, program.hide), logged)
