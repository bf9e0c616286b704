"""Takes spans from workers, removes their text, and passes them on."""

import asyncio
import re
from pathlib import Path
from typing import Any

from aiohttp import web
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from compare.hosting.redaction import remove_text
from compare.hosting.trace_sinks import PROTOBUF, Endpoint, TraceFile, Undelivered
from compare.system.terminal import progress


class TraceRelay:
    """`destination` is an OTLP/HTTP URL, a file, or "" to keep the spans in `spans` alone."""

    def __init__(self, destination: str, keep_text: bool, service: str = "") -> None:
        self.spans: list[dict[str, Any]] = []
        self._keep_text, self._service = keep_text, service
        self._sink: Endpoint | TraceFile | None = None
        if re.search(r"://|^[\w.-]+:\d+(/|$)", destination):  # host:port is not meant as a file.
            self._sink = Endpoint(destination)
        elif destination:
            self._sink = TraceFile(Path(destination))
        self._sending: set[asyncio.Task[None]] = set()
        self._has_warned = False

    async def handle(self, request: web.Request) -> web.Response:
        try:
            batch = ExportTraceServiceRequest.FromString(await request.read())
        except DecodeError:
            return web.Response(status=400, text="expected OTLP over HTTP, in protobuf")
        if not self._keep_text:
            remove_text(batch)
        for source in batch.resource_spans:
            for pair in source.resource.attributes:
                if pair.key == "service.name" and self._service:
                    pair.value.string_value = self._service
            self.spans += [_plain(span) for scope in source.scope_spans for span in scope.spans]
        if self._sink and batch.resource_spans:
            # In the background: a slow collector must not count as the framework's latency.
            sending = asyncio.create_task(self._send(self._sink, batch))
            self._sending.add(sending)
            sending.add_done_callback(self._sending.discard)
        return web.Response(content_type=PROTOBUF)

    async def close(self) -> None:
        await asyncio.gather(*self._sending)

    async def _send(self, sink: Endpoint | TraceFile, batch: ExportTraceServiceRequest) -> None:
        try:
            await sink.send(batch)
        except Undelivered as failure:
            if not self._has_warned:
                progress(f"warning: spans did not reach {failure}; check --trace")
            self._has_warned = True


def _plain(span: Span) -> dict[str, Any]:
    """Ids are hex, a root's `parent_id` is None, and times are Unix nanoseconds."""
    return {
        "name": span.name,
        "trace_id": span.trace_id.hex(),
        "span_id": span.span_id.hex(),
        "parent_id": span.parent_span_id.hex() or None,
        "start": span.start_time_unix_nano,
        "end": span.end_time_unix_nano,
        "attributes": {pair.key: _value(pair.value) for pair in span.attributes},
    }


def _value(value: AnyValue) -> Any:
    match value.WhichOneof("value"):
        case None:
            return None
        case "array_value":
            return [_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return {pair.key: _value(pair.value) for pair in value.kvlist_value.values}
        case "bytes_value":
            return value.bytes_value.hex()
        case kind:
            return getattr(value, kind)
