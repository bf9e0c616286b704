"""A service's exchanges in a recording: written by `compare record`, and answered from."""

import json
import re
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

from pydantic import TypeAdapter, ValidationError

from compare.core.evidence import tally
from compare.core.evidence.events import Event, ServiceCall
from compare.core.evidence.messages import JsonObject
from compare.core.results import first_fault
from compare.shared.errors import InputError
from compare.testing.services import ledger
from compare.testing.services.ledger import Sameness
from compare.testing.services.requests import messages_in
from compare.testing.services.upstreams import (
    Live,
    Service,
    ServiceAnswer,
    ServiceRequest,
    Uncarried,
)

_CALLS = TypeAdapter(list[ServiceCall], config={"defer_build": True})
_WRITTEN = (
    *("service", "method", "path", "route", "fields", "is_write", "key", "key_name"),
    *("status", "headers", "answer", "is_accepted"),
)


def written(events: Sequence[Event], services: Sequence[Service] = ()) -> list[JsonObject]:
    """No header of a request is kept, but for its idempotency key."""
    bases = {service.name: Live(service).base_path for service in services if service.url}
    return [
        {name: getattr(call, name) for name in _WRITTEN} | {"base": bases.get(call.service, "")}
        for call in tally.only(ServiceCall, events)
        if call.status is not None
    ]


def read_exchanges(exchanges: Sequence[Mapping[str, Any]]) -> list[ServiceCall]:
    try:
        return _CALLS.validate_python(exchanges)
    except ValidationError as error:
        raise InputError(
            f"the recording's services are damaged ({first_fault(error)}); record it again"
        ) from None


class Recorded:
    """Answers one run's requests, as the service did when it was recorded."""

    def __init__(
        self,
        name: str,
        exchanges: Sequence[Mapping[str, Any]],
        sameness: Sameness,
        effects: Callable[[], Sequence[str]],
        mark: Callable[[ServiceCall], None] = lambda _: None,
    ) -> None:
        """`effects` are the tools whose reads may decide whether to write.

        `mark` adds what the user has said of a request.
        """
        own = [exchange for exchange in exchanges if exchange.get("service") == name]
        if not own:
            raise InputError(
                f"the recording holds no exchange with {name}; give --service {name}=URL, "
                "to this command or to `compare record`"
            )
        self._calls = read_exchanges(own)
        for call in self._calls:
            mark(call)
        self.base_path = str(own[0].get("base", ""))
        self._sameness, self._effects = sameness, effects
        self._answered: dict[object, ServiceCall] = {}
        self._used: list[ServiceCall] = []

    @asynccontextmanager
    async def send(self, request: ServiceRequest) -> AsyncIterator[ServiceAnswer]:
        call = request.call
        call.is_played_back = True
        if "mcp-session-id" in request.headers and call.method in ("GET", "DELETE"):
            # An MCP server need offer no stream, and no goodbye.
            yield ServiceAnswer(405, [], _once(""))
            return
        found = self._written_by(call) if call.is_write else self._read_by(call)
        text = _with_its_id(found.answer, request.body)
        yield ServiceAnswer(found.status or 200, list(found.headers.items()), _once(text))

    def _written_by(self, call: ServiceCall) -> ServiceCall:
        if call.key and (first := self._answered.get(ledger.identity(call))):
            return first
        alike = self._alike(call)
        found = next(
            (one for one in alike if not any(one is used for used in self._used)), alike[-1]
        )
        self._used.append(found)
        if call.key and found.is_accepted:
            self._answered[ledger.identity(call)] = found
        return found

    def _read_by(self, call: ServiceCall) -> ServiceCall:
        """A write may change what a read would say, so an answer is good only at its own time."""
        alike = self._alike(call)
        done = {id(one) for one in self._used if one.is_write and one.is_accepted}
        for one in alike:
            before = self._calls[: next(at for at, c in enumerate(self._calls) if c is one)]
            if done == {id(c) for c in before if c.is_write and c.is_accepted}:
                return one
        is_about_nothing = "grant_type" in call.fields or (
            call.method == "POST" and not call.fields
        )
        if call.tool not in self._effects() or is_about_nothing:
            return alike[0]  # Only the stand-in model reads it, or it is a token or MCP's greeting.
        raise _unrecorded(call, "at this stage of the conversation")

    def _alike(self, call: ServiceCall) -> list[ServiceCall]:
        """Those that differ least, and in nothing that the model asked for."""
        scored = [
            (self._sameness.differences(one, call), one)
            for one in self._calls
            if one.route == call.route
        ]
        fitting = [
            (len(names), one)
            for names, one in scored
            if not any(one.fields.get(name) in self._sameness.meant for name in names)
        ]
        if not fitting:
            name = scored[0][0][0] if scored else None
            raise _unrecorded(call, f"with {name}={call.fields.get(name)}" if name else "at all")
        least = min(count for count, _ in fitting)
        return [one for count, one in fitting if count == least]


def _unrecorded(call: ServiceCall, how: str) -> Uncarried:
    return Uncarried(
        "unrecorded",
        f"the recording does not hold {call.route} {how}; give --service {call.service}=URL",
    )


def _with_its_id(answer: str, body: bytes) -> str:
    """JSON-RPC pairs an answer with its request by an id."""
    asked = next(iter(messages_in(body.decode(errors="replace"))), None)
    if not isinstance(asked, dict) or not {"jsonrpc", "id"} <= asked.keys():
        return answer

    def renumbered(text: str) -> str:
        one = next(iter(messages_in(text)), None)
        is_answer = isinstance(one, dict) and "id" in one and "method" not in one
        return json.dumps(one | {"id": asked["id"]}) if one and is_answer else text

    events, count = re.subn(
        r"(?m)^data:([^\r\n]*)", lambda e: f"data: {renumbered(e[1].strip())}", answer
    )
    return events if count else renumbered(answer)


async def _once(text: str) -> AsyncIterator[bytes]:
    yield text.encode(errors="replace")
