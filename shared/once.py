"""Makes a tool's effect happen once, through repeated calls, lost replies, kills and replicas.

Copy this file whole. It needs only the standard library, and psycopg for a postgresql:// URL.

    once = Once("/var/lib/shop/effects.sqlite")  # Or a URL, or what ONCE_STORE names.

    @once.tool()  # Once for each request.
    def send_money(to: str, cents: int) -> str: ...

    @once.tool(on=["order"])  # Once for each order of one owner, whichever request asks.
    def issue_refund(order: str, euros: float) -> str: ...

    with once.request(owner=customer_id, id=message_id):
        agent.run(message)

The intent is recorded before the call and the result after it. If the tool raises or its process
dies, the outcome is unknown, and the next step depends on the service:

    It takes an idempotency key     keyed=True    Send again, with the same `once.key()`.
    It can be asked what happened   lookup=...    Ask, and send again only if nothing happened.
    Neither                                       Stop, until a person settles it.

`python once.py STORE` lists the unknown outcomes, and `--help` says how to settle one.
"""

import argparse
import asyncio
import dataclasses
import functools
import hashlib
import importlib
import inspect
import json
import logging
import os
import re
import sqlite3
import sys
import tempfile
import threading
import time
import unicodedata
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from datetime import date, timedelta
from datetime import time as time_of_day
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar, cast
from uuid import UUID

FORMAT = 2
_LEASE_S, _SILENCE_S, _RENEW_S, _POLL_S, _CONNECTIONS = 30, 4, 1, 0.05, 4
_OLD = "format-1"
"""The request of a record from that format, which knew neither requests nor owners."""
_FRAMEWORKS = re.compile(
    r"(langchain(_core)?|langgraph|pydantic_ai|agents\.(run_context|tool_context|tool)|google\.adk"
    r"|strands|autogen(_core|_agentchat|_ext)?|ag2|crewai|agent_framework|llama_index|agno|mcp"
    r"|mcp_types|fastmcp)(\.|$)"
)
"""The modules whose objects a framework injects into a tool, or wraps its result in."""
_PAUSES = {"GraphInterrupt", "ApprovalRequired", "InterruptException", "WaitingForEvent"}
"""The tool asks before it acts. Its framework then runs it again from the top, as its docs warn."""
_SIGNALS = _PAUSES | {"GraphBubbleUp", "CallDeferred", "ModelRetry", "ToolRetryError"}
_SIGNALS |= {"UserInputRequiredException", "MiddlewareTermination", "HumanInputError"}
_SIGNALS |= {"StopAgentRun", "RetryAgentRun"}
"""These are the framework's to handle. They do not say that nothing was sent."""

F = TypeVar("F", bound=Callable[..., Any])
Arguments = dict[str, Any]
_log = logging.getLogger("once")
_key: ContextVar[Callable[[], str]] = ContextVar("key")
_request: ContextVar[tuple[str, str]] = ContextVar("request")
_called: ContextVar[dict[str, object]] = ContextVar("called")
"""What each tool that this request has called was made from, by its name."""


class Stopped(Exception):
    """The call has no result of its own. The text is written for the model."""

    code = ""

    def as_result(self) -> str:
        return json.dumps({"error": str(self), "code": self.code}, ensure_ascii=False)


class NotDone(Stopped):
    """Raise this in a tool when this try did nothing for certain."""

    code = "not_done"


class Declined(NotDone):
    """The service's own answer to this key was no, so no earlier try acted either."""


class TryAgain(Stopped):
    """The call failed, and another one cannot double the effect."""

    code = "try_again"


class Unknown(Stopped):
    """The effect may have happened, and nothing new is sent until that is known."""

    code = "outcome_unknown"


class AlreadyDone(Stopped):
    """Another call has acted. It is no error, or the model would try again."""

    code = "already_done"

    def __init__(self, message: str, **facts: object) -> None:
        super().__init__(message)
        self.facts = facts

    def as_result(self) -> str:
        told = {"code": self.code, "message": str(self), **self.facts}
        return json.dumps(told, ensure_ascii=False)


class Failed(Exception):
    """The tool returned a failure in place of raising one."""


class StoreError(Exception):
    """The store cannot be used, or does not hold what an operator named."""


class Found(NamedTuple):
    """A lookup's answer that the effect has happened."""

    result: Any


NOT_FOUND = object()
"""A lookup's answer that it has not. Any answer but these two proves nothing."""


class Record(NamedTuple):
    """One effect. A `sent` one with no living holder has an unknown outcome."""

    id: str
    thing: str
    """The owner, the tool and `on`. Of one thing, only one record at a time is `sent`."""
    tool: str
    owner: str
    """A digest, as is the request."""
    request: str
    arguments: str
    """Those that the model surely supplied."""
    digest: str
    """Of all the arguments that it may have supplied."""
    state: Literal["sent", "done", "not_done", "paused"] = "sent"
    attempt: int = 1
    """Part of the key, because a service replays a refusal to the key that met it."""
    sent_at: float = 0
    doubted_at: float | None = None
    """When the outcome was first seen to be unknown."""
    result: str | None = None
    has_key: int = 0
    """Whether the tool asked for its key. If it did not, a second request would be a new one."""
    holder: str | None = None
    """The call that works on it: the name of its process's lock file, a space and a nonce."""
    lease_until: float = 0
    version: int = 0

    @property
    def key(self) -> str:
        return f"{self.id}-{self.attempt}"


