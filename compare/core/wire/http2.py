"""HTTP/2 without TLS, which AWS's JavaScript client speaks to Bedrock and aiohttp does not."""

import asyncio
from contextlib import suppress
from typing import Any, cast

import aiohttp
from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.errors import ErrorCodes
from h2.exceptions import ProtocolError
from yarl import URL


class Bridge(asyncio.Protocol):
    """Asks `origin` each of one connection's requests again, in HTTP/1.1."""

    def __init__(self, origin: str) -> None:
        self._origin = origin
        self._h2 = H2Connection(H2Configuration(client_side=False, header_encoding="latin-1"))
        self._requests: dict[int, tuple[dict[Any, Any], bytearray]] = {}
        self._answers: dict[int, asyncio.Task[None]] = {}
        self._heard = asyncio.Event()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._h2.initiate_connection()

    def connection_lost(self, exc: Exception | None) -> None:
        for answer in self._answers.values():
            answer.cancel()

    def data_received(self, data: bytes) -> None:
        try:
            for event in self._h2.receive_data(data):
                self._take(event)
        except ProtocolError:
            self._transport.close()
        self._flush()
        self._heard.set()

    def _take(self, event: events.Event) -> None:
        match event:
            case events.RequestReceived(stream_id=stream):
                self._requests[stream] = dict(event.headers), bytearray()
            case events.DataReceived(stream_id=stream):
                self._requests[stream][1].extend(event.data)
                self._h2.acknowledge_received_data(event.flow_controlled_length, stream)
            case events.StreamEnded(stream_id=stream):
                self._answers[stream] = asyncio.create_task(self._answer(stream))
            case events.StreamReset(stream_id=stream) if stream in self._answers:
                self._answers[stream].cancel()

    async def _answer(self, stream: int) -> None:
        headers, body = self._requests.pop(stream)
        url = URL(self._origin).join(URL("/" + headers[":path"].lstrip("/"), encoded=True))
        plain = {name: value for name, value in headers.items() if not name.startswith(":")}
        try:
            async with aiohttp.request(
                headers[":method"], url, headers=plain, data=body, timeout=aiohttp.ClientTimeout()
            ) as reply:
                # h2 leaves out the headers that belong to an HTTP/1.1 connection.
                self._h2.send_headers(
                    stream, [(":status", str(reply.status)), *reply.headers.items()]
                )
                self._flush()
                async for chunk in reply.content.iter_any():
                    await self._send(stream, chunk)
            self._h2.end_stream(stream)
        except (aiohttp.ClientError, ProtocolError):
            with suppress(ProtocolError):
                self._h2.reset_stream(stream, ErrorCodes.INTERNAL_ERROR)
        finally:
            del self._answers[stream]
            self._flush()

    async def _send(self, stream: int, chunk: bytes) -> None:
        while chunk:
            room = min(self._h2.local_flow_control_window(stream), self._h2.max_outbound_frame_size)
            if room > 0:
                self._h2.send_data(stream, chunk[:room])
                chunk = chunk[room:]
                self._flush()
            else:
                self._heard.clear()
                await self._heard.wait()

    def _flush(self) -> None:
        if not self._transport.is_closing():
            self._transport.write(self._h2.data_to_send())
