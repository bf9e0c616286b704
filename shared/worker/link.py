"""How a tool, `approve` and `show` reach the runner on behalf of the current thread."""

import http.client
import inspect
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass
from typing import Any

from ..protocol import NO_ANSWER, Call, Decision, Effect, Tool

_NO_ANSWER = {"error": "El servicio no respondió.", "code": NO_ANSWER}

_TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "array": list[Any],
    "object": dict[str, Any],
}


class Connections:
    """Kept-alive connections to one session's address, safe to use from any OS thread."""

    def __init__(self, port: int, prefix: str) -> None:
        self._port, self._prefix = port, prefix
        self._idle: list[http.client.HTTPConnection] = []

    def post(self, path: str, payload: dict[str, Any]) -> str:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=60)
        try:
            connection.request(
                "POST", self._prefix + path, json.dumps(payload, default=str).encode()
            )
            response = connection.getresponse()
            text = response.read().decode()
        except OSError:
            connection.close()
            raise
        self._idle.append(connection)
        if response.status != 200:
            raise RuntimeError(text)
        return text

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


@dataclass(frozen=True, eq=False)
class Caller:
    line: Connections
    thread: str
    show: Callable[[str], None]


_current: ContextVar[Caller] = ContextVar("turn")
_running: set[Caller] = set()


@contextmanager
def taking(turn: Caller) -> Iterator[None]:
    _current.set(turn)
    _running.add(turn)
    try:
        yield
    finally:
        _running.discard(turn)


@contextmanager
def acting_for(caller: Caller) -> Iterator[None]:
    """As `taking`, for work that is no turn of this process."""
    token = _current.set(caller)
    try:
        yield
    finally:
        _current.reset(token)


def _turn() -> Caller:
    if turn := _current.get(None):
        return turn
    # A framework's own OS threads may not inherit the context. With one turn there is no doubt.
    if len(running := list(_running)) == 1:
        return running[0]
    raise RuntimeError("called outside a turn's context; use contextvars.copy_context()")


def call_tool(name: str, arguments: dict[str, Any]) -> str:
    turn = _turn()
    try:
        return turn.line.post(
            "/tool", {"thread": turn.thread, "name": name, "arguments": arguments}
        )
    except OSError:
        return json.dumps(_NO_ANSWER, ensure_ascii=False)


def approve(call: Call) -> Decision:
    return Decision(**_ask("/approve", call))


def effect(on: list[str], service: str, in_flight_s: float, apart: list[str]) -> Effect:
    """From what the desk says of a tool."""

    def subject(call: Call) -> str:
        if on:
            return json.dumps([_turn().thread, *(str(call.arguments.get(n)).strip() for n in on)])
        # The other arguments never make it a new effect, since a model rewords them on a retry.
        values = {name: call.arguments.get(name) for name in apart}
        whole = {n: int(v) if type(v) is float and v.is_integer() else v for n, v in values.items()}
        occasion = _ask("/occasion", Call(call.name, values))
        return json.dumps([_turn().thread, whole, occasion], sort_keys=True, default=str)

    def lookup(call: Call) -> str | None:
        found: str | None = _ask("/lookup", call)
        return found

    return Effect(subject, service == "key", lookup if service == "lookup" else None, in_flight_s)


def _ask(path: str, call: Call) -> Any:
    turn = _turn()
    return json.loads(turn.line.post(path, {"thread": turn.thread, **asdict(call)}))


def show(text: str) -> None:
    if text:
        _turn().show(text)


def build_tool(name: str, description: str, parameters: dict[str, Any]) -> Tool:
    """A plain typed function from a JSON Schema, for a tool that is not the airline's."""
    required = set(parameters.get("required", ()))
    signature = inspect.Signature(
        [
            _parameter(key, schema, key in required)
            for key, schema in parameters.get("properties", {}).items()
        ],
        return_annotation=str,
    )

    def tool(**arguments: Any) -> str:
        # A framework fills an omitted optional argument with its default, which is None.
        given = {k: v for k, v in arguments.items() if v is not None or k in required}
        return call_tool(name, given)

    tool.__name__ = tool.__qualname__ = name
    tool.__doc__ = description
    tool.__annotations__ = {p.name: p.annotation for p in signature.parameters.values()}
    tool.__annotations__["return"] = str
    tool.__signature__ = signature  # type: ignore[attr-defined]
    return tool


def _parameter(name: str, schema: dict[str, Any], required: bool) -> inspect.Parameter:
    annotation = _TYPES.get(str(schema.get("type")), Any)
    kind = inspect.Parameter.KEYWORD_ONLY
    if required:
        return inspect.Parameter(name, kind, annotation=annotation)
    return inspect.Parameter(name, kind, annotation=annotation | None, default=None)
