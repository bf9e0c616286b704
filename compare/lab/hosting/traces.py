"""Takes spans from workers, removes their text, and passes them on."""

import asyncio
import base64
import json
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import aiohttp
from aiohttp import web
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from compare.core.system.terminal import progress
from compare.lab.hosting.redaction import remove_text
from compare.shared.errors import InputError

PROTOBUF = "application/x-protobuf"
_TIMEOUT = aiohttp.ClientTimeout(total=5)
_ID_FIELDS = ("traceId", "spanId", "parentSpanId")


class Undelivered(Exception):
    """The message names the place and the cause, and holds no credential."""


class TraceFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a+b") as file:
                file.seek(0)
                start = file.read(64)
        except OSError as error:
            cause = error.strerror or "not a regular file"
            raise InputError(f"cannot write spans to {path} ({cause}); change --trace") from None
        if start.strip() and b'"resourceSpans"' not in start:
            raise InputError(f"{path} holds something other than spans; give --trace another file")

    async def send(self, batch: ExportTraceServiceRequest) -> None:
        line = json.dumps(_hex_ids(MessageToDict(batch, use_integers_for_enums=True))) + "\n"
        try:
            # One write, so that the lines of impls that share the file do not mix.
            with self._path.open("ab") as file:
                file.write(line.encode())
        except OSError as error:
            raise Undelivered(f"{self._path} ({error.strerror})") from None


class Endpoint:
    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise InputError("--trace takes a file or an http(s) URL, as in http://localhost:4318")
        path = parts.path if parts.path.strip("/") else "/v1/traces"
        self._url = parts._replace(path=path).geturl()
        self._place = parts.netloc.rpartition("@")[2]
        self._headers = {**_configured_headers(), "Content-Type": PROTOBUF}

    async def send(self, batch: ExportTraceServiceRequest) -> None:
        try:
            async with (
                aiohttp.ClientSession(timeout=_TIMEOUT, headers=self._headers) as client,
                client.post(
                    self._url, data=batch.SerializeToString(), allow_redirects=False
                ) as response,
            ):
                if response.status >= 300:
                    raise Undelivered(f"{self._place} (HTTP {response.status})")
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise Undelivered(f"{self._place} ({type(error).__name__})") from None


def _configured_headers() -> dict[str, str]:
    listing = os.environ.get("OTEL_EXPORTER_OTLP_TRACES_HEADERS") or os.environ.get(
        "OTEL_EXPORTER_OTLP_HEADERS", ""
    )
    pairs = (item.partition("=") for item in listing.split(","))
    return {name.strip(): unquote(value.strip()) for name, _, value in pairs if value}


def _hex_ids(node: Any) -> Any:
    """OTLP's JSON writes ids in hex, where protobuf's own mapping uses base64."""
    if isinstance(node, list):
        return [_hex_ids(item) for item in node]
    if isinstance(node, dict):
        return {
            key: base64.b64decode(value).hex() if key in _ID_FIELDS else _hex_ids(value)
            for key, value in node.items()
        }
    return node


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