class Once:
    def __init__(
        self,
        store: str | Path | Callable[[], Any] = "",
        wait_s: float = 10,
        locks: Path | None = None,
    ) -> None:
        """`store` is a SQLite file, a postgresql:// URL, or a function that gives a DB-API
        connection to Postgres, such as a pool's `connection`. By default ONCE_STORE names it.

        `wait_s` is how long a call waits for a twin, or for a request that may be on its way.
        `locks` is a folder for the lock files that go with Postgres, by default the temporary one.
        """
        self.wait_s, self._named = wait_s, store
        self._open = functools.lru_cache(maxsize=1)(functools.partial(_open, locks=locks))
        self._origins: dict[str, object] = {}
        if store:
            self._store()

    def _store(self) -> "_Store":
        # The variable is read at each use, so that a test can set it after the agent's import.
        return self._open(self._named or os.environ.get("ONCE_STORE", ""))

    @contextmanager
    def request(self, *, owner: str | int | UUID, id: str | int | UUID) -> Iterator[None]:
        """Say whose message is being answered, and its id, which a second delivery must share."""
        if not all(isinstance(part, str | int | UUID) and str(part) for part in (owner, id)):
            raise ValueError("a request needs an owner and an id; give each as text or a number")
        self._store()  # With no store, the first message fails, and not the first payment.
        token = _request.set((_digest(str(owner)), _digest(str(id))))
        called = _called.set({})
        try:
            yield
        finally:
            _called.reset(called)
            _request.reset(token)

    @staticmethod
    def key() -> str:
        """The idempotency key of the effect in progress, for use in its tool and its lookup."""
        if (key := _key.get(None)) is None:
            raise RuntimeError("Once.key() was called outside a guarded tool; call it inside one")
        return key()

    def tool(self, on: Sequence[str] | Callable[..., object] = (), **options: Any) -> "Guard":
        """A decorator, which a framework's hook can also `run`. `Guard` explains the options."""
        return Guard(self, [on] if isinstance(on, str) else on or (), **options)

    def unknown(self) -> list[Record]:
        """The effects that may or may not have happened, oldest first."""
        store = self._store()
        return [record for record in store.select("state = 'sent'") if not store.is_held(record)]

    def settle(self, id: str, *, happened: bool, result: object = None) -> None:
        """Record what a person found. A repeat then gets `result`, or may send again."""
        kept = _kept(result or "A person has checked that this was done.") if happened else None
        self._correct(id, "sent", "unknown outcome", kept)

    def reopen(self, id: str) -> None:
        """Let an effect that is recorded as done be sent again, under a new key."""
        self._correct(id, "done", "finished effect", None)

    def prune(self, days: float) -> int:
        """Forget what was sent before then, except unknown outcomes. Return how many that is."""
        if not days >= 0:
            raise StoreError("records are pruned by their age; give a number of days, from 0 up")
        return self._store().prune(time.time() - days * 86400)

    def _correct(self, id: str, state: str, noun: str, result: str | None) -> None:
        store = self._store()
        if not (found := store.select("id = ? AND state = ?", id, state)):
            raise StoreError(f"no {noun} has the id {id}; list them again")
        new = found[0]._replace(state="done" if result else "not_done", result=result, holder=None)
        if store.is_held(found[0]) or not store.update(new, version=found[0].version):
            raise StoreError(f"{id} is in progress; wait for it to end")


@dataclasses.dataclass(frozen=True)
class Guard:
    """What makes two calls of a tool one effect, and what the service behind it offers."""

    once: Once
    on: Sequence[str] | Callable[..., object] = ()
    """The arguments that say what is acted on, whatever their case and spacing. A function of the
    arguments is taken exactly. With neither, the tool acts once for each request."""
    name: str = ""
    """By default the function's qualified name. Under a new name, earlier effects are forgotten."""
    everyone: bool = False
    """`on` is unique across all owners, so no request need be open."""
    keyed: bool = False
    """The tool sends `Once.key()`, and the service acts once for each key."""
    idempotent: bool = False
    """The arguments are the key, as with a PUT."""
    lookup: Callable[..., Any] | None = None
    """Takes the tool's arguments. Returns `Found(result)` or `NOT_FOUND`."""
    not_done: Sequence[type[Exception] | str] = ()
    """Errors that mean what `NotDone` means: classes, or regular expressions for how their text
    starts. Any other error leaves the outcome unknown."""
    in_flight_s: float = 120
    """How long a request may still commit after its sender gave up. Until then, a lookup that
    finds nothing proves nothing."""
    key_life_s: float = 3600
    """How long the service is sure to remember a key."""
    raises: bool = False
    """Raise a `Stopped`, in place of returning its text for the model."""

    def __post_init__(self) -> None:
        if self.everyone and not self.on:
            raise TypeError("with everyone=True alone a tool would act once for ever; give `on`")
        if isinstance(self.not_done, str | type):
            raise TypeError("`not_done` is a list; put brackets round it")
        if inspect.iscoroutinefunction(self.on):
            raise TypeError("`on` is async; make it a plain function")

    def __call__(self, function: F) -> F:
        """Guard a function, sync or async. This goes under the framework's own decorator."""
        if not (inspect.isroutine(function) or (self.name and callable(function))):
            raise TypeError("the guard takes a function; put it under the framework's decorator")
        # A factory of tools gives each its own `__name__`, and leaves `__qualname__` alike.
        name = self.name or "".join((*function.__qualname__.rpartition(".")[:2], function.__name__))
        if not self.name and inspect.ismethod(function):  # Two classes may inherit one method.
            kind = bound if isinstance(bound := function.__self__, type) else type(bound)
            name = f"{kind.__qualname__}.{function.__name__}"
        is_nameless = not self.name and name.endswith("<lambda>")
        origin = inspect.unwrap(function).__code__ if is_nameless else function.__module__
        if not self.name and self.once._origins.setdefault(name, origin) != origin:
            raise TypeError(f"two tools are named {name}; give one of them `name=`")
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(f"{name} is a generator; guard the function in it that acts")
        is_async = inspect.iscoroutinefunction(function)
        if inspect.iscoroutinefunction(self.lookup) and not is_async:
            raise TypeError(f"{name} is not async and its lookup is; make both the same")
        guard, parameters = dataclasses.replace(self, name=name), _Parameters(function)
        for missing in () if callable(self.on) or parameters.rest else self.on:
            if missing not in parameters.signature.parameters:
                raise TypeError(f"{name} has no argument {missing}; correct `on`")
        made_from = None if self.name else _enclosed(function)

        def plan(args: tuple[Any, ...], kwargs: Arguments) -> _Call:
            # A factory may make one tool anew for each request, but two in one are two tools.
            if _called.get({}).setdefault(name, made_from) != made_from:
                raise TypeError(f"nothing was sent: two tools are named {name}; give each `name=`")
            given = parameters.bind(args, kwargs)
            send = functools.partial(parameters.apply, function)
            return _Call(guard, given, send, parameters)

        def guarded(*args: Any, **kwargs: Any) -> Any:
            return plan(args, kwargs).run()

        async def guarded_async(*args: Any, **kwargs: Any) -> Any:
            return await plan(args, kwargs).run_async()

        return cast("F", functools.wraps(function)(guarded_async if is_async else guarded))

    def run(
        self,
        arguments: Mapping[str, Any] | str,
        send: Callable[[Arguments], Any],
        reply: Callable[[str], Any] | None = None,
        context: object = None,
    ) -> Any:
        """Guard a call at a framework's hook. `arguments` are the model's alone, or their JSON.

        `send` makes the call with the arguments that it is given, which may be an earlier call's.
        `reply` turns a text of the guard's into what the framework wants as a result.
        `context` is ADK's tool context, which shows a request for confirmation.
        """
        return self._hooked(arguments, send, reply, context).run()

    async def run_async(
        self,
        arguments: Mapping[str, Any] | str,
        send: Callable[[Arguments], Any],
        reply: Callable[[str], Any] | None = None,
        context: object = None,
    ) -> Any:
        """As `run`. The store is used from other threads, so the event loop stays free."""
        return await self._hooked(arguments, send, reply, context).run_async()

    def _hooked(self, arguments: Any, send: Any, reply: Any, context: object) -> "_Call":
        if not self.name:
            raise TypeError("a guard that a hook runs needs the tool's name; give `name=`")
        try:
            given = dict(json.loads(arguments or "{}") if isinstance(arguments, str) else arguments)
        except (ValueError, TypeError):
            return _Call(self, None, send, reply=reply)
        return _Call(self, given, send, reply=reply, context=context)


