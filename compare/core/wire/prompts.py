"""Turn a request's body into a `Prompt`, on any wire."""

import json
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from compare.core.evidence.events import Exchange
from compare.core.evidence.messages import Prompt
from compare.core.wire.protocols import PROTOCOLS
from compare.core.wire.reading import Problem
from compare.core.wire.routes import Route, route
from compare.shared.protocol import Wire


@dataclass(frozen=True)
class Inspection:
    prompt: Prompt
    problem: Problem | None
    """The first reason for which the provider would refuse the request."""
    warnings: list[str]
    history: list[Any] | None = None
    """The whole input, when the request names a part of it that the server kept."""


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


_decode = json.JSONDecoder(parse_constant=_no_constant).decode


def inspect(wire: Wire, text: str, path: str = "", history: str | None = None) -> Inspection:
    """Never raises. On some wires, the path names the model and asks for a stream."""
    asked, store = route(path) or Route(wire), PROTOCOLS[wire].store
    request = PROTOCOLS[wire].request(asked.model, asked.stream, path)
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
    # At Azure a deployment in the path stands for the model, which the body may then leave out.
    named = body | {"model": asked.model} if asked.model and not body.get("model") else body
    prompt = replace(request.read(named, counting=asked.side), body=body)
    problem = next(iter(request.problems), None)
    return Inspection(prompt, problem, request.warnings, request.history)


def prompt_of(exchange: Exchange) -> Prompt:
    """All that the model was given in a recorded exchange."""
    return inspect(exchange.wire, exchange.request, exchange.path, exchange.history).prompt
