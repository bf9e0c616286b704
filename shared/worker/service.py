"""Loads the impl, then carries out the runner's requests, several at a time."""

import asyncio
import contextvars
import importlib
import inspect
import sys
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from dataclasses import asdict
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from .. import tools
from ..protocol import Agent, Around, Limits, Model, Options, Saved, Setup
from . import link
from .monitor import Monitor
from .pipe import Pipe

T = TypeVar("T")
_RETURNS: dict[str, tuple[type, ...]] = {
    "answer": (str,),
    "recover": (str, type(None)),
    "saved": (Saved,),
}
"""The methods that an agent must have, and what each may return."""


class ContextExecutor(ThreadPoolExecutor):
    """`run_in_executor` drops the context, by which a tool finds its thread."""

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        context = contextvars.copy_context()
        return super().submit(lambda: context.run(fn, *args, **kwargs))


class Service:
    def __init__(
        self,
        pipe: Pipe,
        monitor: Monitor,
        agent_class: type[Agent],
        before_reply: Callable[[], None] = lambda: None,
    ) -> None:
        self.before_reply = before_reply
        self.pipe, self.monitor, self.agent_class = pipe, monitor, agent_class
        self.sessions: dict[str, tuple[Agent, link.Connections, ExitStack]] = {}
        self.tasks: dict[int, asyncio.Task[None]] = {}
        self.done = asyncio.Event()

    async def serve(self) -> None:
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ContextExecutor())
        self.pipe.listen(lambda request: loop.call_soon_threadsafe(self.receive, request))
        await self.done.wait()

    def receive(self, request: dict[str, Any]) -> None:
        if request["op"] == "quit":
            self.done.set()
        elif request["op"] != "cancel":
            self.tasks[request["id"]] = asyncio.create_task(self.handle(**request))
        elif task := self.tasks.get(request["id"]):
            task.cancel()

    async def handle(self, id: int, op: str, session: str, **arguments: Any) -> None:
        try:
            if op == "open":
                result = await self.open(session, **arguments)
            elif op == "close":
                result = await self.close(session)
            else:
                result = await self.take_turn(op, session, **arguments)
            self.before_reply()
            self.pipe.send(id=id, result=result)
        except BaseException as error:  # A cancelled turn, or sys.exit(), is this turn's failure.
            traceback.print_exc()
            self.before_reply()
            self.pipe.send(id=id, error=describe(error))
        finally:
            del self.tasks[id]

    async def open(self, session: str, **given: Any) -> Any:
        self.monitor.ports.update(given["ports"])
        self.monitor.expect_writes(given["state_dir"])
        line = link.Connections(given["ports"][0], given["prefix"])
        (held := ExitStack()).callback(line.close)

        def acting_for(thread: str) -> AbstractContextManager[object]:
            return link.acting_for(self.caller(session, line, thread))

        def mcp_through(around: Around) -> str:
            from .mcp_relay import McpRelay

            relay = McpRelay(given["options"]["mcp_url"], around, acting_for)
            held.callback(relay.close)
            self.monitor.ports.add(relay.server_port)
            return relay.url

        setup = Setup(
            system_prompt=given["system_prompt"],
            tools=[
                getattr(tools, tool) if isinstance(tool, str) else link.build_tool(**tool)
                for tool in given["tools"]
            ],
            needs_approval=frozenset(given["needs_approval"]),
            approve=link.approve,
            show=link.show,
            model=Model(**given["model"]),
            limits=Limits(**given["limits"]),
            state_dir=Path(given["state_dir"]),
            options=Options(**given["options"]),
            acting_for=acting_for,
            effects={name: link.effect(**terms) for name, terms in given["effects"].items()},
            mcp_through=mcp_through,
        )
        agent = self.agent_class(setup)
        if hasattr(agent, "open"):
            await agent.open()
        self.sessions[session] = agent, line, held

    async def close(self, session: str) -> Any:
        agent, _, held = self.sessions.pop(session)
        with held:
            if hasattr(agent, "close"):
                await agent.close()

    def caller(self, session: str, line: link.Connections, thread: str) -> link.Caller:
        def show(text: str) -> None:
            self.pipe.send(notice="text", session=session, thread=thread, detail=text)

        return link.Caller(line, thread, show)

    async def take_turn(self, op: str, session: str, thread: str, **arguments: str) -> Any:
        agent, line, _ = self.sessions[session]
        with link.taking(self.caller(session, line, thread)):
            pending = getattr(agent, op)(thread, *arguments.values())
            if not inspect.isawaitable(pending):
                raise TypeError(f"Agent.{op}() is not a coroutine; define it with async def")
            result = await pending
        if not isinstance(result, _RETURNS[op]):
            got, wanted = type(result).__name__, _RETURNS[op][0].__name__
            raise TypeError(f"Agent.{op}() returned {got}; it must return {wanted}")
        return asdict(result) if isinstance(result, Saved) else result


def describe(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    text = " ".join(str(error).split())[:500]
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def load(folder: Path, layers: list[str]) -> tuple[type[Agent] | None, dict[str, Any]]:
    """The agent's class, if it loads, and the message that tells the runner how that went."""
    started = time.perf_counter()
    try:
        agent_class = stack(folder, layers)
    except Exception as error:
        traceback.print_exc()
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).parent == folder]
        where = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        return None, {"id": 0, "error": f"could not load the impl: {describe(error)}{where}"}
    return agent_class, {"id": 0, "result": (time.perf_counter() - started) * 1000}


def main(folder: Path, layers: list[str], before_reply: Callable[[], None] = lambda: None) -> None:
    pipe = Pipe()
    monitor = Monitor(lambda what, detail: pipe.send(notice=what, detail=detail))
    agent_class, loaded = load(folder, layers)
    pipe.send(**loaded)
    if agent_class:
        asyncio.run(Service(pipe, monitor, agent_class, before_reply).serve())


def stack(folder: Path, layers: list[str]) -> type[Agent]:
    """An impl's files as one class: `agent.py` innermost, and each other file a subclass.

    `layers` names those other files, outermost first.
    """
    sys.path.insert(0, str(folder))
    if "hardening" in layers:
        # First, so that it can set switches that a framework reads on import.
        importlib.import_module("hardening")
    stock = getattr(importlib.import_module("agent"), "Agent", None)
    if not isinstance(stock, type):
        raise TypeError("agent.py has no entry point; define a class named Agent")
    if missing := [name for name in _RETURNS if not hasattr(stock, name)]:
        raise TypeError(f"class Agent in agent.py has no {missing[0]}(); define it with async def")
    outer = [_subclass(importlib.import_module(layer), stock) for layer in layers]
    return type("Agent", (*outer, stock), {})


def _subclass(module: ModuleType, stock: type) -> type:
    found = [
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, stock)
        and value.__module__ == module.__name__
    ]
    if len(found) != 1:
        raise TypeError(f"{module.__name__}.py must define exactly one subclass of agent.Agent")
    return found[0]
