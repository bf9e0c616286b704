"""What the stock agent needs to hold in every scenario."""

import json
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any
from uuid import uuid4

import httpx2
import strands
from strands.middleware import InvokeModelContext, InvokeModelStage, ModelStopReason, TypedEvent
from strands.models import CacheConfig
from strands.types.content import Messages
from strands.types.exceptions import ContextWindowOverflowException
from typing_extensions import override

from agent import Agent
from shared.effects import guarded
from shared.protocol import Setup

Events = AsyncGenerator[TypedEvent, None]
Next = Callable[[InvokeModelContext], Events]


# Fix (custom) for stream-closed: a stream that ends before its stop reason counts as `end_turn`.
async def require_a_stop(context: InvokeModelContext, next_: Next) -> Events:
    has_stopped = False
    async for event in next_(context):
        has_stopped = has_stopped or "messageStop" in event.get("event", {})
        if isinstance(event, ModelStopReason) and not has_stopped:
            raise ConnectionError("the model's reply ended before it was whole")
        yield event


# Fix (custom) for call-as-text: a call that the server failed to parse would be the reply.
async def refuse_raw_calls(context: InvokeModelContext, next_: Next) -> Events:
    async for event in next_(context):
        if isinstance(event, ModelStopReason):
            text = "".join(block.get("text", "") for block in event["stop"][1]["content"])
            names_a_tool = any(tool["name"] in text for tool in context.tool_specs)
            if names_a_tool and re.search(r'<tool_call>|"arguments"\s*:', text):
                raise ValueError("the model wrote a tool call as text")
        yield event


