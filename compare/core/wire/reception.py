"""Read one answer of a real server into its exchange: what can be read, and what could not."""

import json
from contextlib import suppress
from time import perf_counter
from typing import Any

from compare.core.evidence.events import Exchange
from compare.core.evidence.messages import Completion
from compare.core.wire.answers import error_message
from compare.core.wire.protocols import PROTOCOLS
from compare.shared.protocol import Wire

_ODD_SHAPE = (LookupError, TypeError, ValueError, AttributeError, OverflowError)
_MAX_DEPTH = 100


def parsed(text: str | bytes) -> Any:
    """None for what is not JSON, or is nested deeper than any reply."""
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return None
    level = [[data]]
    for _ in range(_MAX_DEPTH):
        inner = (value for values in level for value in values if isinstance(value, dict | list))
        level = [list(value.values()) if isinstance(value, dict) else value for value in inner]
        if not level:
            return data
    return None


def read_reply(wire: Wire, raw: bytes) -> Completion | None:
    """What a whole response says, be it a body or a stream."""
    reception, framing = Reception(Exchange(wire, "", "")), PROTOCOLS[wire].framing
    if framing.is_stream(raw):
        events, rest = framing.split_events(raw)
        for event in filter(None, [*events, rest]):
            reception.take_event(event, parsed(framing.data_of(event)))
        reception.end_stream()
    else:
        reception.take_body(200, raw, parsed(raw))
    return reception.exchange.reply


class Reception:
    def __init__(self, exchange: Exchange) -> None:
        self.exchange, self.protocol = exchange, PROTOCOLS[exchange.wire]
        self._answer = self.protocol.answer()
        self._odd = False
        self._asked = parsed(exchange.request) if self.protocol.store else None
        self._history: list[Any] | None = None
        self._events: list[Any] = []
        if self.protocol.store and isinstance(self._asked, dict):
            history = self.protocol.store.history(self._asked)
            if isinstance(history, list):
                self._history, exchange.history = history, json.dumps(history)
            elif history:
                self._asked = None
                exchange.warnings.append("the server holds history that was not recorded here")

    def take_body(self, status: int, raw: bytes, data: Any) -> None:
        exchange = self.exchange
        exchange.status, exchange.error = status, error_message(data)
        if status >= 400:
            words = raw[:300].decode(errors="replace").strip()
            exchange.error = exchange.error or words or f"HTTP {status}"
            exchange.refused = status in (400, 413, 422)
        elif not exchange.side:
            try:
                self._answer.take_body(data)
            except _ODD_SHAPE:
                self._odd = True
            self._keep(data)
            self._fill(streamed=False)

    def is_last(self, raw: bytes, data: Any) -> bool:
        """An SDK stops reading at such an event, so the exchange must be complete by then."""
        if isinstance(data, dict):
            return data.get("type") in self.protocol.last_events or bool(error_message(data))
        return self.protocol.framing.data_of(raw) == b"[DONE]"

    def take_event(self, raw: bytes, data: Any) -> None:
        self.exchange.error = error_message(data) or self.exchange.error
        if data is not None or self.protocol.framing.data_of(raw) not in (b"", b"[DONE]"):
            try:
                self._answer.take_event(data)
            except _ODD_SHAPE:
                self._odd = True
            self._events += [data] if self._asked else []
        if self.is_last(raw, data):
            self.exchange.ended = perf_counter()
            self._keep(*self._events or [data])
            self.end_stream()

    def end_stream(self) -> None:
        self._fill(streamed=True)

    def _keep(self, *sent: Any) -> None:
        if self.protocol.store and isinstance(self._asked, dict):
            self.protocol.store.keep(self._asked, self._history, *sent)

    def _fill(self, *, streamed: bool) -> None:
        exchange, reply = self.exchange, None
        with suppress(*_ODD_SHAPE):
            usage = self._answer.usage()
            exchange.input_tokens, exchange.output_tokens = usage.input_tokens, usage.output_tokens
            exchange.cache_read_tokens = usage.cache_read_tokens
            exchange.cache_write_tokens = usage.cache_write_tokens
        with suppress(*_ODD_SHAPE):
            reply = self._answer.completion()
        said = bool(reply and (reply.parts or reply.stop))
        exchange.reply = reply if said or (streamed and not self._odd) else None
        # A stream that breaks has told at most what it had used when it began.
        cut = streamed and not (reply and reply.stop) and (exchange.error or not exchange.ended)
        if exchange.error and not said:
            exchange.unread = None
        elif self._odd or not said:
            exchange.unread = "reply"
        else:
            parts = reply.parts if reply else ()
            counted = exchange.input_tokens > 0 and (exchange.output_tokens > 0 or not parts)
            exchange.unread = None if counted and not cut else "usage"
