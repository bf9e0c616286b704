"""The stand-in's protocol layer: refuse what a provider would, and render a responder's outcome."""

import asyncio
import base64
import contextlib
import json
from collections.abc import Callable
from dataclasses import replace
from http.client import responses
from typing import Any

from aiohttp import web

from compare.core.evidence.events import Exchange
from compare.core.evidence.messages import (
    BrokenStream,
    Completion,
    Hang,
    HttpFailure,
    JsonObject,
    Outcome,
    Reshaped,
    Responder,
)
from compare.core.wire.answers import Usage, error_message
from compare.core.wire.cache import PromptCache
from compare.core.wire.prompts import Inspection, inspect
from compare.core.wire.protocols import (
    INVOKE,
    PROTOCOLS,
    Framing,
    WireProtocol,
    as_bytes,
    carrier,
    fail,
)
from compare.core.wire.reading import Problem
from compare.core.wire.sides import SideRequest, side_route
from compare.core.wire.tokens import input_tokens, output_tokens

FAILED = "The stand-in failed"
_OVERLOADED = "Overloaded"
_KEEP_ALIVE_S = 0.1


class StandIn:
    def __init__(self, responder: Responder) -> None:
        self.responder = responder
        self._cache = PromptCache()

    async def answer(self, request: web.Request, exchange: Exchange) -> web.StreamResponse:
        if (response := _answer_side(request, exchange)) is not None:
            return response
        asked = inspect(exchange.wire, exchange.request, exchange.path)
        exchange.warnings = asked.warnings
        if asked.history is not None:
            exchange.history = json.dumps(asked.history)
        if asked.problem:
            exchange.refused = True
            return fail(exchange, asked.problem.status, asked.problem)
        if exchange.side:
            exchange.status = 200
            return _json({PROTOCOLS[exchange.wire].count_key: input_tokens(asked.prompt)})
        if PROTOCOLS[exchange.wire].only_warms(asked.prompt.body):
            exchange.side = True
            return _kept(asked, self._complete(exchange, asked, Completion((), "max_tokens")))
        try:
            asked, outcome = await self._outcome(asked)
            rendered = await self._render(request, exchange, asked, outcome)
            return _as_asked(request, exchange, rendered)
        except Exception as bug:
            if isinstance(bug, ConnectionError) and not request.transport:  # Its client has gone.
                raise
            return fail(exchange, 500, Problem(f"{FAILED}: {bug!r}"))

    async def _outcome(self, asked: Inspection) -> tuple[Inspection, Outcome]:
        """The responder's, for as much of the prompt as the server would keep."""
        protocol, outcome = PROTOCOLS[asked.prompt.wire], await self.responder(asked.prompt)
        while (
            isinstance(outcome, HttpFailure)
            and outcome.code == protocol.too_long(0, 0).code
            and (shorter := protocol.truncated(asked.prompt))
        ):
            asked, outcome = replace(asked, prompt=shorter), await self.responder(shorter)
        return asked, outcome

    async def _render(
        self, request: web.Request, exchange: Exchange, asked: Inspection, outcome: Outcome
    ) -> web.StreamResponse:
        match outcome:
            case Completion():
                return _kept(asked, self._complete(exchange, asked, outcome))
            case Reshaped(completion, reshape, error):
                framing = PROTOCOLS[exchange.wire].framing
                response = _reshaped(self._complete(exchange, asked, completion), reshape, framing)
                if error:
                    exchange.reply, exchange.error = None, error
                return _kept(asked, response)
            case HttpFailure(status, message, body=dict(body)):
                exchange.status, exchange.error = status, message
                return web.json_response(body, status=status)
            case HttpFailure(status, message, headers, code, refused, param):
                exchange.refused = refused
                message = message or responses.get(status, _OVERLOADED)
                return fail(exchange, status, Problem(message, param, code), headers)
            case Hang(keep_alive=True) if asked.prompt.stream and not INVOKE.search(exchange.path):
                return await _keep_alive(request, PROTOCOLS[exchange.wire])
            case Hang():
                return await asyncio.Future[web.StreamResponse]()
            case BrokenStream(completion, how) if asked.prompt.stream:
                cut = Completion(completion.parts, None)
                return self._complete(exchange, asked, cut, _OVERLOADED if how == "error" else None)
            case BrokenStream(_, how):
                return _break_unstreamed(request, exchange, dropped=how == "closed")

    def _complete(
        self,
        exchange: Exchange,
        asked: Inspection,
        completion: Completion,
        error: str | None = None,
    ) -> web.Response:
        writer, prompt = PROTOCOLS[exchange.wire].writer, asked.prompt
        completion = writer.as_sent(completion, prompt)
        total = input_tokens(prompt)
        usage = Usage(total, output_tokens(completion.parts), *self._cached(exchange, asked, total))
        exchange.status, exchange.reply, exchange.error = 200, completion, error
        exchange.input_tokens, exchange.output_tokens = usage.input_tokens, usage.output_tokens
        exchange.cache_read_tokens = usage.cache_read_tokens
        exchange.cache_write_tokens = usage.cache_write_tokens
        if not prompt.stream:
            return _json(writer.body(completion, prompt, usage))
        events = list(writer.stream(completion, prompt, usage))
        if error:
            events.append(writer.error_event(Problem(error), len(events)))
        label = PROTOCOLS[exchange.wire].framing.CONTENT_TYPE
        return web.Response(body=as_bytes(*events), content_type=label)

    def _cached(self, exchange: Exchange, asked: Inspection, total: int) -> tuple[int, int]:
        protocol = PROTOCOLS[exchange.wire]
        marker = protocol.cache_marker
        if protocol.prefixes and (marker in exchange.request or marker in (exchange.history or "")):
            body = asked.prompt.body | {"model": asked.prompt.model}
            return self._cache.use(protocol.prefixes(body, asked.history), total)
        return 0, 0


