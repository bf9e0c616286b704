"""Turn a request's body into a `Prompt`, on any wire."""

import json
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from compare.evidence.events import Exchange
from compare.evidence.messages import Prompt
from compare.wire.protocols import PROTOCOLS
from compare.wire.reading import Problem
from shared.protocol import Wire


@dataclass(frozen=True)
class Inspection:
    body: dict[str, Any]
    prompt: Prompt
    problem: Problem | None
    """The first reason for which the provider would refuse the request."""
    warnings: list[str]
    history: list[Any] | None = None
    """The whole input, when the request names a part of it that the server kept."""


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


_decode = json.JSONDecoder(parse_constant=_no_constant).decode


def inspect(wire: Wire, text: str, *, counting: bool = False) -> Inspection:
    """`counting` is for `count_tokens`, which needs no `max_tokens`."""
    return _inspect(wire, text, None, counting=counting)


def _inspect(wire: Wire, text: str, history: str | None, *, counting: bool) -> Inspection:
    request, store = PROTOCOLS[wire].request(), PROTOCOLS[wire].store
    try:
        body = _decode(text)
    except (ValueError, RecursionError) as error:
        request.refuse(f"The request body is not valid JSON: {error}")
        body = {}
    if not isinstance(body, dict):
        request.refuse("The request body must be a JSON object.")
        body = {}
    whole = json.loads(history) if history else store.history(body) if store else None
    if isinstance(whole, Problem):
        request.problems.append(whole)
    else:
        request.history = whole
    prompt = replace(request.read(body, counting=counting), body=body)
    problem = next(iter(request.problems), None)
    return Inspection(body, prompt, problem, request.warnings, request.history)


def read_prompt(wire: Wire, body: str) -> Prompt:
    """Never raises: of a request that would be refused, it reads what can be read."""
    return inspect(wire, body).prompt


def prompt_of(exchange: Exchange) -> Prompt:
    """All that the model was given in a recorded exchange."""
    return _inspect(exchange.wire, exchange.request, exchange.history, counting=False).prompt
