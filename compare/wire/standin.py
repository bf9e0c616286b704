"""The stand-in's protocol layer: refuse what a provider would, and render a responder's outcome."""

import asyncio
import contextlib
import json
from collections.abc import Callable
from http.client import responses
from typing import Any

from aiohttp import web

from compare.evidence.events import Exchange
from compare.evidence.messages import (
    BrokenStream,
    Completion,
    Hang,
    HttpFailure,
    Reshaped,
    Responder,
)
from compare.wire.answers import Usage
from compare.wire.dialects import WRITERS, fail
from compare.wire.prompts import Inspection, inspect
from compare.wire.protocols import PROTOCOLS
from compare.wire.reading import Problem
from compare.wire.sse import data_of, event, split_events
from compare.wire.tokens import input_tokens, output_tokens

_OVERLOADED = "Overloaded"
_KEEP_ALIVE_S = 0.1


class StandIn:
    def __init__(self, responder: Responder) -> None:
        self.responder = responder

    async def answer(self, request: web.Request, exchange: Exchange) -> web.StreamResponse:
        asked = inspect(exchange.wire, exchange.request, counting=exchange.side)
        exchange.warnings = asked.warnings
        if asked.history is not None:
            exchange.history = json.dumps(asked.history)
        if asked.problem:
            exchange.refused = True
            return fail(exchange, asked.problem.status, asked.problem)
        if exchange.side:
            exchange.status = 200
            return _json({"input_tokens": input_tokens(asked.prompt)})
        try:
            outcome = await self.responder(asked.prompt)
        except Exception as bug:
            return fail(exchange, 500, Problem(f"The stand-in failed: {bug!r}"))
        match outcome:
            case Completion():
                return _kept(asked, _complete(exchange, asked, outcome))
            case Reshaped(completion, reshape, error):
                response = _reshaped(_complete(exchange, asked, completion), reshape)
                if error:
                    exchange.reply, exchange.error = None, error
                return _kept(asked, response)
            case HttpFailure(status, message, headers, code, refused, param):
                exchange.refused = refused
                message = message or responses.get(status, _OVERLOADED)
                return fail(exchange, status, Problem(message, param, code), headers)
            case Hang(keep_alive=True) if asked.prompt.stream:
                return await _keep_alive(request)
            case Hang():
                return await asyncio.Future[web.StreamResponse]()
            case BrokenStream(completion, how) if asked.prompt.stream:
                cut = Completion(completion.parts, None)
                return _complete(exchange, asked, cut, _OVERLOADED if how == "error" else None)
            case BrokenStream(_, how):
                return _break_unstreamed(request, exchange, dropped=how == "closed")


def _complete(
    exchange: Exchange, asked: Inspection, completion: Completion, error: str | None = None
) -> web.Response:
    writer, prompt = WRITERS[exchange.wire], asked.prompt
    completion = writer.as_sent(completion, prompt)
    usage = Usage(input_tokens(prompt), output_tokens(completion.parts))
    exchange.status, exchange.reply, exchange.error = 200, completion, error
    exchange.input_tokens, exchange.output_tokens = usage.input_tokens, usage.output_tokens
    if not prompt.stream:
        return _json(writer.body(completion, prompt, usage))
    events = "".join(writer.stream(completion, prompt, usage, asked.body))
    if error:
        events += writer.error_event(Problem(error))
    return web.Response(text=events, content_type="text/event-stream")


def _kept(asked: Inspection, response: web.Response) -> web.Response:
    """Keep the reply as it goes out, on a wire whose next request may only name it."""
    if store := PROTOCOLS[asked.prompt.wire].store:
        assert isinstance(response.body, bytes)
        last = response.body.rpartition(b"\ndata: ")[2]
        with contextlib.suppress(ValueError):
            store.keep(asked.body, asked.history, json.loads(last))
    return response


def _reshaped(
    response: web.Response, reshape: Callable[[list[dict[str, Any]]], list[dict[str, Any]]]
) -> web.Response:
    assert isinstance(response.body, bytes)
    if response.content_type == "application/json":
        return _json(reshape([json.loads(response.body)])[0])
    events, _ = split_events(response.body)
    ending = [raw.decode() for raw in events if not data_of(raw).startswith(b"{")]
    objects = reshape([json.loads(data_of(raw)) for raw in events[: len(events) - len(ending)]])
    text = "".join([*(event(data, data.get("type", "")) for data in objects), *ending])
    return web.Response(text=text, content_type="text/event-stream")


async def _keep_alive(request: web.Request) -> web.StreamResponse:
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    await response.prepare(request)
    with contextlib.suppress(ConnectionError):
        while True:
            await response.write(b": keep-alive\n\n")
            await asyncio.sleep(_KEEP_ALIVE_S)
    return response


def _break_unstreamed(request: web.Request, exchange: Exchange, *, dropped: bool) -> web.Response:
    """The same accident without a stream: a dropped connection, or an overloaded status."""
    if dropped and request.transport:
        exchange.error = "The connection was closed before any answer."
        request.transport.close()
        return web.Response()
    status = WRITERS[exchange.wire].OVERLOADED
    return fail(exchange, status, Problem(_OVERLOADED), HttpFailure(status).headers)


def _json(body: dict[str, Any]) -> web.Response:
    return web.Response(body=json.dumps(body).encode(), content_type="application/json")
