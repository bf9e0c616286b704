"""AWS's binary event stream. An event's JSON is `{its type: its payload}`, as the SDKs show it."""

import json
import re
import struct
from typing import Any
from zlib import crc32

from compare.core.evidence.messages import JsonObject

CONTENT_TYPE = "application/vnd.amazon.eventstream"
_PRELUDE, _CHECKSUM, _STRING = 12, 4, 7
_TYPE = re.compile(rb":(?:event|exception)-type\x07\x00(.)", re.DOTALL)


def written(data: JsonObject) -> bytes:
    ((name, payload),) = data.items()
    kind = "exception" if name.endswith("Exception") else "event"
    fields = {f":{kind}-type": name, ":content-type": "application/json", ":message-type": kind}
    headers = b"".join(
        bytes([len(key)]) + key.encode() + struct.pack(">BH", _STRING, len(value)) + value.encode()
        for key, value in fields.items()
    )
    content = headers + json.dumps(payload).encode()
    lengths = struct.pack(">II", _PRELUDE + len(content) + _CHECKSUM, len(headers))
    return _checked(_checked(lengths) + content)


def rewritten(raw: bytes, data: Any) -> bytes:
    return written(data)


def is_stream(first: bytes) -> bool:
    return len(first) >= _PRELUDE and _checked(first[:8]) == first[:_PRELUDE]


def ends_an_event(received: bytearray, new: int) -> bool:
    return len(received) >= max(_PRELUDE, int.from_bytes(received[:4]))


def split_events(received: bytes) -> tuple[list[bytes], bytes]:
    events, start = [], 0
    while (
        _PRELUDE <= (size := int.from_bytes(received[start : start + 4])) <= len(received) - start
    ):
        events.append(received[start : start + size])
        start += size
    return events, received[start:]


def data_of(raw: bytes) -> bytes:
    end = _PRELUDE + int.from_bytes(raw[4:8])
    if len(raw) != int.from_bytes(raw[:4]) or not (found := _TYPE.search(raw, _PRELUDE, end)):
        return b""
    name = raw[found.end() : found.end() + ord(found[1])]
    return b'{"%s": %s}' % (name, raw[end:-_CHECKSUM])


def _checked(content: bytes) -> bytes:
    return content + crc32(content).to_bytes(_CHECKSUM)
