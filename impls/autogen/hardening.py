"""The least that makes the scenarios hold on AutoGen."""

import asyncio
import logging
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from typing import Any
from uuid import uuid4
from weakref import WeakValueDictionary

import httpx
import httpx2
from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.base import ChatAgent, TaskResult, Team
from autogen_core import EVENT_LOGGER_NAME
from autogen_core.logging import LLMCallEvent, LLMStreamEndEvent
from autogen_core.model_context import ChatCompletionContext
from autogen_core.models import AssistantMessage, LLMMessage, UserMessage
from autogen_core.tools import StaticWorkbench, ToolSchema, Workbench
from typing_extensions import override

from agent import Agent
from shared.effects import guarded
from shared.protocol import Setup

EVENTS = logging.getLogger(EVENT_LOGGER_NAME)
OVERFLOW = re.compile(r"context.(length|window|size|limit)|too.(long|large)|token count", re.I)
KEEP_ALIVE = re.compile(rb'^(:|event: ping|data: ?\{"type": ?"ping"\}).*', re.M)


# Fix (custom) for window-exceeded, finish-with-error: AssistantAgent acts on a reply whatever its
# finish reason, and shows that reason to no hook. The clients' event log has it in time.
# Process-wide: that logger is set to INFO, and every AutoGen client's replies are checked.
class WholeReplies(logging.Handler):
    def __init__(self, wire: str) -> None:
        super().__init__()
        self.wire = wire

    @override
    def emit(self, record: logging.LogRecord) -> None:
        event = record.msg
        if isinstance(event, LLMCallEvent):
            body = event.kwargs["response"]
            if body.get("error"):
                raise RuntimeError(f"the server sent an error: {body['error']}")
            reason = body.get("stop_reason") or body.get("choices", [{}])[0].get("finish_reason")
        elif isinstance(event, LLMStreamEndEvent):
            reason = event.kwargs["response"]["finish_reason"]
            if reason == "unknown" and self.wire == "openai" and event.completion_tokens:
                return  # It did finish: the client skips a reason that shares a chunk with usage.
        else:
            return
        good = ("stop", "end_turn", "stop_sequence", "tool_use", "tool_calls", "function_calls")
        if reason not in good:
            raise RuntimeError(f"the model's reply did not finish (reason: {reason})")


class WrappedContext(ChatCompletionContext):
    """Leaves storage to another context, so that a fix can lie over any of them."""

    def __init__(self, inner: ChatCompletionContext) -> None:
        super().__init__()
        self.inner = inner

    @override
    async def add_message(self, message: LLMMessage) -> None:
        await self.inner.add_message(message)

    @override
    async def get_messages(self) -> list[LLMMessage]:
        return await self.inner.get_messages()

    @override
    async def clear(self) -> None:
        await self.inner.clear()

    @override
    async def save_state(self) -> Mapping[str, Any]:
        return await self.inner.save_state()

    @override
    async def load_state(self, state: Mapping[str, Any]) -> None:
        await self.inner.load_state(state)


# Fix (custom) for call-as-text: a call that the server failed to parse would be the reply. A
# context sees a reply before it is used.
class CheckedCalls(WrappedContext):
    def __init__(self, inner: ChatCompletionContext, tools: Collection[str]) -> None:
        super().__init__(inner)
        self.tools = tools

    @override
    async def add_message(self, message: LLMMessage) -> None:
        match message:
            case AssistantMessage(content=str(text)) if any(name in text for name in self.tools):
                if re.search(r'<tool_call>|"arguments"\s*:', text):
                    raise RuntimeError("the model wrote a tool call as text")
            case AssistantMessage(content=list(calls)):
                # Calls that the client joined have their ids joined, past what OpenAI takes.
                for call in (call for call in calls if len(call.id) > 40):
                    call.id = f"call_{uuid4().hex}"
        await super().add_message(message)