class _Parameters:
    """Tells a function's arguments apart: a framework injects some, and those may hold secrets."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.signature = inspect.signature(function)
        each = list(self.signature.parameters.values())
        self.rest = next((p.name for p in each if p.kind is p.VAR_KEYWORD), None)
        self.is_simple = all(p.kind is p.POSITIONAL_OR_KEYWORD for p in each)
        self.injected, self.clear = set[str](), set[str]()
        scope = getattr(inspect.unwrap(function), "__globals__", {})
        for parameter in each:
            hint = parameter.annotation
            with suppress(Exception):  # What cannot be resolved stays text, and is not clear.
                hint = eval(hint, scope) if isinstance(hint, str) else hint
            parts = [*self.parts(hint), parameter.default]
            if any(map(_is_frameworks, parts)):
                self.injected.add(parameter.name)
            elif not isinstance(hint, str) and all(map(self.is_plain, parts)):
                self.clear.add(parameter.name)

    def parts(self, hint: Any) -> Iterator[object]:
        yield hint
        for inner in getattr(hint, "__args__", ()):
            yield from self.parts(inner)
        for mark in getattr(hint, "__metadata__", ()):
            yield mark
            if isinstance(mark, type):  # A class as a marker is not plain, as it is as a type.
                yield object()

    @staticmethod
    def is_plain(part: object) -> bool:
        module = type(part).__module__.partition(".")[0]
        describes = module in ("typing", "types", "pydantic", "annotated_types")
        return describes or isinstance(part, type) or _is_scalar(part)

    def bind(self, args: tuple[Any, ...], kwargs: Arguments) -> Arguments:
        (bound := self.signature.bind(*args, **kwargs)).apply_defaults()
        given = dict(bound.arguments)
        return given | given.pop(self.rest) if self.rest else given

    def sort(self, given: Arguments) -> tuple[Arguments, Arguments]:
        """Return what the model may have supplied, and what it surely did."""
        maybe = {n: v for n, v in given.items() if n not in self.injected and not _is_frameworks(v)}
        known = self.signature.parameters
        clear = {n: v for n, v in maybe.items() if n in self.clear and v is not known[n].default}
        return maybe, {name: value for name, value in clear.items() if _is_scalar(value)}

    def apply(self, function: Callable[..., Any], given: Arguments) -> Any:
        if self.is_simple:
            return function(*given.values())
        known = self.signature.parameters
        rest = {self.rest: {n: v for n, v in given.items() if n not in known}} if self.rest else {}
        bound = inspect.BoundArguments(self.signature, cast("Any", given | rest))
        return function(*bound.args, **bound.kwargs)


class _Call:
    """One call's way through the guard. It is written once, as coroutines, for sync and async."""

    def __init__(
        self,
        guard: Guard,
        given: Arguments | None,
        send: Callable[[Arguments], Any],
        parameters: _Parameters | None = None,
        reply: Callable[[str], Any] | None = None,
        context: object = None,
    ) -> None:
        self.is_readable, given = given is not None, given or {}
        maybe_models, surely_models = parameters.sort(given) if parameters else (given, given)
        self.guard, self.given, self.parameters = guard, given, parameters
        self.send, self.reply, self.context = send, reply, context
        self.store, self.is_async = guard.once._store(), False
        owner, request = _request.get(("", ""))
        if not (owner or guard.everyone):
            raise RuntimeError(
                f"{guard.name} was called outside a request, and nothing was sent; "
                "put `with once.request(owner=..., id=...):` round each message"
            )
        on = guard.on
        if callable(on):
            self.subject = self._apply(on, given) if self.is_readable else None
            if self.is_readable and _is_blank(self.subject):
                raise TypeError(f"`on` of {guard.name} gave no value, and nothing was sent")
        else:
            self.subject = _folded([given.get(name) for name in on])
        exact = _canonical(self.subject, is_strict=True)
        thing = _digest(f"{'' if guard.everyone else owner} {guard.name!r} {exact}")
        id = thing if on else _digest(f"{thing} {request}")
        kept = _canonical(surely_models)
        self.wanted = Record(id, thing, guard.name, owner, request, kept, _digest_of(maybe_models))
        self.held: Record | None = None
        """The record that this call holds, as it is to be left if the call ends now."""
        self.is_over, self.turn = False, threading.Lock()

    def run(self) -> Any:
        try:  # Nothing in it suspends, so one step runs it to the end, with no event loop.
            self._run().send(None)
        except StopIteration as end:
            return end.value

    async def run_async(self) -> Any:
        self.is_async = True
        return await self._run()

    async def _run(self) -> Any:
        try:
            return await self._answer()
        except Stopped as stop:
            if self.guard.raises:
                raise
            return self.reply(stop.as_result()) if self.reply else stop.as_result()
        finally:
            if self.is_async:  # Cancelled or not, the record is let go.
                await asyncio.shield(self._in_thread(self._end))
            else:
                self._end()

    async def _answer(self) -> Any:
        on = self.guard.on
        if not self.is_readable:
            raise NotDone("Nothing was sent. The arguments must be a JSON object.")
        if on and not callable(on) and all(self.given.get(name) is None for name in on):
            raise NotDone(f"Nothing was sent. The call must give {' or '.join(on)}.")
        deadline, pause = time.monotonic() + self.guard.once.wait_s, _POLL_S
        # Most calls are new, and claiming at once saves them a read.
        found = await self._stored(self._find) if self.store.may_have_old else None
        while True:
            if found and found.state == "done":
                return self._tell(found)
            if found and found.state == "sent":
                if await self._stored(self._take_over, found, await self._may_hurry(found)):
                    if ended := await self._recover():
                        return ended.result
                    await self._stored(self._let_go)
                elif time.monotonic() >= deadline:
                    raise Unknown("An earlier call is still in progress, so nothing was sent now.")
                else:
                    await self._sleep(pause := min(2 * pause, 0.5))
            elif await self._stored(self._claim, found):
                if found and found.state == "paused" and self.guard.lookup:
                    answer = await self._look_up(found, self.given)
                    if isinstance(answer, Found):
                        return self._tell(self._leave(state="done", result=_kept(answer.result)))
                return await self._send_first()
            found = await self._stored(self._find)

    async def _may_hurry(self, sent: Record) -> bool:
        """Whether a silent holder's lease need not run out: alive or not, nothing could double."""
        if not sent.holder or time.time() < sent.lease_until - _LEASE_S + _SILENCE_S:
            return False
        if self._key_holds(sent):
            return True
        can_ask = self.guard.lookup and (self.guard.on or sent.digest == self.wanted.digest)
        return bool(can_ask) and isinstance(await self._look_up(sent, self.given), Found)

    async def _send_first(self) -> Any:
        try:
            return await self._send(self.given, is_resend=False)
        except Exception as error:
            if (isinstance(error, Stopped) and self._record.state != "sent") or _is(
                error, _SIGNALS
            ):
                raise
            said = f": {error}" if isinstance(error, Failed) else f" with {type(error).__name__}"
            if not self._key_holds(self._record) and await self._ask(self.given, error):
                return self._tell(self._record)
            raise TryAgain(f"Failed{said}. It is safe to retry.") from error

    async def _recover(self) -> Found | None:
        """Find out what became of the held record. Return the answer, or None if nothing did."""
        earlier, first, failure = self._record, self._first_arguments(), None
        is_own = self._is_repeat_of(earlier)
        if first is not None and self._key_holds(self._record):
            if not await self._stored(self._save, self._leave(doubted_at=None)):
                return None
            try:
                result = await self._send(first, is_resend=True)
            except Exception as error:
                is_declined = self._record.state == "not_done"
                if _is(error, _SIGNALS) or (is_declined and is_own):
                    raise
                if is_declined:
                    return None
                failure = error
                if self.guard.lookup:  # The service may replay this error for ever.
                    self._leave(has_key=0)
            else:
                if is_own or self._record.state == "sent":
                    return Found(result)
        if self._record.state == "sent":
            # Without `on`, a lookup of other arguments would be about something else.
            asked = self.given if first is None and self.guard.on else first
            if not await self._ask(asked, failure):
                return None
        if not self.guard.on and earlier.id != self.wanted.id:
            # This request may be the user's retry, so the earlier effect stands for it too.
            copy = self._record._replace(id=self.wanted.id, holder=None)
            await self._stored(self.store.stand_in, copy)
        return Found(self._tell(self._record))

    async def _send(self, arguments: Arguments, *, is_resend: bool) -> Any:
        """Call the tool, and note what that shows of the outcome."""
        self._leave(state="sent")
        try:
            result = await self._under_key(self._take_key, self.send, arguments)
            is_paused = any(map(_awaits_confirmation, (self.context, *arguments.values())))
            if not is_paused:
                _raise_if_failed(result)
        except Exception as error:
            is_signal, refusal = _is(error, _SIGNALS), self._refusal(error)
            # On a resend, any other refusal may speak of this try and not of the earlier one.
            if refusal and (not is_resend or isinstance(refusal, Declined)):
                self._leave(state="not_done")
                if not is_signal and not isinstance(error, NotDone):
                    raise NotDone(str(refusal)) from error
            elif _is(error, _PAUSES):
                self._pause(is_resend)
            elif not is_signal:
                said = "%s failed, and may have taken effect (%s)"
                _log.warning(said, self.guard.name, self._record.id, exc_info=True)
            raise
        if is_paused:
            self._pause(is_resend)
        else:
            self._leave(state="done", result=_kept(result))
        return result

    def _refusal(self, error: BaseException) -> BaseException | None:
        """The error that says that nothing was done, which a framework may have wrapped."""
        for sign in (NotDone, *self.guard.not_done):
            if re.match(sign, str(error)) if isinstance(sign, str) else isinstance(error, sign):
                return error
        is_wrapper = _is(error, _SIGNALS) or _is_frameworks(error)
        return self._refusal(error.__cause__) if is_wrapper and error.__cause__ else None

    def _pause(self, is_resend: bool) -> None:
        if not is_resend and not self._record.has_key:
            self._leave(state="paused")

    async def _ask(self, arguments: Arguments | None, cause: Exception | None) -> bool:
        """Turn an unknown outcome into `done` or `not_done` and say if it was done, or raise."""
        guard, pause = self.guard, _POLL_S
        doubted_at = self._record.doubted_at or time.time()
        self._leave(doubted_at=doubted_at)
        while guard.lookup and arguments is not None:
            asked_after = time.time() - doubted_at
            answer = await self._look_up(self._record, arguments)
            if isinstance(answer, Found):
                self._leave(state="done", result=_kept(answer.result))
                return True
            if answer is NOT_FOUND and asked_after >= guard.in_flight_s:
                self._leave(state="not_done")
                return False
            if asked_after >= guard.once.wait_s:
                break
            until_sure = guard.in_flight_s - asked_after
            pause = min(4 * pause, guard.once.wait_s - asked_after)
            await self._sleep(min(pause, until_sure) if until_sure > 0 else pause)
        said = f"The tool said: {cause}. " if isinstance(cause, Failed | NotDone) else ""
        can_repeat = (
            self._key_holds(self._record) and not cause and self._record.owner == self.wanted.owner
        )
        raise Unknown(
            f"{said}It is not known whether this, or an earlier call like it, took effect, so "
            "nothing new was sent. Do not say that it did, or that it did not. "
            + ("Repeat the earlier call exactly, or else a" if can_repeat else "A")
            + f" person must check (reference {self._record.id})."
        ) from cause

    async def _look_up(self, record: Record, arguments: Arguments) -> object:
        ask = functools.partial(self._apply, self.guard.lookup)
        try:
            answer = await self._under_key(lambda: record.key, ask, arguments)
        except Exception:
            _log.warning("the lookup for %s failed", self.guard.name, exc_info=True)
            return None
        if answer is not NOT_FOUND and not isinstance(answer, Found):
            _log.warning("the lookup for %s must return Found(...) or NOT_FOUND", self.guard.name)
        return answer

    def _tell(self, done: Record) -> Any:
        """Only an exact repeat gets the bare result, and only its owner learns of an effect."""
        wanted, result = self.wanted, json.loads(done.result or "null")
        if self._is_repeat_of(done):
            text = result if isinstance(result, str) else done.result or "null"
            return self.reply(text) if self.reply else result
        facts: Arguments = {"at": _date(done.sent_at)}
        if done.owner == wanted.owner and done.request != _OLD:
            facts |= {"arguments": json.loads(done.arguments), "result": result}
        scope = "this" if self.guard.on else "each message of the user's"
        raise AlreadyDone(
            f"Nothing was sent now. An earlier call did what is shown here, and {done.tool} acts "
            f"once for {scope}. If this call meant something else, say that it was not done.",
            **facts,
        )

    def _is_repeat_of(self, record: Record) -> bool:
        wanted = self.wanted
        request = "" if record.request == _OLD else record.request
        return (record.owner, request, record.digest) == (
            wanted.owner,
            wanted.request,
            wanted.digest,
        )

    def _first_arguments(self) -> Arguments | None:
        """The held record's arguments, with what is injected now. None if they cannot be had."""
        record = self._record
        is_old = record.request == _OLD
        if record.owner != self.wanted.owner and not is_old:
            return None
        if record.digest == self.wanted.digest:
            return self.given
        if is_old:
            return None
        kept, now = json.loads(record.arguments), json.loads(self.wanted.arguments)
        changed = {n: kept.get(n) for n in {*kept, *now} if kept.get(n) != now.get(n)}
        if not all(_is_json(self.given.get(name)) for name in changed):
            return None  # JSON in place of a date or a model would be another call.
        first = self.given | changed
        known = self.parameters.signature.parameters if self.parameters else {}
        for name in changed.keys() - kept.keys():  # The first call left these out.
            if name in known:
                first[name] = known[name].default
            else:
                del first[name]
        compared = self.parameters.sort(first)[0] if self.parameters else first
        return first if _digest_of(compared) == record.digest else None

    def _apply(self, function: Any, given: Arguments) -> Any:
        return self.parameters.apply(function, given) if self.parameters else function(**given)

    def _key_holds(self, record: Record) -> bool:
        guard = self.guard
        has_key = guard.idempotent or bool(guard.keyed and record.has_key)
        return has_key and time.time() - record.sent_at < guard.key_life_s

    def _take_key(self) -> str:
        if self.guard.keyed and not self._record.has_key:
            self._leave(has_key=1)
            if self.is_async:  # If a kill comes before this write, the guard only trusts less.
                self.store.threads.submit(self._note)
            else:
                self._note()
        return self._record.key

    async def _under_key(self, key: Callable[[], str], function: Any, arguments: Arguments) -> Any:
        token = _key.set(key)
        try:
            result = function(dict(arguments))
            return await result if self.is_async and inspect.isawaitable(result) else result
        finally:
            _key.reset(token)

    async def _sleep(self, seconds: float) -> None:
        if self.is_async:
            await asyncio.sleep(seconds)
        else:
            time.sleep(seconds)

    async def _stored(self, step: Callable[..., Any], *values: object) -> Any:
        return await self._in_thread(step, *values) if self.is_async else step(*values)

    def _in_thread(self, step: Callable[..., Any], *values: object) -> "asyncio.Future[Any]":
        return asyncio.get_running_loop().run_in_executor(self.store.threads, step, *values)

    @property
    def _record(self) -> Record:
        return cast("Record", self.held)

    def _leave(self, **changes: Any) -> Record:
        self.held = self._record._replace(**changes)
        return self.held

    # The steps below use the store. They take turns, because one may outlast a cancelled call.

    def _find(self) -> Record | None:
        """The record that decides this call: a finished one, or else one that may be under way."""
        wanted, on = self.wanted, self.guard.on
        found = self.store.select("id = ? OR (thing = ? AND state = 'sent')", *wanted[:2])
        if self.store.may_have_old:
            name = _old_name(wanted.tool.rpartition(".")[2], self.subject if on else wanted.digest)
            old = "id IN (SELECT id FROM once_old_names WHERE name = ?) AND state <> 'not_done'"
            found += self.store.select(old, name)
        return min(found, key=lambda r: (r.state != "done", r.state != "sent"), default=None)

    def _claim(self, unsent: Record | None) -> bool:
        attempt = unsent.attempt + (unsent.state == "not_done") if unsent else 1
        with self.turn:
            if self.is_over:
                return False
            mine = self.store.hold(self.wanted, attempt=attempt, sent_at=time.time())
            self.held = mine._replace(state="paused")  # Nothing has been sent yet.
            is_won = self.store.update(mine, unsent.version) if unsent else self.store.insert(mine)
            return is_won or self._lost()

    def _take_over(self, sent: Record, may_hurry: bool) -> bool:
        with self.turn:
            if self.is_over or self.store.is_held(sent, is_lapsed=may_hurry):
                return False
            self.held = self.store.hold(sent)
            return self.store.update(self.held, sent.version) or self._lost()

    def _lost(self) -> bool:
        self.store.held.pop(self._record.holder, None)
        self.held = None
        return False

    def _save(self, record: Record) -> bool:
        with self.turn:
            return not self.is_over and self.store.save(record, record.holder, is_durable=True)

    def _note(self) -> None:
        with self.turn:
            if self.held:
                self.store.save(self.held, self.held.holder)

    def _let_go(self) -> None:
        with self.turn:
            if self.held:
                self.store.let_go(self.held)
            self.held = None

    def _end(self) -> None:
        self.is_over = True
        self._let_go()


