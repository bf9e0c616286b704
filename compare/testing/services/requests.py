"""Reads a request to a service: what kind it is, what it says, its key, and whether it writes."""

import contextlib
import hashlib
import json
import re
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl, unquote

from compare.core.evidence.events import ServiceCall
from compare.core.evidence.messages import letters_of
from compare.testing.services.graphql import read_operation

HIDDEN = "[hidden]"
_KEY_NAMES = re.compile(
    r"idempoten|^(paypalrequestid|repeatabilityrequestid|(xamzn)?client(request)?token"
    r"|messagededuplicationid|customertransactionid)$"
)
"""Matched against a name's letters alone. A plain request id is a key at few services."""
_SECRET_NAME = (
    r"[\w.-]*(?:password|secret|api[_-]?key|(?:access|refresh|auth|id)[_-]?token|authorization"
    r"|card[_.]?number|cv[cv])|token|key|sig|signature"
)
_IS_SECRET = re.compile(rf"(?:.*[.?])?(?:{_SECRET_NAME})", re.IGNORECASE)
_SECRET_MEMBER = re.compile(rf'("(?:{_SECRET_NAME})"\s*:\s*)"(?:[^"\\]|\\.)*"', re.IGNORECASE)
_ASKS_BY_PROTOCOL = re.compile(
    r"|initialize|ping|server/discover|tools/list|completion/complete|logging/setLevel"
    r"|subscriptions/listen|(notifications|resources|prompts)/.+|tasks/(get|list|result|resubscribe)"
    r"|GetTask|ListTasks|SubscribeToTask"
)
"""The methods of MCP and A2A that change nothing. An answer to the server has no method."""
_CUT = re.compile(r"\.\.\. \([0-9a-f]{12}\)$")
_IS_ID = re.compile(r"(?!v\d+$).*\d")
_MOST_FIELDS = 500
_LONGEST_VALUE = 300


def read_call(
    service: str,
    method: str,
    target: str,
    headers: Mapping[str, str],
    body: bytes,
    key_names: Collection[str] = (),
) -> ServiceCall:
    """`target` is the path with its query. `key_names` are the user's own names for a key."""
    path, _, query = target.partition("?")
    segments = [unquote(segment) for segment in path.split("/")]
    fields = {f"path.{at}": segment for at, segment in enumerate(segments) if _IS_ID.match(segment)}
    fields |= {f"?{name}": value for name, value in parse_qsl(query, keep_blank_values=True)}
    said, operation, is_asking = _read_body(body, headers)
    fields |= said
    key_name, key = _key(headers, fields, key_names)
    if key_name and (_KEY_NAMES.search(_last(key_name)) or not _is_own(key_name, key_names)):
        fields.pop(key_name, None)  # The user's own may be what is acted on, such as the order.
    shape = "/".join("*" if _IS_ID.match(segment) else segment for segment in segments)
    is_asking |= method == "DELETE" and "mcp-session-id" in headers  # It only says goodbye.
    call = ServiceCall(
        service,
        method,
        path,
        f"{method} {shape} {operation}".rstrip(),
        {name: kept(name, value) for name, value in fields.items()},
        is_write=method not in ("GET", "HEAD", "OPTIONS") and not is_asking,
        key=key,
        key_name=key_name,
        is_vouched=bool(key_name and _is_own(key_name, key_names)),
    )
    call.private = {name.lower(): value for name, value in headers.items()} | fields
    return call


def is_whole(value: str) -> bool:
    """Whether a field was kept as it was sent."""
    return value != HIDDEN and not _CUT.search(value)


def without_secrets(answer: str) -> str:
    return _SECRET_MEMBER.sub(rf'\1"{HIDDEN}"', answer)


def messages_in(answer: str) -> list[Any]:
    """The JSON of an answer, which is one body or the events of a stream."""
    found = []
    for text in re.findall(r"^data: ?(.*)", answer, re.MULTILINE) or [answer]:
        with contextlib.suppress(ValueError, RecursionError):
            found.append(json.loads(text))
    return found


