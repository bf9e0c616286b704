"""Makes a recording: one run of a user's program, with the recorder between it and a model."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from aiohttp import web

from compare.core.evidence import tally
from compare.core.evidence.events import Event, Exchange, ServiceCall
from compare.core.wire.hiding import hidden
from compare.core.wire.provider import Provider
from compare.core.wire.recorder import Recorder
from compare.core.wire.routes import rename
from compare.core.wire.standin import StandIn
from compare.shared.errors import InputError
from compare.shared.protocol import PROVIDERS, Wire
from compare.testing.capture.writing import recording_of
from compare.testing.programs.program import Program
from compare.testing.programs.redirects import listening, never_called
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


async def record_conversation(
    program: Program,
    messages: Sequence[str],
    upstreams: Mapping[Wire, StandIn | Provider],
    model_id: str,
    services: Sequence[Service] = (),
    key_names: Sequence[str] = (),
    on_turn: Callable[[int], None] = lambda turn: None,
) -> tuple[list[Event], dict[str, Any] | None]:
    """The evidence, and the recording if every turn went well. Only the recorder has the key."""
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
            for turn, message in enumerate(messages):
                on_turn(turn)
                if error := (await running.say(message)).error:
                    break
    finally:
        for upstream in upstreams.values():
            if isinstance(upstream, Provider):
                await upstream.close()
    for call in tally.only(ServiceCall, events):
        if call.trouble:
            raise InputError(program.hide(call.detail))
    calls = tally.llm_calls(events)
    if not calls:
        raise never_called(error, events)
    if all(call.wire not in upstreams for call in calls):
        provider = PROVIDERS[calls[0].wire]
        raise InputError(f"the program speaks the {calls[0].wire} wire; use --model {provider}:ID")
    # A program may answer a provider's error with an apology, which is no recording of a model.
    if error or not any(call.reply for call in calls):
        return events, None
    exchanges = {"services": written(events, services)} if services else {}
    return events, hidden(recording_of(events) | exchanges, program.hide)