_COLUMNS = ", ".join(Record._fields)
_INSERT = f"INSERT INTO once_calls VALUES ({', '.join('?' * len(Record._fields))})"
_UPDATE = (
    f"UPDATE once_calls SET {' = ?, '.join(Record._fields[3:-1])} = ?, version = version + 1"
    " WHERE id = ? AND "
)
_TABLES = (
    "CREATE TABLE once_calls (id TEXT PRIMARY KEY, thing TEXT NOT NULL, tool TEXT NOT NULL,"
    " owner TEXT NOT NULL, request TEXT NOT NULL, arguments TEXT NOT NULL, digest TEXT NOT NULL,"
    " state TEXT NOT NULL, attempt INTEGER NOT NULL, sent_at DOUBLE PRECISION NOT NULL,"
    " doubted_at DOUBLE PRECISION, result TEXT, has_key INTEGER NOT NULL, holder TEXT,"
    " lease_until DOUBLE PRECISION NOT NULL, version INTEGER NOT NULL)",
    "CREATE UNIQUE INDEX once_sent ON once_calls (thing) WHERE state = 'sent'",
    "CREATE TABLE once_old_names (name TEXT, id TEXT, PRIMARY KEY (name, id))",
)
_stores: "weakref.WeakSet[_Store]" = weakref.WeakSet()


