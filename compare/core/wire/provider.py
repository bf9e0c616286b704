"""Forward requests to a real endpoint, with the real key, and pass on what comes back."""

import json
import re
from collections.abc import AsyncIterator, Mapping
from dataclasses import astuple
from typing import Self

import aiohttp
from aiohttp import web

from compare.core.evidence.events import Exchange
from compare.core.wire import addresses
from compare.core.wire.bedrock.signing import AccessKeys
from compare.core.wire.hiding import Keys, Received, hidden_body
from compare.core.wire.openai.replies import wants_usage
from compare.core.wire.protocols import INVOKE, PROTOCOLS, fail
from compare.core.wire.reading import Problem
from compare.core.wire.reception import Reception, parsed
from compare.core.wire.relay import PastLimit, Relay
from compare.core.wire.sides import side_route
from compare.shared.protocol import Limits, Wire

MAX_REPLY_BYTES = 64 * 2**20
_SENT_ON = (
    *("anthropic-version", "anthropic-beta", "openai-beta"),
    *("user-agent", "x-stainless-retry-count"),
)
_SENT_BACK = (
    *("content-type", "retry-after", "retry-after-ms", "x-should-retry"),
    *("request-id", "x-request-id", "x-amzn-requestid", "x-amzn-errortype"),
)
_STREAMED = re.compile(r'"stream"\s*:\s*true')
_NOT_SENT_ON = ("key", "api-version")
"""Of a query: the dummy key that a Gemini client may put there, and what only Azure takes."""
_FINAL = {"x-should-retry": "false"}


class Provider:
    def __init__(
        self,
        wire: Wire,
        base_url: str | None,
        api_key: str | None,
        headers: Mapping[str, str] | None = None,
        timeout_s: float = Limits.timeout_s,
        access_keys: AccessKeys | None = None,
    ) -> None:
        """`timeout_s` is how long a stream may send keep-alives and nothing else."""
        self.wire, self.timeout_s = wire, timeout_s
        self._vendor = PROTOCOLS[wire].vendor
        self._base = addresses.checked(wire, base_url)
        self._proxy = addresses.proxy_for(self._base)
        self._ssl = self._base.scheme != "https" or addresses.trusted_certificates()
        given = {name.lower(): value for name, value in (headers or {}).items()}
        keys = {name: form.format(api_key) for name, form in self._vendor.key_headers if api_key}
        self._headers = {"content-type": "application/json"} | keys | given
        settings = [("key", api_key or ""), *given.items(), *self._base.query.items()]
        self._sign = None if api_key else access_keys
        settings += [("key", value) for value in astuple(self._sign)] if self._sign else []
        self._secrets = Keys(addresses.secrets_among(settings))
        self._session: aiohttp.ClientSession | None = None

    @classmethod
    def from_env(
        cls, wire: Wire, base_url: str | None, timeout_s: float = Limits.timeout_s
    ) -> Self:
        base_url = base_url or addresses.base_url_from_env(wire)
        key = addresses.key_from_env(wire, base_url)
        headers = addresses.headers_from_env(PROTOCOLS[wire].vendor)
        return cls(wire, base_url, key, headers, timeout_s, addresses.access_keys_from_env(wire))

    async def close(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None

    async def answer(self, request: web.Request, exchange: Exchange) -> web.StreamResponse:
        exchange.request = self._secrets.hide(exchange.request)
        side = side_route(request.method, exchange.path)
        if INVOKE.search(exchange.path) or (side and not side[0].is_sent_on):
            message = f"{exchange.path} is not sent on to a real model. Use --model standin."
            return fail(exchange, 404, Problem(message))
        # Some frameworks move from one of a provider's wires to the other by themselves.
        if PROTOCOLS[exchange.wire].vendor != self._vendor:
            return fail(exchange, 404, Problem(f"This run's model is on the {self.wire} wire."))
        try:
            if with_usage := _asking_for_usage(exchange):
                response = await self._forward(request, exchange, with_usage)
                if not (exchange.refused and "stream_options" in (exchange.error or "")):
                    return response
                exchange.status, exchange.error, exchange.refused = None, None, False
            return await self._forward(request, exchange, exchange.request)
        except PastLimit as limit:
            exchange.unread = "reply"
            return fail(exchange, 502, Problem(str(limit)), _FINAL)
        except aiohttp.ClientConnectorCertificateError as error:
            message = (
                f"The certificate of {self._base.origin()} is not trusted: "
                f"{error.certificate_error}. Add its issuer to the system, or to SSL_CERT_FILE."
            )
            return fail(exchange, 502, Problem(message), _FINAL)
        except (aiohttp.ClientError, OSError) as error:
            cause = self._secrets.hide(str(error)) or type(error).__name__
            message = f"Could not reach {self._base.origin()}: {cause}. Check the base URL."
            return fail(exchange, 502, Problem(message), {"retry-after-ms": "250"})

    async def _forward(
        self, request: web.Request, exchange: Exchange, text: str
    ) -> web.StreamResponse:
        reception, body_sent = Reception(exchange), text.encode()
        framing = reception.protocol.framing
        url = addresses.endpoint(self.wire, self._base, exchange.path)
        if query := [pair for pair in request.query.items() if pair[0] not in _NOT_SENT_ON]:
            url = url.update_query(query)
        headers = {k: ",".join(request.headers.getall(k)) for k in _SENT_ON if k in request.headers}
        async with self._client().request(
            request.method,
            url,
            data=body_sent or None,
            headers=headers | self._headers | (self._sign(url, body_sent) if self._sign else {}),
            proxy=self._proxy,
            allow_redirects=False,  # A redirect would take the key to another host.
        ) as upstream:
            status, sent = upstream.status, upstream.headers
            back = {name: self._secrets.hide(sent[name]) for name in _SENT_BACK if name in sent}
            labelled = upstream.content_type == framing.CONTENT_TYPE
            # SDKs read a stream whatever its label says.
            first = b"" if labelled else await upstream.content.readany()
            chunks = _within_limit(first, upstream.content)
            if status == 200 and (labelled or framing.is_stream(first)):
                response, added = web.StreamResponse(headers=back), text != exchange.request
                relay = Relay(reception, self._secrets, self.timeout_s, hide_usage=added)
                await relay.run(chunks, request, response)
                return response
            raw = b"".join([chunk async for chunk in chunks])
        body = hidden_body(self._secrets, raw, parsed(raw))
        if status < 400 and (status >= 300 or body.data is None):
            return self._no_api(exchange, status, body)
        reception.take_body(status, body.raw, body.data)
        return web.Response(status=status, body=_advised(exchange, body), headers=back)

    def _no_api(self, exchange: Exchange, status: int, body: Received) -> web.Response:
        words = " ".join(body.raw[:120].decode(errors="replace").split())
        message = (
            f"{self._base.origin()} answered {status} with something that is not "
            f"a completion: {words!r}. Check the base URL."
        )
        return fail(exchange, 502, Problem(message), _FINAL)

    def _client(self) -> aiohttp.ClientSession:
        # The worker's timeout is under test, so only connecting has one here.
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=self._ssl),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=10),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        return self._session


