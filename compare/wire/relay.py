"""Pass a server's stream on to the worker, each event the moment that it is whole and safe."""

import json
from collections.abc import AsyncIterator
from contextlib import suppress
from time import monotonic
from typing import Any

import aiohttp
from aiohttp import web

from compare.wire.hiding import Holdback, Received, Secrets
from compare.wire.reading import Problem
from compare.wire.reception import Reception, parsed
from compare.wire.sse import data_of, split_events

_KEEP_ALIVES = ("ping", "keepalive", "response.in_progress")


class PastLimit(Exception):
    """The server has gone past one of the recorder's limits. The message says which."""


class Relay:
    def __init__(
        self, reception: Reception, secrets: Secrets, patience_s: float, *, hide_usage: bool
    ) -> None:
        self._reception, self._secrets, self._patience_s = reception, secrets, patience_s
        self._hide_usage = hide_usage
        self._holdback = Holdback(secrets)
        self._last_content = monotonic()

    async def run(
        self, chunks: AsyncIterator[bytes], request: web.Request, response: web.StreamResponse
    ) -> None:
        exchange = self._reception.exchange
        exchange.status, ending, lost = 200, b"", False
        try:
            try:
                await response.prepare(request)
                async for events in self._events(chunks):
                    await response.write(b"".join(map(self._take, events)))
            except PastLimit as limit:
                exchange.error = str(limit)
                ending = self._reception.protocol.writer.error_event(Problem(str(limit))).encode()
            except (aiohttp.ClientError, OSError):
                if lost := exchange.ended is None:
                    exchange.error = "The connection was lost in mid-stream."
            ending = self._passed(self._holdback.rest()) + ending
        finally:
            self._reception.end_stream()
        with suppress(aiohttp.ClientError, OSError):
            await response.write(ending)
        if lost and request.transport:
            request.transport.close()  # The worker must see the same broken stream.

    async def _events(self, chunks: AsyncIterator[bytes]) -> AsyncIterator[list[bytes]]:
        rest = bytearray()
        async for chunk in chunks:
            rest += chunk
            # Only the new bytes are searched, or one huge event would be read over and over.
            if split_events(bytes(rest[-len(chunk) - 3 :]))[0]:
                events, left = split_events(bytes(rest))
                rest = bytearray(left)
                yield events
            if monotonic() - self._last_content > self._patience_s:
                raise PastLimit(
                    f"The server sent only keep-alives for {self._patience_s:g} s. "
                    "If the model is that slow, raise --timeout."
                )
        yield [bytes(rest)] if rest else []

    def _take(self, raw: bytes) -> bytes:
        """What the worker gets now that this event has come."""
        data = parsed(data_of(raw))
        if _is_content(data):
            self._last_content = monotonic()
        free = self._holdback.add(Received(raw, data))
        if self._reception.is_last(raw, data):
            free += self._holdback.rest()
        return self._passed(free)

    def _passed(self, events: list[Received]) -> bytes:
        passed = []
        for event in events:
            self._reception.take_event(event.raw, event.data)
            if not (self._hide_usage and _is_only_usage(event.data)):
                passed.append(_rewritten(event) if event.changed else event.raw)
        return self._secrets.hide_bytes(b"".join(passed))


def _rewritten(event: Received) -> bytes:
    others = [line for line in event.raw.splitlines() if line and not line.startswith(b"data:")]
    return b"\n".join([*others, b"data: " + json.dumps(event.data).encode(), b"\n"])


def _is_only_usage(data: Any) -> bool:
    return isinstance(data, dict) and bool(data.get("usage")) and not data.get("choices")


def _is_content(data: Any) -> bool:
    if not isinstance(data, dict) or data.get("type") in _KEEP_ALIVES:
        return False
    if not isinstance(choices := data.get("choices"), list):
        return bool(data) and data.get("delta") != ""
    for choice in choices:
        delta = choice.get("delta") if isinstance(choice, dict) else None
        if isinstance(delta, dict) and any(delta[key] for key in delta if key != "role"):
            return True
    return bool(data.get("usage")) or any(
        isinstance(choice, dict) and choice.get("finish_reason") for choice in choices
    )