class _Store:
    """The records. Each step is one transaction, and nothing of the database is held between two.

    On its own machine, a process's lock file tells a dead holder from a slow one, at once and for
    ever. From another machine, the lease that a thread of the holder renews must do.
    """

    mark, begin, locks = "?", "", Path()

    def __init__(self) -> None:
        self.is_prepared, self.may_have_old = False, True
        self.lock_file: sqlite3.Connection | None = None
        self.start()
        _stores.add(self)

    def start(self) -> None:
        """Begin anew, as the child of a fork must."""
        if self.lock_file:
            self.lock_file.close()
        self.lock_file, self.lock_name, self.is_renewing = None, "", False
        self.held: dict[str | None, Record] = {}
        self.unsaved: list[Record] = []
        self.turn, self.preparing = threading.Lock(), threading.Lock()
        self.threads = ThreadPoolExecutor(_CONNECTIONS, "once")

    def connection(self, is_durable: bool) -> AbstractContextManager[Any]:
        """Lend a connection, and commit when it comes back without an error."""
        raise NotImplementedError

    def execute(self, text: str, *values: object, is_durable: bool = True) -> Any:
        """Return the rows, or else how many were changed."""
        if not self.is_prepared:
            self.prepare()
        with self.connection(is_durable) as connection:
            return self.run(connection, text, *values)

    def run(self, connection: Any, text: str, *values: object) -> Any:
        (cursor := connection.cursor()).execute(text.replace("?", self.mark), values)
        if not cursor.description:
            return cursor.rowcount
        return [tuple(row.values() if isinstance(row, dict) else row) for row in cursor.fetchall()]

    def prepare(self) -> None:
        with self.preparing:
            if self.is_prepared:
                return
            with self.connection(True) as connection:
                run = functools.partial(self.run, connection)
                run(self.begin)
                run("CREATE TABLE IF NOT EXISTS once_format (version INTEGER NOT NULL)")
                [(version,)] = run("SELECT coalesce(max(version), 0) FROM once_format")
                if version > FORMAT:
                    raise StoreError(f"the store has format {version}; use the guard that wrote it")
                if version < FORMAT:
                    for statement in (*_TABLES, "DELETE FROM once_format"):
                        run(statement)
                    run("INSERT INTO once_format VALUES (?)", FORMAT)
                if version == 1:
                    _migrate(run)
                has_old = bool(run("SELECT 1 FROM once_old_names LIMIT 1"))
            self.is_prepared, self.may_have_old = True, has_old

    def select(self, condition: str, *values: object) -> list[Record]:
        query = f"SELECT {_COLUMNS} FROM once_calls WHERE {condition} ORDER BY sent_at"
        return [Record(*row) for row in self.execute(query, *values)]

    def insert(self, record: Record) -> bool:
        return bool(self.execute(_INSERT + " ON CONFLICT DO NOTHING", *record))

    def update(self, record: Record, version: int) -> bool:
        """Replace a record, unless another call has changed it or is sending the same thing."""
        try:
            return bool(self.execute(_UPDATE + "version = ?", *record[3:-1], record.id, version))
        except Exception as error:
            if _is(error, {"IntegrityError"}):
                return False
            raise

    def stand_in(self, done: Record) -> None:
        if not self.insert(done):
            self.execute(_UPDATE + "state IN ('not_done', 'paused')", *done[3:-1], done.id)

    def save(self, record: Record, holder: str | None, is_durable: bool = False) -> bool:
        """Write what its holder has learned. If a power cut undoes that, the outcome is unknown."""
        values = (*record[3:-1], record.id, holder)
        return bool(self.execute(_UPDATE + "holder = ?", *values, is_durable=is_durable))

    def prune(self, before: float) -> int:
        count = self.execute("DELETE FROM once_calls WHERE state <> 'sent' AND sent_at < ?", before)
        self.execute("DELETE FROM once_old_names WHERE id NOT IN (SELECT id FROM once_calls)")
        for file in self.locks.glob("once-*.lock"):
            with suppress(OSError):
                if file.stat().st_mtime < time.time() - 3600 and self.is_locked(file.name) is False:
                    file.unlink()
        return int(count)

    def hold(self, record: Record, **changes: Any) -> Record:
        """Return the record with a new holder, whose lease is renewed until it lets go."""
        if not self.is_prepared:
            self.prepare()
        with self.turn:
            if not self.lock_file:
                # An empty database is a file lock that works between threads too, on every system.
                self.locks.mkdir(0o700, parents=True, exist_ok=True)
                descriptor, path = tempfile.mkstemp(".lock", "once-", self.locks)
                os.close(descriptor)
                lock = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
                lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
                self.lock_file, self.lock_name = lock, Path(path).name
                weakref.finalize(self, _unlock, lock, path, os.getpid())
            holder = f"{self.lock_name} {os.urandom(8).hex()}"
            record = record._replace(holder=holder, lease_until=time.time() + _LEASE_S, **changes)
            self.held[holder] = record
            if not self.is_renewing:
                threading.Thread(target=self.renew, name="once-leases", daemon=True).start()
                self.is_renewing = True
        return record

    def let_go(self, record: Record) -> None:
        try:
            self.save(record._replace(holder=None), record.holder)
        except Exception:  # The caller still gets its answer.
            _log.exception("the outcome of %s could not be recorded yet", record.id)
            self.unsaved.append(record)
        else:
            self.held.pop(record.holder, None)

    def renew(self) -> None:
        while not threading.Event().wait(_RENEW_S):
            for _ in range(len(self.unsaved)):
                self.let_go(self.unsaved.pop(0))
            with self.turn:
                self.is_renewing = bool(self.held)
                if not self.is_renewing:
                    return
            try:
                query = (
                    "UPDATE once_calls SET lease_until = ? WHERE state = 'sent' AND holder LIKE ?"
                )
                self.execute(query, time.time() + _LEASE_S, f"{self.lock_name} %", is_durable=False)
            except Exception:
                _log.warning("the leases could not be renewed", exc_info=True)

    def is_held(self, record: Record, is_lapsed: bool = False) -> bool:
        if not record.holder:
            return False
        is_locked = self.is_locked(record.holder.split()[0])
        return (
            not is_lapsed and time.time() < record.lease_until if is_locked is None else is_locked
        )

    def is_locked(self, name: str) -> bool | None:
        """None if this machine has no such file to go by."""
        try:
            address = (self.locks / name).as_uri() + "?mode=ro"
            with closing(sqlite3.connect(address, timeout=0, uri=True)) as lock:
                lock.execute("SELECT 1 FROM sqlite_master")
        except sqlite3.Error as error:
            return True if "locked" in str(error) else None
        return False


