"""Turn a request's body into a `Prompt`, on either wire."""

import json
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from compare.evidence.events import Exchange
from compare.evidence.messages import Prompt
from compare.wire.anthropic import requests as anthropic_requests
from compare.wire.openai import requests as openai_requests
from compare.wire.reading import Problem
from shared.protocol import Wire


@dataclass(frozen=True)
class Inspection:
    body: dict[str, Any]
    prompt: Prompt
    problem: Problem | None
    """The first reason for which the provider would refuse the request."""
    warnings: list[str]


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


_decode = json.JSONDecoder(parse_constant=_no_constant).decode


def inspect(wire: Wire, text: str, *, counting: bool = False) -> Inspection:
    """`counting` is for `count_tokens`, which needs no `max_tokens`."""
    request = anthropic_requests.Request() if wire == "anthropic" else openai_requests.Request()
    try:
        body = _decode(text)
    except (ValueError, RecursionError) as error:
        request.refuse(f"The request body is not valid JSON: {error}")
        body = {}
    if not isinstance(body, dict):
        request.refuse("The request body must be a JSON object.")
        body = {}
    prompt = replace(request.read(body, counting=counting), body=body)
    return Inspection(body, prompt, next(iter(request.problems), None), request.warnings)


def read_prompt(wire: Wire, body: str) -> Prompt:
    """Never raises: of a request that would be refused, it reads what can be read."""
    return inspect(wire, body).prompt


def prompt_of(exchange: Exchange) -> Prompt:
    """All that the model was given in a recorded exchange."""
    return read_prompt(exchange.wire, exchange.request)