# Fix (custom) for thread-too-long, llama-too-long: the built-in contexts must know the window's
# size. After each overflow this one hides the older half of the turns, and the run goes on from
# where it stood.
class FitTheWindow(WrappedContext):
    def __init__(self, inner: ChatCompletionContext, model_calls: int) -> None:
        super().__init__(inner)
        self.model_calls, self.first = model_calls, 0

    @override
    async def get_messages(self) -> list[LLMMessage]:
        messages = await super().get_messages()
        # A run that goes on counts its iterations from nothing, so the limit is held here.
        if self.first:
            turn = messages[self.turns(messages)[-1] :]
            if sum(isinstance(m, AssistantMessage) for m in turn) >= self.model_calls:
                raise RuntimeError("the turn reached its limit of model calls")
        return messages[self.first :]

    def turns(self, messages: list[LLMMessage]) -> list[int]:
        return [i for i, m in enumerate(messages) if i >= self.first and isinstance(m, UserMessage)]

    async def run(
        self, run: Callable[[str | None], Awaitable[TaskResult]], task: str | None
    ) -> TaskResult:
        while True:
            try:
                return await run(task)
            except Exception as error:
                turns = self.turns(await self.inner.get_messages())
                is_refusal = getattr(error, "status_code", None) in (400, 413, 422)
                if len(turns) <= 1 or not (is_refusal and OVERFLOW.search(str(error))):
                    raise
                self.first, task = turns[len(turns) // 2], None


# Fix (custom) for keep-alive: the SDKs' timeout is between bytes, and each keep-alive restarts it.
# The hook changes no byte. Anthropic's SDK is on httpx here, and OpenAI's on httpx2.
class ContentDeadline(httpx.AsyncByteStream, httpx2.AsyncByteStream):
    def __init__(self, stream: Any, seconds: float) -> None:
        self.stream, self.seconds = stream, seconds

    @classmethod
    def hook(cls, seconds: float) -> Callable[[Any], Awaitable[None]]:
        async def watch(response: Any) -> None:
            if "event-stream" in response.headers.get("content-type", ""):
                response.stream = cls(response.stream, seconds)

        return watch

    @override
    async def __aiter__(self) -> AsyncIterator[bytes]:
        due = time.monotonic() + self.seconds
        async for chunk in self.stream:
            if KEEP_ALIVE.sub(b"", chunk).strip():
                due = time.monotonic() + self.seconds
            elif time.monotonic() > due:
                raise TimeoutError(f"the model sent no content for {self.seconds:g} s")
            yield chunk

    @override
    async def aclose(self) -> None:
        await self.stream.aclose()


# Fix (custom) for two-messages-at-once: two agents load the same state, both call the payment, and
# the last save wins. These locks hold within one process.
class TurnLocks(WeakValueDictionary[str, asyncio.Lock]):
    def of(self, thread: str) -> asyncio.Lock:
        return self.setdefault(thread, asyncio.Lock())


# Fix (custom) for conversation_ms, call_overhead_ms: every tool's JSON Schema is generated again
# before each model call and each tool call.
class ListedOnce(StaticWorkbench):
    schemas: list[ToolSchema] | None = None

    @override
    async def list_tools(self) -> list[ToolSchema]:
        if self.schemas is None:
            self.schemas = await super().list_tools()
        return self.schemas


class Hardened(Agent):
    def __init__(self, setup: Setup) -> None:
        # Fix (custom) for double-call, kill-before-the-save, lookup-double-call, lookup-kill,
        # lookup-late-commit, lookup-lost-reply, lookup-second-delivery, blind-double-call,
        # blind-kill, blind-late-commit, blind-lost-reply, blind-second-delivery,
        # commits-after-cancel: nothing keeps a call that is repeated, or whose outcome is lost,
        # from paying again. The guard records each payment before it is sent.
        super().__init__(guarded(setup))
        self.benches: dict[tuple[str, ...], Workbench] = {}
        self.locks = TurnLocks()
        self.whole_replies = WholeReplies(setup.model.wire)
        EVENTS.setLevel(logging.INFO)
        EVENTS.addHandler(self.whole_replies)

    @override
    def client_settings(self) -> dict[str, Any]:
        client = httpx.AsyncClient if self.setup.model.wire == "anthropic" else httpx2.AsyncClient
        hooks = {"response": [ContentDeadline.hook(self.setup.limits.timeout_s)]}
        return super().client_settings() | {"http_client": client(event_hooks=hooks)}

    @override
    def workbench(self, thread: str, tools: Collection[str]) -> Workbench:
        bench = ListedOnce([self.tools[name] for name in tools])
        return self.benches.setdefault(tuple(tools), bench)

    @override
    def assistant(self, name: str, prompt: str, benches: list[Workbench], **more: Any) -> ChatAgent:
        checked = CheckedCalls(self.context(), self.tools)
        context = FitTheWindow(checked, self.setup.limits.model_calls)
        return super().assistant(name, prompt, benches, model_context=context, **more)

    @override
    async def run(self, agent: ChatAgent | Team, message: str | None) -> TaskResult:
        run = super().run
        if isinstance(agent, AssistantAgent) and isinstance(agent.model_context, FitTheWindow):
            return await agent.model_context.run(lambda task: run(agent, task), message)
        return await run(agent, message)

    @override
    async def answer(self, thread: str, message: str) -> str:
        async with self.locks.of(thread):
            return await super().answer(thread, message)

    @override
    async def close(self) -> None:
        EVENTS.removeHandler(self.whole_replies)
        await super().close()