async def _within_limit(first: bytes, rest: aiohttp.StreamReader) -> AsyncIterator[bytes]:
    size, chunk = 0, first or await rest.readany()
    while chunk:
        size += len(chunk)
        if size > MAX_REPLY_BYTES:
            raise PastLimit(
                f"The server's reply is larger than {MAX_REPLY_BYTES / 2**20:g} MB, "
                "the most that is read. Check the base URL."
            )
        yield chunk
        chunk = await rest.readany()


def _asking_for_usage(exchange: Exchange) -> str | None:
    """The request with `include_usage` added, if it asks for a stream that would report none."""
    if not PROTOCOLS[exchange.wire].usage_on_request or not _STREAMED.search(exchange.request):
        return None
    body = parsed(exchange.request)
    if not isinstance(body, dict) or body.get("stream") is not True or wants_usage(body):
        return None
    options = body.get("stream_options")
    kept = options if isinstance(options, dict) else {}
    return json.dumps(body | {"stream_options": kept | {"include_usage": True}})


def _advised(exchange: Exchange, body: Received) -> bytes:
    """The body, with our remedy after the server's words if a flag would mend its error."""
    for symptom, remedy in PROTOCOLS[exchange.wire].remedies:
        if exchange.error and re.search(symptom, exchange.error):
            exchange.error = f"{exchange.error} {remedy}"
            data = body.data if isinstance(body.data, dict) else {}
            error = data["error"] if isinstance(data.get("error"), dict) else {}
            return json.dumps(data | {"error": error | {"message": exchange.error}}).encode()
    return body.raw
