"""The least that makes the scenarios hold on AG2: small middlewares, a lock and one setting."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Sequence
from contextvars import ContextVar
from time import monotonic
from typing import Any
from uuid import uuid4
from weakref import WeakValueDictionary

import httpx2
from ag2 import Context, Middleware, TextInput, ToolResult
from ag2.config import AnthropicConfig, OpenAIConfig
from ag2.config.anthropic.events import AnthropicRedactedThinkingEvent
from ag2.events import (
    BaseEvent,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ProviderReplay,
    ToolCallEvent,
    ToolCallsEvent,
    ToolErrorEvent,
    ToolResultsEvent,
)
from ag2.history import close_unanswered_tool_calls
from ag2.middleware import AgentTurn, BaseMiddleware, LLMCall, ToolExecution, ToolResultType
from anthropic.types import ThinkingBlock
from typing_extensions import override

from agent import Agent
from shared.effects import guarded
from shared.protocol import Setup

Events = Sequence[BaseEvent]


# Fix (custom) for endless-loop, limit-across-approval: no setting limits an agent's model calls.
class CallLimit(BaseMiddleware):
    def __init__(self, event: BaseEvent, context: Context, limit: int) -> None:
        super().__init__(event, context)
        self.calls_left = limit

    @override
    async def on_llm_call(self, call_next: LLMCall, events: Events, ctx: Context) -> ModelResponse:
        if not self.calls_left:
            raise RuntimeError("the turn reached its limit of model calls")
        self.calls_left -= 1
        return await call_next(events, ctx)


# Fix (custom) for cut-off-payment, stream-closed, window-exceeded, finish-with-error,
# error-in-200, malformed-json: AG2 acts on a reply whatever its stop reason, and saved arguments
# that are not JSON fail every later request on the thread.
class WholeReplies(BaseMiddleware):
    FINISHED = ("end_turn", "tool_use", "stop_sequence", "stop", "tool_calls", "completed")

    @override
    async def on_llm_call(self, call_next: LLMCall, events: Events, ctx: Context) -> ModelResponse:
        reply = await call_next(events, ctx)
        if reply.finish_reason not in self.FINISHED:
            raise RuntimeError(f"the model did not finish (stop reason: {reply.finish_reason})")
        for call in reply.tool_calls.calls:
            json.loads(call.arguments or "{}")
        return reply


# Fix (custom) for call-as-text: a call that the server failed to parse passes for the answer.
class NoRawCalls(BaseMiddleware):
    @override
    async def on_llm_call(self, call_next: LLMCall, events: Events, ctx: Context) -> ModelResponse:
        reply = await call_next(events, ctx)
        if re.search(r'<tool_call>|"name":\s*"\w+",\s*"arguments":', reply.content or ""):
            raise RuntimeError("the server sent a tool call as text")
        return reply


# Fix (custom) for empty-reply, refusal, stream-error, stream-closed: OpenAI refuses a history that
# holds a reply with no text and no calls, or reasoning whose reply was never kept.
class SkipEmptyReplies(BaseMiddleware):
    @override
    async def on_llm_call(self, call_next: LLMCall, events: Events, ctx: Context) -> ModelResponse:
        kept, is_answered = [], False
        for event in reversed(events):
            if isinstance(event, ModelResponse):
                is_answered = bool(event.content or event.tool_calls)
            elif isinstance(event, ModelRequest):
                is_answered = False
            if is_answered or not isinstance(event, (ModelResponse, ProviderReplay)):
                kept.append(event)
        return await call_next(kept[::-1], ctx)


# Fix (custom) for message-refused, message-too-long, result-too-long, thread-too-long,
# llama-too-long: a failed turn is saved, so what the provider refused is sent again with every
# later message.
class ShortenRefused(BaseMiddleware):
    dropped_turns = 0

    @override
    async def on_llm_call(self, call_next: LLMCall, events: Events, ctx: Context) -> ModelResponse:
        starts = [0, *[i for i, e in enumerate(events) if isinstance(e, ModelRequest)][1:]]
        while True:
            try:
                return await call_next(events[starts[self.dropped_turns] :], ctx)
            except Exception as error:
                if getattr(error, "status_code", None) not in (400, 413):
                    raise
                if self.dropped_turns == len(starts) - 1:
                    await self.withdraw(ctx)
                    raise
                self.dropped_turns = (self.dropped_turns + len(starts)) // 2

    async def withdraw(self, ctx: Context) -> None:
        """Forget a refused message. Of a refused result, keep enough to show that its call ran."""
        *earlier, last = await ctx.stream.history.get_events()
        if not isinstance(last, ToolResultsEvent):
            await ctx.stream.history.replace(earlier)
            return
        for part in (part for outcome in last.results for part in outcome.result.parts):
            if isinstance(part, TextInput) and len(part.content) > 1000:
                part.content = f"{part.content[:1000]} [The rest was too long to send.]"


# Fix (custom) for several-text-blocks: unstreamed, each text block is an event, but the reply
# keeps only the last.
class JoinText(BaseMiddleware):
    @override
    async def on_llm_call(self, call_next: LLMCall, events: Events, ctx: Context) -> ModelResponse:
        blocks = []

        async def collect(block: ModelMessage) -> None:
            blocks.append(block.content)

        with ctx.stream.where(ModelMessage).sub_scope(collect):
            reply = await call_next(events, ctx)
        if len(blocks) > 1:
            reply.message = ModelMessage("".join(blocks))
        return reply


# Fix (custom) for content-as-list, arguments-as-object, empty-call-ids: a reply's fields are kept
# in whatever shape they came, and results are matched to calls by id.
class UsualShapes(BaseMiddleware):
    @override
    async def on_llm_call(self, call_next: LLMCall, events: Events, ctx: Context) -> ModelResponse:
        reply = await call_next(events, ctx)
        content: Any = reply.content
        if isinstance(content, list):
            reply.message = ModelMessage("".join(part.get("text", "") for part in content))
        taken = {event.id for event in events if isinstance(event, ToolCallEvent)}
        for call in reply.tool_calls.calls:
            if not call.id or call.id in taken:
                call.id = f"call_{uuid4().hex}"
            taken.add(call.id)
            arguments: Any = call.arguments
            if isinstance(arguments, dict):
                call.arguments = json.dumps(arguments)
        return reply


# Fix (custom) for cancelled-in-tool, commits-after-cancel: a cancelled turn is saved with a call
# that has no result, which the OpenAI clients send as it is. AG2 has the repair, but runs it only
# if approval fails.
class CloseCalls(BaseMiddleware):
    @override
    async def on_turn(self, call_next: AgentTurn, event: BaseEvent, ctx: Context) -> ModelResponse:
        note = "Interrupted: it is not known whether this call ran."
        await close_unanswered_tool_calls(ctx.stream.history, result=note)
        return await call_next(event, ctx)


# Fix (custom) for tool-traceback: the result of a tool that raises is its whole traceback.
class HideTracebacks(BaseMiddleware):
    @override
    async def on_tool_execution(
        self, call_next: ToolExecution, call: ToolCallEvent, ctx: Context
    ) -> ToolResultType:
        outcome = await call_next(call, ctx)
        if isinstance(outcome, ToolErrorEvent):
            outcome.result = ToolResult(f"{type(outcome.error).__name__}: {outcome.error}")
        return outcome


# Fix (custom) for keep-alive: the timeout is between bytes, and a keep-alive is bytes. Add `watch`
# to the response hooks of the config's `http_client`.
class Deadline(httpx2.AsyncByteStream):
    CONTENT = re.compile(rb'(?!:|event:|data: ?\{"type": ?"(ping|keepalive)")\s*\S')

    def __init__(self, response: httpx2.Response) -> None:
        self.source: Any = response.stream
        self.seconds = response.request.extensions["timeout"]["read"]

    @classmethod
    async def watch(cls, response: httpx2.Response) -> None:
        response.stream = cls(response)

    @override
    async def __aiter__(self) -> AsyncIterator[bytes]:
        last_content = monotonic()
        async for chunk in self.source:
            if any(map(self.CONTENT.match, chunk.splitlines())):
                last_content = monotonic()
            elif self.seconds and monotonic() - last_content > self.seconds:
                raise httpx2.ReadTimeout(f"the server sent no content for {self.seconds} s")
            yield chunk

    @override
    async def aclose(self) -> None:
        await self.source.aclose()


class Copy(httpx2.AsyncByteStream):
    """A response as it came. Add `keep` to the response hooks of the config's `http_client`."""

    latest: ContextVar["Copy"] = ContextVar("latest")

    def __init__(self, response: httpx2.Response) -> None:
        source: Any = response.stream
        self.source = source
        self.chunks, self.headers, self.raw = aiter(source), response.headers, b""

    @classmethod
    async def keep(cls, response: httpx2.Response) -> None:
        response.stream = copy = cls(response)
        cls.latest.set(copy)

    @override
    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self.chunks:
            self.raw += chunk
            yield chunk

    @override
    async def aclose(self) -> None:
        await self.source.aclose()

    def read(self) -> list[dict[str, Any]]:
        """The body, or the events of a stream."""
        body = httpx2.Response(200, headers=self.headers, content=self.raw).content.strip()
        pieces = [body] if body.startswith(b"{") else re.findall(rb"(?m)^data: ?(\{.*)", body)
        return [json.loads(piece) for piece in pieces]


