"""Forward requests to a real endpoint, with the real key, and read what comes back."""

import json
import re
from contextlib import suppress
from functools import cache, partial
from time import perf_counter
from typing import Any, Self

import aiohttp
from aiohttp import web

from compare.evidence.events import Exchange
from compare.wire import addresses
from compare.wire.answers import Answer, error_message
from compare.wire.dialects import ANSWERS, fail
from compare.wire.openai.replies import wants_usage
from compare.wire.protocols import PROTOCOLS
from compare.wire.reading import Problem
from compare.wire.sse import data_of, split_events
from shared.protocol import Wire

_SENT_ON = ("anthropic-version", "anthropic-beta", "user-agent", "x-stainless-retry-count")
_SENT_BACK = ("content-type", "retry-after", "retry-after-ms", "x-should-retry", "request-id")
_STREAMED = re.compile(r'"stream"\s*:\s*true')
_ODD_SHAPE = (LookupError, TypeError, ValueError, AttributeError)
# Anything shorter is a placeholder such as `ollama`, and hiding it would garble real replies.
_SHORTEST_SECRET = 7


class Provider:
    def __init__(self, wire: Wire, base_url: str | None, api_key: str | None) -> None:
        self.wire = wire
        self._base = addresses.checked(wire, base_url)
        self._endpoint = cache(partial(addresses.endpoint, wire, self._base))
        self._proxy = addresses.proxy_for(self._base)
        self._secret = api_key if api_key and len(api_key) >= _SHORTEST_SECRET else None
        self._headers = {"content-type": "application/json"}
        if api_key:
            vendor = PROTOCOLS[wire].vendor
            self._headers[vendor.key_header] = vendor.key_format.format(api_key)
        self._session: aiohttp.ClientSession | None = None

    @classmethod
    def from_env(cls, wire: Wire, base_url: str | None) -> Self:
        base_url = base_url or addresses.base_url_from_env(wire)
        return cls(wire, base_url, addresses.key_from_env(wire, base_url))

    async def close(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None

    async def answer(self, request: web.Request, exchange: Exchange) -> web.StreamResponse:
        if self._secret:
            exchange.request = exchange.request.replace(self._secret, "[key]")
        if exchange.wire != self.wire:
            return fail(exchange, 404, Problem(f"This run's model is on the {self.wire} wire."))
        with_usage = _asking_for_usage(exchange)
        url = self._endpoint(exchange.path)
        headers = {k: ",".join(request.headers.getall(k)) for k in _SENT_ON if k in request.headers}
        try:
            async with self._client().post(
                url.update_query(request.query) if request.query_string else url,
                data=(with_usage or exchange.request).encode(),
                headers=headers | self._headers,
                proxy=self._proxy,
                allow_redirects=False,  # A redirect would take the key to another host.
            ) as upstream:
                back = {k: upstream.headers[k] for k in _SENT_BACK if k in upstream.headers}
                if upstream.status == 200 and upstream.content_type == "text/event-stream":
                    response = web.StreamResponse(headers=back)
                    await self._relay(upstream, request, response, exchange, bool(with_usage))
                    return response
                body = self._hide(await upstream.read())
        except (aiohttp.ClientError, OSError) as error:
            cause = self._hide(str(error).encode()).decode() or type(error).__name__
            message = f"Could not reach {self._base.origin()}: {cause}. Check the base URL."
            return fail(exchange, 502, Problem(message), {"retry-after-ms": "250"})
        if not _read_whole(exchange, upstream.status, body):
            message = (
                f"{self._base.origin()} answered {upstream.status} with something that is not "
                f"an {self.wire} completion. Check the base URL."
            )
            return fail(exchange, 502, Problem(message), {"x-should-retry": "false"})
        return web.Response(status=upstream.status, body=body, headers=back)

    def _client(self) -> aiohttp.ClientSession:
        # The worker's timeout is under test, so only connecting has one here.
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=10),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        return self._session

    def _hide(self, data: bytes) -> bytes:
        return data.replace(self._secret.encode(), b"[key]") if self._secret else data

    async def _relay(
        self,
        upstream: aiohttp.ClientResponse,
        request: web.Request,
        response: web.StreamResponse,
        exchange: Exchange,
        hide_usage: bool,
    ) -> None:
        """Pass each event on the moment it is whole, so a key can never straddle two writes."""
        answer, rest = ANSWERS[self.wire](), b""
        exchange.status = 200
        try:
            await response.prepare(request)
            async for chunk in upstream.content.iter_any():
                events, rest = split_events(self._hide(rest + chunk))
                kept = [raw for raw in events if _read_event(exchange, answer, raw, hide_usage)]
                await response.write(b"".join(kept))
            if rest and _read_event(exchange, answer, rest, hide_usage):
                await response.write(rest)
        except (aiohttp.ClientError, OSError):
            if exchange.ended is None:
                exchange.error = "The connection was lost in mid-stream."
                if request.transport:
                    request.transport.close()  # The worker must see the same broken stream.
        finally:
            with suppress(*_ODD_SHAPE):
                _fill(exchange, answer)


def _asking_for_usage(exchange: Exchange) -> str | None:
    """The request with `include_usage` added, if it is an OpenAI stream that would report none."""
    if not PROTOCOLS[exchange.wire].usage_on_request or not _STREAMED.search(exchange.request):
        return None
    body = _parsed(exchange.request)
    if not isinstance(body, dict) or body.get("stream") is not True or wants_usage(body):
        return None
    options = body.get("stream_options")
    kept = options if isinstance(options, dict) else {}
    return json.dumps(body | {"stream_options": kept | {"include_usage": True}})


def _parsed(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _read_whole(exchange: Exchange, status: int, body: bytes) -> bool:
    """Fill the exchange in. False if the body is neither an error nor a completion."""
    exchange.status = status
    if status >= 400:
        text = body[:300].decode(errors="replace").strip()
        exchange.error = error_message(_parsed(body)) or text or f"HTTP {status}"
        exchange.refused = status in (400, 413, 422)
    elif not exchange.side:
        answer = ANSWERS[exchange.wire]()
        try:
            answer.take_body(_parsed(body))
            _fill(exchange, answer)
        except _ODD_SHAPE:
            return False
    return True


def _read_event(exchange: Exchange, answer: Answer, raw: bytes, hide_usage: bool) -> bool:
    """Take one event in, and say whether the worker gets it."""
    data = data_of(raw)
    event = _parsed(data)
    event = event if isinstance(event, dict) else {}
    exchange.error = error_message(event) or exchange.error
    with suppress(*_ODD_SHAPE):
        answer.take_event(event)
        # An SDK stops reading at any of these, so the exchange must be complete by then.
        if (
            data == b"[DONE]"
            or event.get("type") in PROTOCOLS[exchange.wire].last_events
            or event.get("error")
        ):
            exchange.ended = perf_counter()
            _fill(exchange, answer)
    return not (hide_usage and event.get("usage") and not event.get("choices"))


def _fill(exchange: Exchange, answer: Answer) -> None:
    usage = answer.usage()
    exchange.reply = answer.completion()
    exchange.input_tokens, exchange.output_tokens = usage.input_tokens, usage.output_tokens
    exchange.cache_read_tokens = usage.cache_read_tokens
    exchange.cache_write_tokens = usage.cache_write_tokens
