"""Where `--trace` sends spans: an OTLP endpoint, or a file of OTLP JSON lines."""

import base64
import json
import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import aiohttp
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from shared.errors import InputError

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
