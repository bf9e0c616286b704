"""What a service's answers say of two writes: that they were one, or two, or nothing."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from compare.core.evidence.events import ServiceCall
from compare.testing.services.requests import HIDDEN, flat, messages_in

Oneness = Literal["one", "two", "unknown"]
REPLAY_MARKS = tuple(
    f"{prefix}{name}-replayed" for prefix in ("", "x-") for name in ("idempotent", "idempotency")
)
_ID_NAME = re.compile(r"(?i:(^|[._-])(id|sid|uuid|guid))$|[a-z](Id|ID|Sid)$|^location$")
_OF_THE_REQUEST = re.compile(r"request.?id|trace|correlation|debug.?id|^extensions\.|_meta\.", re.I)
"""These are new in each answer, a replayed one too."""
_OF_THE_WAY = ("x-amz-cf-id", "x-amz-apigw-id", "x-vercel-id", "mcp-session-id")
"""Headers in which a gateway numbers each request, or a server each connection."""
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*Z?")
STAMP = re.compile(rf"{_TIME.pattern}|\b[1-3]\d{{9}}(\d{{3}}){{0,3}}(\.\d+)?\b")
"""A time, written out or counted from 1970."""
_GENERATED = re.compile(r"\b(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{4,}")
_XML_LEAF = re.compile(r"<(\w+)>([^<]*)</\1>")


def is_replay(call: ServiceCall) -> bool:
    """As Stripe's `Idempotent-Replayed: true` says."""
    return any(call.headers.get(name, "").lower() == "true" for name in REPLAY_MARKS)


def oneness(first: ServiceCall, second: ServiceCall) -> Oneness:
    """Two answers of "OK" are alike, and show nothing: that takes something made by the first."""
    if first.is_played_back or second.is_played_back or not second.is_accepted:
        return "unknown"
    if is_replay(second):
        return "one"
    one, other = _said(first), _said(second)
    differing = [name for name in one | other if one.get(name) != other.get(name)]
    if any(_ID_NAME.search(name) and name in one and name in other for name in differing):
        return "two"
    if _ids_in_headers(first) != _ids_in_headers(second):  # It may be the gateway's, though.
        return "unknown"
    # A status may have moved on, but a figure that differs may be a balance.
    if any(re.search(r"\d", one.get(name, "") + other.get(name, "")) for name in differing):
        return "unknown"
    return "one" if ids_made(first) or (shows_what_was_put(first) and not differing) else "unknown"


def ids_made(call: ServiceCall) -> set[str]:
    """Those in its answer that the request did not hold."""
    ids = {
        found
        for name, value in _said(call).items()
        for found in ([value] if _ID_NAME.search(name) else _GENERATED.findall(value))
    }
    return ids - {*call.fields.values(), *call.path.split("/"), call.key, HIDDEN, ""}


def shows_what_was_put(call: ServiceCall) -> bool:
    put = {value for name, value in call.fields.items() if not name.startswith("path.")}
    return call.method == "PUT" and bool(put) and put <= {*_said(call).values()}


def _ids_in_headers(call: ServiceCall) -> dict[str, str]:
    return {
        name: value
        for name, value in call.answer_headers.items()
        if _ID_NAME.search(name) and not (_OF_THE_REQUEST.search(name) or name in _OF_THE_WAY)
    }


def _said(call: ServiceCall) -> dict[str, str]:
    body: Any = next(reversed(messages_in(call.answer)), None)
    if isinstance(body, dict) and "jsonrpc" in body:
        body = body.get("result")
    elif body is None:
        body = dict(_XML_LEAF.findall(call.answer)) or call.answer
    fields = [*_unpacked("", body), ("location", call.headers.get("location", ""))]
    return {name: _TIME.sub("", said) for name, said in fields if not _OF_THE_REQUEST.search(name)}


def _unpacked(within: str, value: Any) -> Iterator[tuple[str, str]]:
    """MCP puts a tool's JSON in a string."""
    for name, text in flat(within, value):
        inner = messages_in(text) if text.startswith("{") else []
        yield from flat(name, inner[0]) if inner else [(name, text)]
