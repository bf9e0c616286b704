"""Puts the guard of `once.py` round every tool of a `Setup` that has an effect."""

import functools
import importlib
import inspect
import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .checkpoints import thread_prefix, unusable
from .once import NotDone, Once, Service, Stopped, TryAgain
from .protocol import NO_ANSWER, Call, Setup, Tool

FOLDER = "effects"
"""Inside the state folder. Replicas must share it, unless they share a Postgres."""
_NOTHING_HAPPENED = "There was no answer, and a check found that nothing happened. Try again."
"""Told only of a timeout, a model would leave to a person what the lookup has settled."""


class _NoAnswer(Exception):
    """Holds what the tool returned in place of an answer."""


def guarded(setup: Setup) -> Setup:
    """The same setup, whose effects happen once, whether they are functions or come over MCP."""
    if not setup.effects:
        return setup
    url = setup.options.checkpoints_url
    prefix = thread_prefix(setup.state_dir) if url else ""
    once = Once(
        functools.partial(_connect, url) if url else setup.state_dir / FOLDER / "once.sqlite"
    )

    def run(call: Call, send: Callable[[], str]) -> str:
        if not (effect := setup.effects.get(call.name)):
            return send()
        lookup = effect.lookup and functools.partial(effect.lookup, call)
        service = Service(idempotent=effect.keyed, lookup=lookup, in_flight_s=effect.in_flight_s)
        subject = prefix + effect.subject(call)
        try:
            return str(once.run(call.name, subject, call.arguments, lambda: _read(send()), service))
        except NotDone as refusal:
            return str(refusal)
        except TryAgain as failure:  # The framework meets the failure as it would have.
            if isinstance(cause := failure.__cause__ or failure, _NoAnswer):
                return str(cause) if effect.keyed else TryAgain(_NOTHING_HAPPENED).as_result()
            raise cause from None
        except Stopped as stop:
            return stop.as_result()

    def wrap(tool: Tool) -> Tool:
        @functools.wraps(tool)
        def wrapped(*args: Any, **kwargs: Any) -> str:
            named = inspect.signature(tool).bind(*args, **kwargs).arguments
            given = {name: value for name, value in named.items() if value is not None}
            return run(Call(tool.__name__, given), lambda: tool(*args, **kwargs))

        return wrapped if tool.__name__ in setup.effects else tool

    mcp_url = setup.options.mcp_url and setup.mcp_through(run)
    tools = [wrap(tool) for tool in setup.tools]
    return replace(setup, tools=tools, options=replace(setup.options, mcp_url=mcp_url))


def _read(result: str) -> str:
    """A tool reports a failure as a JSON object with an `error`."""
    try:
        facts = json.loads(result)
    except (ValueError, RecursionError):
        return result
    if isinstance(facts, dict) and facts.get("error"):
        raise _NoAnswer(result) if facts.get("code") == NO_ANSWER else NotDone(result)
    return result


def _connect(url: str) -> Any:
    psycopg = importlib.import_module("psycopg")  # Only some environments have it.
    try:
        return psycopg.connect(url)
    except psycopg.Error as error:
        raise unusable(error) from None