def is_accepted(status: int, answer: str) -> bool:
    """MCP, GraphQL and some other services refuse inside a 200."""
    last = next((one for one in reversed(messages_in(answer)) if isinstance(one, dict)), {})
    result = last.get("result")
    is_refused = (
        last.get("error")
        or (last.get("errors") and not last.get("data"))
        or _is_all_refused(last)
        or any(last.get(name) is False for name in ("ok", "success"))
        or (isinstance(result, dict) and result.get("isError"))
        or (isinstance(result, dict) and result.get("resultType") == "input_required")
    )
    return (200 <= status < 300 or status in (302, 303)) and not is_refused


def _is_all_refused(answer: Mapping[str, Any]) -> bool:
    """Of GraphQL. A mutation that gives an object beside its errors has acted."""

    def is_refused(payload: Any) -> bool:
        if not isinstance(payload, dict):
            return payload is None and bool(answer.get("errors"))
        filled = [name for name, value in payload.items() if value and name != "__typename"]
        return bool(filled) and all(name.lower().endswith("errors") for name in filled)

    data = answer.get("data")
    return isinstance(data, dict) and bool(data) and all(map(is_refused, data.values()))


def _read_body(body: bytes, headers: Mapping[str, str]) -> tuple[dict[str, str], str, bool]:
    """Its fields, the operation that it names, and whether it only asks."""
    text, kind = body.decode(errors="replace"), headers.get("content-type", "")
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        if "x-www-form-urlencoded" not in kind:
            boundary = kind.partition("boundary=")[2].strip('"')  # It is new in each request.
            return {"body": text.replace(boundary, "")} if text else {}, "", False
        pairs = parse_qsl(text, keep_blank_values=True)
        data = {re.sub(r"\[(.*?)]", r".\1", name): value for name, value in pairs}
    whole = data if isinstance(data, dict) else {"body": data}
    operation = str(headers.get("x-amz-target", "").rpartition(".")[2] or whole.get("Action", ""))
    is_asking = "grant_type" in whole  # It fetches a token.
    if "jsonrpc" in whole:
        operation, params = str(whole.get("method", "")), whole.get("params")
        whole = params if isinstance(params, dict) else {"params": params}
        if operation == "tools/call":
            operation, arguments = str(whole.get("name")), whole.get("arguments")
            meta = {"_meta": whole.get("_meta") or {}}
            whole = (arguments if isinstance(arguments, dict) else {}) | meta
        elif _ASKS_BY_PROTOCOL.fullmatch(operation):
            return {}, operation, True
    elif isinstance(whole.get("query"), str) and (graphql := read_operation(whole)):
        whole, operation, is_asking = graphql
    return dict(islice(flat("", whole), _MOST_FIELDS)), operation, is_asking


def flat(name: str, value: Any) -> Iterator[tuple[str, str]]:
    """Each value inside `value`, under a name such as `refund.lines.0.amount`."""
    if isinstance(value, dict | list):
        for part, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from flat(f"{name}.{part}" if name else str(part), item)
    elif value is not None:
        yield name, text_of(value)


def text_of(value: Any) -> str:
    """64, 64.0 and "64" say the same."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value)


def _key(
    headers: Mapping[str, str], fields: Mapping[str, str], own: Collection[str]
) -> tuple[str | None, str | None]:
    # Of two keys, the one in the body is the service's own: any client may add a header.
    named = [(name, value) for name, value in (*fields.items(), *headers.items()) if value]
    found = [one for one in named if _is_own(one[0], own)]
    # A service only stores its `metadata`, so a key there prevents nothing.
    usual = [one for one in named if _KEY_NAMES.search(_last(one[0])) and "metadata." not in one[0]]
    return next(iter(found + usual), (None, None))


def _is_own(name: str, own: Collection[str]) -> bool:
    return any(letters_of(one) in (letters_of(name), _last(name)) for one in own)


def _last(name: str) -> str:
    return letters_of(name.rpartition(".")[2])


def kept(name: str, value: str) -> str:
    if _IS_SECRET.fullmatch(name):
        return HIDDEN
    if len(value) <= _LONGEST_VALUE:
        return value
    digest = hashlib.sha256(value.encode(errors="replace")).hexdigest()[:12]
    return f"{value[:_LONGEST_VALUE].rpartition(' ')[0]}... ({digest})"
