"""Pass a server's stream on to the worker, each event the moment that it is whole and safe."""

from collections.abc import AsyncIterator
from contextlib import suppress
from time import monotonic
from typing import Any

import aiohttp
from aiohttp import web

from compare.core.wire.hiding import Holdback, Keys, Received
from compare.core.wire.protocols import as_bytes
from compare.core.wire.reading import Problem
from compare.core.wire.reception import Reception, parsed

_KEEP_ALIVES = ("ping", "keepalive", "response.in_progress")


class PastLimit(Exception):
    """The server has gone past one of the recorder's limits. The message says which."""


class Relay:
    def __init__(
        self, reception: Reception, secrets: Keys, patience_s: float, *, hide_usage: bool
    ) -> None:
        self._reception, self._secrets, self._patience_s = reception, secrets, patience_s
        self._hide_usage, self._framing = hide_usage, reception.protocol.framing
        self._count = 0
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
                writer = self._reception.protocol.writer
                ending = as_bytes(writer.error_event(Problem(str(limit)), self._count))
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
            if self._framing.ends_an_event(rest, len(chunk)):
                events, left = self._framing.split_events(bytes(rest))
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
        data = parsed(self._framing.data_of(raw))
        self._count += data is not None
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
                raw = event.raw
                passed.append(self._framing.rewritten(raw, event.data) if event.changed else raw)
        return self._secrets.hide_bytes(b"".join(passed))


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