def _answer_side(request: web.Request, exchange: Exchange) -> web.Response | None:
    if not (found := side_route(request.method, exchange.path)):
        return None
    side, named = found
    try:
        body = json.loads(exchange.request or "{}")
        answer = side.answer(SideRequest(request.method, named.groupdict(), request.query, body))
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        answer = Problem(f"The request lacks a field, or has a wrong one: {error}")
    if isinstance(answer, Problem):
        return fail(exchange, answer.status, answer)
    exchange.status = 200
    return _json(answer)


def _as_asked(
    request: web.Request, exchange: Exchange, response: web.StreamResponse
) -> web.StreamResponse:
    """A stream as one JSON list, or in InvokeModel's chunks, if the request calls for that."""
    protocol, body = PROTOCOLS[exchange.wire], getattr(response, "body", None)
    is_stream = body and response.content_type == protocol.framing.CONTENT_TYPE
    is_invoked = INVOKE.search(exchange.path)
    if not (is_stream and (is_invoked or protocol.streams_as_list(request.query))):
        return response
    events = _events(body or b"", protocol.framing)
    if not is_invoked:
        return _json(events)
    outer, chunks = carrier(exchange), []
    for event in events:
        chunk = {"chunk": {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}}
        error = error_message(event)
        chunks += [
            outer.writer.error_event(Problem(error)) if error else outer.framing.written(chunk)
        ]
    return web.Response(body=as_bytes(*chunks), content_type=outer.framing.CONTENT_TYPE)


def _events(stream: bytes, framing: Framing) -> list[Any]:
    events, rest = framing.split_events(stream)
    return [json.loads(framing.data_of(raw)) for raw in [*events, rest] if raw]


def _kept(asked: Inspection, response: web.Response) -> web.Response:
    """Keep the reply as it goes out, on a wire whose next request may only name it."""
    protocol, body = PROTOCOLS[asked.prompt.wire], response.body
    if protocol.store and protocol.store.keeps(asked.prompt.body) and body:
        assert isinstance(body, bytes)
        with contextlib.suppress(ValueError):
            sent = _events(body, protocol.framing) if asked.prompt.stream else [json.loads(body)]
            protocol.store.keep(asked.prompt.body, asked.history, *sent)
    return response


def _reshaped(
    response: web.Response,
    reshape: Callable[[list[JsonObject]], list[JsonObject]],
    framing: Framing,
) -> web.Response:
    assert isinstance(response.body, bytes)
    if response.content_type == "application/json":
        return _json(reshape([json.loads(response.body)])[0])
    events, _ = framing.split_events(response.body)
    texts = [text for text in map(framing.data_of, events) if text.startswith(b"{")]
    objects = reshape([json.loads(text) for text in texts])
    body = as_bytes(*map(framing.written, objects), *events[len(texts) :])
    return web.Response(body=body, content_type=framing.CONTENT_TYPE)


async def _keep_alive(request: web.Request, protocol: WireProtocol) -> web.StreamResponse:
    response = web.StreamResponse(headers={"content-type": protocol.framing.CONTENT_TYPE})
    await response.prepare(request)
    with contextlib.suppress(ConnectionError):
        while True:
            await response.write(protocol.keep_alive)
            await asyncio.sleep(_KEEP_ALIVE_S)
    return response


def _break_unstreamed(request: web.Request, exchange: Exchange, *, dropped: bool) -> web.Response:
    """The same accident without a stream: a dropped connection, or an overloaded status."""
    if dropped and request.transport:
        exchange.error = "The connection was closed before any answer."
        request.transport.close()
        return web.Response()
    status = PROTOCOLS[exchange.wire].writer.OVERLOADED
    return fail(exchange, status, Problem(_OVERLOADED), HttpFailure(status).headers)


def _json(body: Any) -> web.Response:
    return web.Response(body=json.dumps(body).encode(), content_type="application/json")