class _SQLite(_Store):
    begin = "BEGIN IMMEDIATE"

    def __init__(self, file: Path) -> None:
        self.file, self.locks = file, file.with_name(f"{file.name}-locks")
        self.open: list[sqlite3.Connection] = []
        self.using, self.is_durable = threading.Lock(), True
        weakref.finalize(self, _close, self.open)
        super().__init__()

    @contextmanager
    def connection(self, is_durable: bool) -> Iterator[Any]:
        with self.using:
            connection = self.open[0] if self.open else self.connect()
            if is_durable != self.is_durable:
                connection.execute(f"PRAGMA synchronous = {'FULL' if is_durable else 'NORMAL'}")
                self.is_durable = is_durable
            with connection:
                yield connection

    def connect(self) -> sqlite3.Connection:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):  # Closing a file that is in use would drop SQLite's locks.
            self.file.touch(0o600, exist_ok=False)
        connection = sqlite3.connect(self.file, 30, isolation_level=None, check_same_thread=False)
        deadline = time.monotonic() + 30
        while True:
            try:
                if connection.execute("PRAGMA journal_mode").fetchone() != ("wal",):
                    with suppress(PermissionError):  # A store of format 1 was open to all.
                        self.file.chmod(0o600)
                    # Small pages leave less to flush.
                    connection.executescript("PRAGMA page_size = 1024; PRAGMA journal_mode = WAL")
                break
            except sqlite3.Error as error:  # SQLite does not wait for this one lock by itself.
                if "locked" not in str(error) or time.monotonic() > deadline:
                    connection.close()
                    raise StoreError(f"cannot use {self.file}: {error}") from None
                time.sleep(_POLL_S)
        connection.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")
        self.open.append(connection)
        self.is_durable = True
        return connection

    def prepare(self) -> None:
        super().prepare()
        if self.may_have_old:  # What format 1 should not have kept leaves the file now.
            self.execute("PRAGMA wal_checkpoint")


