"""Puts the guard of `once.py` round every tool of a `Setup` that has an effect."""

import functools
import importlib
import inspect
import json
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .checkpoints import thread_prefix, unusable
from .once import NOT_FOUND, Declined, Found, NotDone, Once, Stopped, TryAgain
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
    folder = setup.state_dir / FOLDER
    once = Once(functools.partial(_connect, url) if url else folder / "once.sqlite", locks=folder)

    def run(call: Call, send: Callable[[], str]) -> str:
        if not (effect := setup.effects.get(call.name)):
            return send()

        def look_up(**arguments: Any) -> object:
            found = effect.lookup and effect.lookup(Call(call.name, arguments))
            return Found(found) if found else NOT_FOUND

        def send_same(arguments: dict[str, Any]) -> str:
            if arguments != call.arguments:  # `send` can make this call only.
                raise NotDone("Repeat the earlier call exactly")
            return _read(send())

        guard = once.tool(
            on=lambda **_: prefix + effect.subject(call),
            name=call.name,
            everyone=True,  # A subject names its thread.
            idempotent=effect.keyed,
            key_life_s=math.inf,
            lookup=effect.lookup and look_up,
            in_flight_s=effect.in_flight_s,
            raises=True,
        )
        try:
            return str(guard.run(call.arguments, send_same))
        except NotDone as refusal:
            return str(refusal)
        except Stopped as stop:
            cause = stop.__cause__
            if (
                not cause
                or isinstance(cause, NotDone)
                or not (effect.keyed or isinstance(stop, TryAgain))
            ):
                return stop.as_result()
            if isinstance(cause, _NoAnswer):  # The framework meets the failure as it would have.
                return str(cause) if effect.keyed else TryAgain(_NOTHING_HAPPENED).as_result()
            raise cause from None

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
        raise _NoAnswer(result) if facts.get("code") == NO_ANSWER else Declined(result)
    return result


def _connect(url: str) -> Any:
    psycopg = importlib.import_module("psycopg")  # Only some environments have it.
    try:
        return psycopg.connect(url)
    except psycopg.Error as error:
        raise unusable(error) from None