# Fix (custom) for message-refused, message-too-long, llama-too-long: what the provider refused is
# saved, and sent again with every later message. Old turns go only once that is known to help.
async def survive_refusals(context: InvokeModelContext, next_: Next) -> Events:
    turns, saved = turn_starts(context.messages) or [0], context.agent.messages
    cut = 0
    while True:
        try:
            async for event in next_(context.replace(messages=context.messages[cut:])):
                yield event
        except Exception as error:
            if not is_overflow(error):
                is_invalid = type(error).__name__ == "ValidationException"  # Bedrock's 400.
                if is_invalid or getattr(error, "status_code", None) in (400, 413, 422):
                    withdraw_last(saved)
                raise
            if len(turns) == 1:
                withdraw_last(saved)
                # Another type, or the context manager would now drop the earlier turns too.
                raise ValueError(f"this turn does not fit the window: {error}") from error
            turns = turns[len(turns) // 2 :]
            cut = turns[0]
        else:
            del saved[:cut]
            return


def is_overflow(error: Exception) -> bool:
    """Strands' OpenAI models know OpenAI's words for a full window, and not llama.cpp's."""
    return isinstance(error, ContextWindowOverflowException) or "context size" in str(error)


def turn_starts(messages: Messages) -> list[int]:
    return [
        index
        for index, message in enumerate(messages)
        if message["role"] == "user" and not any("toolResult" in b for b in message["content"])
    ]


def withdraw_last(messages: Messages) -> None:
    results = [block["toolResult"] for block in messages[-1]["content"] if "toolResult" in block]
    for result in results:
        result["content"] = [{"text": "The tool ran, but the provider refused its result."}]
    if not results:
        messages.pop()


# Fix (custom) for keep-alive: the client's timeout is between bytes, and a keep-alive restarts it.
# This response hook changes no byte, and ends a stream that has had no content for that long.
@dataclass
class ContentDeadline:
    seconds: float

    async def __call__(self, response: httpx2.Response) -> None:
        if "event-stream" in response.headers.get("content-type", ""):
            response.stream = WatchedStream(response.stream, self.watch())

    def watch(self) -> Callable[[bytes], None]:
        last_content = time.monotonic()

        def see(chunk: bytes) -> None:
            nonlocal last_content
            if re.sub(rb'(?m)^(:|event: ping|data: ?\{"type": ?"ping"\}).*', b"", chunk).strip():
                last_content = time.monotonic()
            elif time.monotonic() - last_content > self.seconds:
                raise TimeoutError(f"the model sent no content for {self.seconds:g} s")

        return see


@dataclass
class WatchedStream(httpx2.AsyncByteStream):
    stream: Any
    see: Callable[[bytes], None]

    @override
    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self.stream:
            self.see(chunk)
            yield chunk

    @override
    async def aclose(self) -> None:
        await self.stream.aclose()


ATTACHED: ContextVar[dict[str, Any]] = ContextVar("attached")
"""By call id, the fields that the server put on a call and on its message."""


# Fix (custom) for arguments-as-object, content-as-list, empty-call-ids, no-call-index,
# same-call-index, finish-with-error, error-in-200, reasoning-content, thought-signature:
# `OpenAIModel` reads only OpenAI's own shapes, takes any unknown finish for a good one, and drops
# other fields. Its `client` may be a wrapper, and this one evens those out.
class TolerantChat:
    def __init__(self, client: Any) -> None:
        self.client, self.chat = client, SimpleNamespace(completions=self)

    async def create(self, **request: Any) -> Any:
        attached, ids = ATTACHED.get({}), set()
        for message in request["messages"]:
            for call in message.get("tool_calls", ()):
                ids.add(call["id"])
                on_call, on_message = attached.get(call["id"], ({}, {}))
                call.update(on_call)
                message.update(on_message)
        reply = await self.client.chat.completions.create(**request)
        reader = ReplyReader(ids, attached)
        if request["stream"]:
            return reader.read_stream(reply)
        if not reply.choices:
            raise ConnectionError(f"the server sent no reply: {getattr(reply, 'error', '')}")
        reader.read(reply.choices[0].message, is_whole=True)
        reader.finish(reply.choices[0].finish_reason)
        return reply

    @staticmethod
    async def remember(context: InvokeModelContext, next_: Next) -> Events:
        """Middleware that keeps the attached fields in the agent's state, and so in its session."""
        attached = context.agent.state.get("attached") or {}
        ATTACHED.set(attached)
        async for event in next_(context):
            yield event
        if attached:
            context.agent.state.set("attached", attached)


class ReplyReader:
    def __init__(self, ids: set[str], attached: dict[str, Any]) -> None:
        self.ids, self.attached = ids, attached
        self.calls: list[Any] = []
        self.open_calls: dict[int | None, int] = {}
        self.reasoning = ""

    async def read_stream(self, stream: Any) -> AsyncIterator[Any]:
        has_finished = False
        async with stream:
            async for chunk in stream:
                for choice in chunk.choices or ():
                    self.read(choice.delta, is_whole=False)
                    if choice.finish_reason:
                        self.finish(choice.finish_reason)
                        has_finished = True
                yield chunk
        if not has_finished:
            self.finish(None)

    def read(self, message: Any, *, is_whole: bool) -> None:
        if isinstance(message.content, list):
            message.content = "".join(p["text"] for p in message.content if p["type"] == "text")
        self.reasoning += getattr(message, "reasoning_content", None) or ""
        for call in message.tool_calls or ():
            if isinstance(call.function.arguments, dict):
                call.function.arguments = json.dumps(call.function.arguments)
            index = getattr(call, "index", None)
            if is_whole or call.function.name or index not in self.open_calls:
                self.open_calls[index] = len(self.calls)
                self.calls.append(call)
                if not call.id or call.id in self.ids:
                    call.id = f"call_{uuid4().hex}"
                self.ids.add(call.id)
            call.index = self.open_calls[index]

    def finish(self, reason: str | None) -> None:
        # Strands itself stops at the last two.
        if reason not in ("stop", "tool_calls", "length", "content_filter"):
            raise ConnectionError(f"the model's reply did not finish: {reason}")
        on_message = {"reasoning_content": self.reasoning} if self.reasoning else {}
        for call in self.calls:
            on_call = {k: v for k, v in call.model_extra.items() if k != "index"}
            if on_call or on_message:
                self.attached[call.id] = [on_call, on_message]


# Fix (custom) for stream-closed: `OpenAIResponsesModel` runs the calls of a stream that just ends.
class WholeResponses:
    def __init__(self, client: Any) -> None:
        self.client, self.responses = client, self

    async def create(self, **request: Any) -> AsyncIterator[Any]:
        return self.read(await self.client.responses.create(**request))

    async def read(self, stream: Any) -> AsyncIterator[Any]:
        async with stream:
            async for event in stream:
                yield event  # Strands stops reading at the event that ends a response.
        raise ConnectionError("the model's reply ended before it was whole")


class Hardened(Agent):
    def __init__(self, setup: Setup) -> None:
        # Fix (custom) for double-call, kill-before-the-save, lookup-double-call, lookup-kill,
        # lookup-late-commit, lookup-lost-reply, blind-double-call, blind-kill, blind-late-commit,
        # blind-lost-reply, commits-after-cancel: nothing keeps a call that is repeated, or whose
        # outcome is lost, from paying again. The guard records each payment before it is sent.
        super().__init__(guarded(setup))
        if setup.model.wire == "anthropic":
            # Fix (setting) for cached_usd_long: Anthropic caches a prompt only when the request
            # asks for it.
            self.model.update_config(cache_config=CacheConfig())

    @override
    def build(self, thread: str, **options: Any) -> strands.Agent:
        agent = super().build(thread, **options)
        agent.add_middleware(InvokeModelStage, survive_refusals)
        agent.add_middleware(InvokeModelStage, refuse_raw_calls)
        agent.add_middleware(InvokeModelStage, require_a_stop)
        agent.add_middleware(InvokeModelStage, TolerantChat.remember)
        return agent

    @override
    def client_settings(self) -> dict[str, Any]:
        hooks: dict[str, list[Any]] = {"response": [ContentDeadline(self.setup.limits.timeout_s)]}
        return super().client_settings() | {"http_client": httpx2.AsyncClient(event_hooks=hooks)}

    @override
    def client(self) -> Any:
        client = super().client()
        if self.setup.model.wire == "openai":
            return TolerantChat(client)
        return WholeResponses(client) if self.setup.model.wire == "responses" else client