class _Postgres(_Store):
    # Two CREATE TABLE IF NOT EXISTS at once can fail, so replicas take turns.
    mark, begin = "%s", "SELECT pg_advisory_xact_lock(1869505381)"

    def __init__(self, connect: Callable[[], Any], locks: Path | None) -> None:
        self.connect, self.locks = connect, Path(locks or tempfile.gettempdir()).resolve()
        super().__init__()

    def start(self) -> None:
        super().start()
        self.using = threading.Semaphore(_CONNECTIONS)

    @contextmanager
    def connection(self, is_durable: bool) -> Iterator[Any]:
        is_renewal = threading.current_thread().name == "once-leases"  # It must not queue.
        with nullcontext() if is_renewal else self.using:
            lent = self.connect()
            with closing(lent) if hasattr(lent, "cursor") else lent as connection:
                if not self.is_prepared and getattr(connection, "autocommit", False) is True:
                    self.run(connection, "BEGIN")
                try:
                    yield connection
                except BaseException:
                    with suppress(Exception):
                        connection.rollback()
                    raise
                connection.commit()


def _open(store: str | Path | Callable[[], Any], locks: Path | None) -> _Store:
    if callable(store):
        return _Postgres(store, locks)
    if not (name := str(store).strip()):
        raise StoreError("no store is named; give Once() a file or a URL, or set ONCE_STORE")
    if url := re.match(r"postgres(?:ql)?(?:\+\w+)?://(.*)", name, re.I):
        return _Postgres(functools.partial(_connect, f"postgresql://{url[1]}"), locks)
    if re.search(r"^\W?[\w+]{2,}:/|^:memory:$|\b(host|dbname|password)=", name):
        raise StoreError("the store is neither a file nor a postgresql:// URL; name one of those")
    return _SQLite(Path(name).expanduser().resolve())


def _connect(url: str) -> Any:
    try:  # A pooler in transaction mode may not carry prepared statements.
        psycopg = importlib.import_module("psycopg")
        return psycopg.connect(url, autocommit=True, prepare_threshold=None)
    except ImportError:
        raise StoreError("Postgres needs a driver; pip install 'psycopg[binary]'") from None
    except Exception:  # The driver's message may quote the password.
        raise StoreError("cannot connect to Postgres; check the server and the URL") from None


def _migrate(run: Callable[..., Any]) -> None:
    """Format 1 knew no owner, so its records stop everyone, and no model is shown them.

    It kept injected arguments too, so only plain values are carried over. Dropping its table
    stops a guard of that format that is still running.
    """
    for id, tool, subject, arguments, *rest in run("SELECT * FROM once_effects"):
        given, on = json.loads(arguments), json.loads(subject)
        kept = _canonical({n: v for n, v in given.items() if not isinstance(v, dict | list)})
        run(_INSERT, *Record(id, id, tool, "", _OLD, kept, digest := _digest_of(given), *rest))
        for name in {_old_name(tool, sign) for sign in (on, _folded(on), digest)}:
            run("INSERT INTO once_old_names VALUES (?, ?)", name, id)
    run("DROP TABLE once_effects")


def _old_name(tool: str, sign: object) -> str:
    return _digest(f"{tool} {_canonical(sign)}")


def _close(connections: list[sqlite3.Connection]) -> None:
    while connections:
        connections.pop().close()


def _unlock(lock: sqlite3.Connection, path: str, pid: int) -> None:
    if pid == os.getpid():
        lock.close()
        with suppress(OSError):
            Path(path).unlink()


_forking: list[_SQLite] = []


def _before_fork() -> None:
    """A SQLite connection must not cross a fork."""
    for store in [store for store in _stores if isinstance(store, _SQLite)]:
        store.using.acquire()
        _forking.append(store)
        _close(store.open)


def _after_fork(is_child: bool) -> None:
    while _forking:
        _forking.pop().using.release()
    for store in _stores if is_child else ():
        store.start()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=lambda: _after_fork(False),
        after_in_child=lambda: _after_fork(True),
    )


def _is(error: BaseException, names: set[str]) -> bool:
    """By name, because this file imports no framework and no driver."""
    return any(kind.__name__ in names for kind in type(error).__mro__)


def _is_frameworks(value: object) -> bool:
    return bool(_FRAMEWORKS.match(str(getattr(value, "__module__", ""))))


def _is_scalar(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_scalar, value))
    return value is None or isinstance(value, str | int | float | Decimal | date | Enum | UUID)


