"""Each wire's own code, behind one set of names."""

import json
from collections.abc import Callable, Iterator
from typing import Any, Protocol

from aiohttp import web

from compare.evidence.events import Exchange
from compare.evidence.messages import Completion, Prompt
from compare.wire.answers import Answer, Usage
from compare.wire.anthropic import replies as anthropic_replies
from compare.wire.anthropic import responses as anthropic_responses
from compare.wire.openai import replies as openai_replies
from compare.wire.openai import responses as openai_responses
from compare.wire.reading import Problem
from shared.protocol import Wire


class Writer(Protocol):
    """A wire's `replies` module."""

    OVERLOADED: int

    def as_sent(self, completion: Completion, prompt: Prompt) -> Completion: ...

    def body(self, completion: Completion, prompt: Prompt, usage: Usage) -> dict[str, Any]: ...

    def stream(
        self, completion: Completion, prompt: Prompt, usage: Usage, request: dict[str, Any]
    ) -> Iterator[str]: ...

    def error_body(self, status: int, problem: Problem) -> dict[str, Any]: ...

    def error_event(self, problem: Problem) -> str: ...


WRITERS: dict[Wire, Writer] = {"anthropic": anthropic_replies, "openai": openai_replies}
ANSWERS: dict[Wire, Callable[[], Answer]] = {
    "anthropic": anthropic_responses.Response,
    "openai": openai_responses.Response,
}


def fail(
    exchange: Exchange, status: int, problem: Problem, headers: dict[str, str] | None = None
) -> web.Response:
    """Record an error, and answer with the provider's body for it."""
    exchange.status, exchange.error = status, problem.message
    body = json.dumps(WRITERS[exchange.wire].error_body(status, problem)).encode()
    return web.Response(status=status, body=body, content_type="application/json", headers=headers)