# Fix (custom) for thinking-blocks: the Anthropic client discards a thinking block's signature. The
# event for a redacted block is sent back as it is, so it can carry a signed one.
class ReturnThinking(BaseMiddleware):
    @override
    async def on_llm_call(self, call_next: LLMCall, events: Events, ctx: Context) -> ModelResponse:
        reply = await call_next(events, ctx)
        blocks: list[Any] = []
        for piece in Copy.latest.get().read() if reply.provider == "anthropic" else ():
            blocks += [piece["content_block"]] if "content_block" in piece else []
            blocks += piece.get("content", [])
            for key in piece.get("delta", {}).keys() & {"thinking", "signature"}:
                blocks[-1][key] = blocks[-1].get(key, "") + piece["delta"][key]
        for block in blocks:
            if block["type"] == "thinking" and block.get("signature"):
                signed: Any = ThinkingBlock(**block)
                await ctx.send(AnthropicRedactedThinkingEvent(block=signed))
        return reply


# Fix (custom) for no-call-index, same-call-index: on Chat Completions streamed calls are gathered
# by index alone. Equal indexes join two calls, and a missing one raises TypeError.
class CallsById(BaseMiddleware):
    @override
    async def on_llm_call(self, call_next: LLMCall, events: Events, ctx: Context) -> ModelResponse:
        earlier = Copy.latest.get(None)
        try:
            reply = await call_next(events, ctx)
        except TypeError:
            if Copy.latest.get(None) is earlier:
                raise
            async for _ in Copy.latest.get():  # Read what the client left unread.
                pass
            if not (reply := self.gather()).tool_calls:
                raise
            return reply
        if reply.provider == "openai" and reply.tool_calls:
            reply.tool_calls = max(reply.tool_calls, self.gather().tool_calls, key=len)
        return reply

    def gather(self) -> ModelResponse:
        calls: dict[str, ToolCallEvent] = {}
        text, stop, call = "", None, ToolCallEvent("")
        for choice in (c for piece in Copy.latest.get().read() for c in piece.get("choices", ())):
            delta, stop = choice.get("delta", {}), choice.get("finish_reason") or stop
            text += delta.get("content") or ""
            for part in delta.get("tool_calls") or ():
                if name := part["function"].get("name"):
                    call = ToolCallEvent(name, id=part.get("id") or str(uuid4()), arguments="")
                    call = calls.setdefault(call.id, call)
                call.arguments += part["function"].get("arguments") or ""
        message, found = ModelMessage(text) if text else None, ToolCallsEvent([*calls.values()])
        return ModelResponse(message, tool_calls=found, finish_reason=stop)


