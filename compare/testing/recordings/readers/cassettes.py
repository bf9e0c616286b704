"""A VCR cassette or a HAR file: recorded HTTP exchanges, read by their wire's own readers.

Only bodies go into a conversation. No message here may quote an address, a header or an error.
"""

import base64
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from compare.core.evidence.messages import Completion, Prompt, Text, ToolCall
from compare.core.wire.hiding import Keys, hidden
from compare.core.wire.prompts import inspect
from compare.core.wire.protocols import PROTOCOLS
from compare.core.wire.reception import parsed, read_reply
from compare.core.wire.routes import Route, route
from compare.testing.recordings.jsonstream import MAX_VALUE_CHARS
from compare.testing.recordings.readers import values
from compare.testing.recordings.readers.values import Fields
from compare.testing.recordings.recording import Damage, FileMessage, Transcript

LISTS = ("interactions", "http_interactions", "entries")
_NAMES_A_SECRET = re.compile(r"auth(?!ority)|(?<!idempotency-)key|token|secret|sig$", re.IGNORECASE)
_SHORTEST_CREDENTIAL = 16
_GZIP_OR_ZLIB = (b"\x1f\x8b", b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")


def is_trace(record: Fields) -> bool:
    request = record.get("request")
    return isinstance(request, dict) and "response" in record and bool(_address(request))


def transcript(interaction: Fields) -> Transcript | None:
    """None for a request that is not for a completion, or that was answered with an error."""
    request, response = interaction["request"], interaction["response"]
    if not (asked := _route(request)) or not 200 <= _status(response) < 400:
        return None
    secrets = Keys(_secrets(request))
    sent = secrets.hide_bytes(_body(request)).decode(errors="replace")
    read = inspect(asked.wire, sent, asked.path)
    if not read.prompt.body:
        if sent.strip() not in ("", "null", "{}"):
            raise Damage("the body of a request to a model is not a JSON object; record it again")
        raise Damage("a request to a model has no body that can be read; record request bodies too")
    raw, protocol = secrets.hide_bytes(_body(response)), PROTOCOLS[asked.wire]
    if (reply := read_reply(asked.wire, raw)) is None:
        raise Damage(_why_unread(response, raw))
    if protocol.framing.is_stream(raw) and not reply.stop:
        return None  # It broke off, and the client asked again or gave up.
    if protocol.store:  # The next request may only name this history.
        events = map(protocol.framing.data_of, protocol.framing.split_events(raw)[0])
        whole = [*filter(None, map(parsed, events))] or [parsed(raw)]
        protocol.store.keep(read.prompt.body, read.history, *whole)
    return Transcript(list(_entries(read.prompt, reply, secrets)), read.prompt.tools)


def why_no_calls(interaction: Fields) -> tuple[int, str]:
    if _route(interaction["request"]):
        return 1, f"the model answered only with errors, such as {_status(interaction['response'])}"
    return 0, "it has no request to a model on a known wire; see docs/wire.md"


def credentials(interaction: Fields) -> set[str]:
    """What the headers of any exchange may not pass on to another's conversation."""
    headers = (*_headers(interaction["request"]), *_headers(interaction["response"]))
    return {secret for secret in _secrets_among(headers) if len(secret) >= _SHORTEST_CREDENTIAL}


def without(secrets: Iterable[str], call: Transcript) -> Transcript:
    text = repr(call)
    if not (held := Keys(secret for secret in secrets if secret in text)).any:
        return call
    entries = [
        FileMessage(entry.role, tuple(_joined_and_hidden(part, held) for part in entry.parts))
        for entry in call.entries
    ]
    return Transcript(entries, [_joined_and_hidden(tool, held) for tool in call.tools])


def _entries(prompt: Prompt, reply: Completion, secrets: Keys) -> Iterator[FileMessage]:
    yield FileMessage("system", (Text(prompt.system),))
    for message in prompt.messages:
        yield FileMessage(message.role, message.parts)
    yield FileMessage("assistant", tuple(_joined_and_hidden(part, secrets) for part in reply.parts))


def _joined_and_hidden(part: Any, secrets: Keys) -> Any:
    """A stream may have cut a key into pieces, which only the whole part shows."""
    if isinstance(part, ToolCall):
        arguments = part.broken_json or hidden(part.arguments, secrets.hide)
        return values.new_call(part.id, part.name, arguments)
    return type(part)(**hidden(vars(part), secrets.hide))


def _address(request: Fields) -> str:
    return str(request.get("uri") or request.get("url") or "")


def _route(request: Fields) -> Route | None:
    asked = route(urlsplit(_address(request)).path)
    is_post = str(request.get("method", "post")).lower() == "post"
    return asked if asked and is_post and not asked.side else None


def _status(response: Fields) -> int:
    """A browser writes 0 for a request that got no answer."""
    given = map(response.get, ("status_code", "code", "status"))
    status = next((status for status in given if status is not None), 200)
    return int(status["code"] if isinstance(status, dict) else status)


def _headers(message: Fields) -> Iterator[tuple[str, str]]:
    headers = message.get("headers") or {}
    is_har = isinstance(headers, list)
    for name, given in (
        ((h["name"], h.get("value")) for h in headers) if is_har else headers.items()
    ):
        for value in given if isinstance(given, list) else [given]:
            text = _bytes(value).decode(errors="replace") if isinstance(value, dict) else str(value)
            yield name, text


def _secrets(request: Fields) -> Iterator[str]:
    return _secrets_among((*_headers(request), *parse_qsl(urlsplit(_address(request)).query)))


def _secrets_among(pairs: Iterable[tuple[str, str]]) -> Iterator[str]:
    for name, value in pairs:
        if "cookie" in name.lower():
            cookies = value.split(";")[: 1 if name.lower() == "set-cookie" else None]
            held = (cookie.partition("=")[2].strip() for cookie in cookies)
            yield from (secret for secret in held if len(secret) >= _SHORTEST_CREDENTIAL)
        elif _NAMES_A_SECRET.search(name) and not _is_word(secret := value.split(" ")[-1]):
            yield secret


def _is_word(secret: str) -> bool:
    """What stands in for a key that was filtered out may be a word that people say too."""
    return secret.isalpha() and len(secret) < 12


def _body(message: Fields) -> bytes:
    if message.get("parsed_body") is not None:
        return json.dumps(message["parsed_body"]).encode()
    raw = _bytes(message.get("body") or message.get("content") or message.get("postData") or "")
    if not raw.startswith(_GZIP_OR_ZLIB):
        return raw
    try:
        unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
        raw = unpacker.decompress(raw, MAX_VALUE_CHARS)
    except zlib.error:
        raise Damage("a compressed body is damaged; record it again") from None
    if unpacker.unconsumed_tail:
        raise Damage(f"a body is over the limit of {MAX_VALUE_CHARS >> 20} MB")
    return raw


def _bytes(body: Any) -> bytes:
    match body:
        case {"base64_string": str(text)} if text:
            return base64.b64decode(text)
        case {"text": str(text), "encoding": "base64"}:
            # Polly keeps a compressed body as a JSON list of its chunks.
            return b"".join(map(base64.b64decode, json.loads(text) if text[:1] == "[" else [text]))
        case {"text": str(text), "_isBinary": True}:  # So did its earlier releases, in hex.
            return bytes.fromhex("".join(json.loads(text) if text[:1] == "[" else [text]))
        case {"text": _} | {"mimeType": _} | {"size": _}:
            return _bytes(body.get("text") or "")
        # The second is a BytesIO, as PyYAML dumps it.
        case {"string": held} | {"state": [held, *_]}:
            return _bytes(held or "")
    return values.string(body).encode(errors="replace")


def _why_unread(response: Fields, raw: bytes) -> str:
    if not raw:
        return "a model's response was saved without its body; save the exchanges with content"
    for name, value in _headers(response):
        if name.lower() == "content-encoding" and value in ("br", "zstd"):
            return f"a body is compressed with {value}; record with `Accept-Encoding: gzip`"
    return "a model's response has no reply that can be read"