def _is_blank(value: object) -> bool:
    """As a key, this would make all calls one."""
    if isinstance(value, list | tuple | dict):
        return all(map(_is_blank, value.values() if isinstance(value, dict) else value))
    return value is None or value == ""


def _enclosed(function: Callable[..., Any]) -> list[object]:
    """The plain values that a closure was made with."""
    values = []
    for cell in getattr(inspect.unwrap(function), "__closure__", None) or ():
        with suppress(ValueError):  # The variable is not set yet.
            values.append(cell.cell_contents)
    return [value for value in values if isinstance(value, str | int | Enum)]


def _is_json(value: Any) -> bool:
    if type(value) in (list, dict):
        return all(map(_is_json, value.values() if type(value) is dict else value))
    return value is None or type(value) in (str, int, float, bool)


def _raise_if_failed(result: Any) -> None:
    """It knows the shapes in which HTTP clients, MCP and the frameworks return an error."""
    if isinstance(result, str):
        return
    if inspect.isawaitable(result) or inspect.isgenerator(result) or inspect.isasyncgen(result):
        raise Failed(f"it gave a {type(result).__name__} in place of its result")

    def field(name: str) -> Any:
        return result.get(name) if isinstance(result, dict) else getattr(result, name, None)

    if isinstance(status := getattr(result, "status_code", None), int) and status >= 400:
        raise Failed(f"HTTP {status}")
    is_flagged = field("isError") is True or field("is_error") is True
    is_flagged |= field("ok") is False or field("success") is False
    if (error := field("error")) or is_flagged or field("status") == "error":
        seen = error or (field("content") if isinstance(result, dict) else None) or _seen(result)
        raise Failed(seen if isinstance(seen, str | Exception) else _kept(seen))


def _awaits_confirmation(context: Any) -> bool:
    """ADK's tools pause by marking their context, and are run again with the user's answer."""
    asked = getattr(getattr(context, "actions", None), "requested_tool_confirmations", None)
    if asked is None:
        return False
    answer = context.tool_confirmation
    return not answer.confirmed if answer else context.function_call_id in asked


def _seen(result: Any) -> object:
    """What the model sees of a result. A framework's object may hold more, such as state."""
    if isinstance(result, list):
        is_pieces = result and all(map(_is_frameworks, result))
        return "\n".join(str(_seen(piece)) for piece in result) if is_pieces else result
    if isinstance(result, dict) or not _is_frameworks(result):
        return result
    for name in ("content", "to_text", "text", "return_value", "result", "parts", "data"):
        if (inner := getattr(result, name, None)) is not None:
            return _seen(inner() if callable(inner) else inner)
    return "Done."


def _kept(result: object) -> str:
    try:
        return json.dumps(_seen(result), default=lambda value: _plain(value, str))
    except Exception:  # The effect has happened all the same.
        return '"Done."'


def _folded(value: object) -> object:
    """The same for K-207 and k-207, and for 207 and "207"."""
    if isinstance(value, str):
        return " ".join(unicodedata.normalize("NFKC", value).casefold().split())
    if isinstance(value, list | tuple):
        return [*map(_folded, value)]
    if isinstance(value, dict):
        return {str(name): _folded(item) for name, item in value.items()}
    plain = json.loads(text := _canonical(value, is_strict=True))
    return (
        _folded(plain) if isinstance(plain, str | list | dict) else plain if plain is None else text
    )


def _canonical(value: object, is_strict: bool = False) -> str:
    """The same text for 64 and 64.0, and for keys in any order."""
    return _ENCODER.encode(_simple(value, is_strict, 0))


_ENCODER = json.JSONEncoder(sort_keys=True)


def _simple(value: Any, is_strict: bool, depth: int) -> object:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    if depth < 32 and isinstance(value, Mapping):
        return {str(name): _simple(item, is_strict, depth + 1) for name, item in value.items()}
    if depth < 32 and isinstance(value, list | tuple):
        return [_simple(item, is_strict, depth + 1) for item in value]
    plain = _plain(value, lambda _: None) if depth < 32 else None
    if plain is None and is_strict:
        raise TypeError(f"a {type(value).__name__} cannot be a key; let `on` give text or numbers")
    return _simple(plain, is_strict, depth + 1)


def _plain(value: Any, otherwise: Callable[[object], object]) -> object:
    if hasattr(value, "model_dump") and not isinstance(value, type):
        with suppress(Exception):
            return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    is_text = isinstance(value, date | time_of_day | timedelta | Enum | UUID | os.PathLike | bytes)
    return str(value) if is_text else otherwise(value)


def _digest_of(arguments: Arguments) -> str:
    simple = {name: _simple(value, False, 1) for name, value in arguments.items()}
    return _digest(_ENCODER.encode({n: v for n, v in simple.items() if v is not None}))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]


def _date(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%SZ", time.gmtime(seconds))


def _existing(name: str) -> Once:
    once = Once(name)
    if isinstance(store := once._store(), _SQLite):
        try:
            with closing(sqlite3.connect(store.file.as_uri() + "?mode=rw", uri=True)) as db:
                db.execute("SELECT version FROM once_format")
        except sqlite3.Error:
            raise StoreError(f"{name} is no store; name the file that Once() was given") from None
    return once


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="List the unknown outcomes, or correct a record.")
    parser.add_argument("store", help="the SQLite file, or a postgresql:// URL")
    task = parser.add_mutually_exclusive_group()
    task.add_argument("--done", metavar="ID", help="it happened, so it is never sent again")
    task.add_argument("--not-done", metavar="ID", help="it did not, so it may be sent again")
    task.add_argument("--reopen", metavar="ID", help="it is recorded as done, and should not be")
    task.add_argument("--prune", metavar="DAYS", type=float, help="forget older, settled records")
    task.add_argument("--all", action="store_true", help="list every record, with its state")
    parser.add_argument("--result", metavar="TEXT", help="with --done: what a repeat is told")
    given = parser.parse_args(argv)
    if given.result and not given.done:
        parser.error("--result goes with --done")
    try:
        once = _existing(given.store)
        if id := given.done or given.not_done:
            once.settle(id, happened=bool(given.done), result=given.result)
        if given.reopen:
            once.reopen(given.reopen)
        if given.prune is not None:
            print(f"Records pruned: {once.prune(given.prune)}.")
        listed = once._store().select("1 = 1") if given.all else once.unknown()
    except (StoreError, sqlite3.Error, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    for record in listed:
        state = [record.state] if given.all else []
        print(record.id, _date(record.sent_at), *state, record.tool, record.arguments, sep="  ")
    if not listed:
        print("The store is empty." if given.all else "No outcome is unknown.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