# Fix (custom) for two-messages-at-once: AG2 runs one turn at a time on a stream, but the log is
# loaded before its lock is taken. Hold this from the load to the end of the turn.
class ThreadLocks(WeakValueDictionary[str, asyncio.Lock]):
    def of(self, thread: str) -> asyncio.Lock:
        return self.setdefault(thread, asyncio.Lock())


class HardenedAgent(Agent):
    def __init__(self, setup: Setup) -> None:
        self.http = httpx2.AsyncClient()
        self.http.event_hooks["response"].append(Deadline.watch)
        self.http.event_hooks["response"].append(Copy.keep)
        self.locks = ThreadLocks()
        # Fix (custom) for double-call, kill-before-the-save, lookup-double-call, lookup-kill,
        # lookup-late-commit, lookup-lost-reply, blind-double-call, blind-kill, blind-late-commit,
        # blind-lost-reply, commits-after-cancel: nothing keeps a call that is repeated, or whose
        # outcome is lost, from paying again. The guard records each payment before it is sent.
        super().__init__(guarded(setup))
        # The first is outermost, so it is the last to see a reply.
        add = self.agent.add_middleware
        add(Middleware(CallLimit, limit=setup.limits.model_calls))
        add(CloseCalls)
        add(HideTracebacks)
        add(ReturnThinking)
        add(NoRawCalls)
        add(WholeReplies)
        add(UsualShapes)
        add(JoinText)
        add(CallsById)
        add(SkipEmptyReplies)
        add(ShortenRefused)

    # Fix (setting) for conversation_ms, call_overhead_ms: each `resume` builds a new SDK client,
    # and without `http_client` a new TLS context and connection pool too.
    @override
    def config(self) -> AnthropicConfig | OpenAIConfig:
        return super().config().copy(http_client=self.http)

    @override
    async def answer(self, thread: str, message: str) -> str:
        async with self.locks.of(thread):
            return await super().answer(thread, message)

    @override
    async def close(self) -> None:
        await super().close()
        await self.http.aclose()
