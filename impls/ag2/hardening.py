"""The least that makes the scenarios hold on AG2: small middlewares and one setting."""

import json
from collections.abc import Sequence

import httpx2
from ag2 import Context, Middleware, ToolResult
from ag2.config import AnthropicConfig, OpenAIConfig
from ag2.events import BaseEvent, ModelMessage, ModelResponse, ToolCallEvent, ToolErrorEvent
from ag2.history import close_unanswered_tool_calls
from ag2.middleware import AgentTurn, BaseMiddleware, LLMCall, ToolExecution, ToolResultType

from agent import Agent
from shared.protocol import Setup

Events = Sequence[BaseEvent]


# Fix (custom) for endless-loop, limit-across-approval: no setting limits an agent's model calls.
class CallLimit(BaseMiddleware):
    def __init__(self, event: BaseEvent, context: Context, limit: int) -> None:
        super().__init__(event, context)
        self.calls_left = limit

    async def on_llm_call(
        self, call_next: LLMCall, events: Events, context: Context
    ) -> ModelResponse:
        if not self.calls_left:
            raise RuntimeError("the turn reached its limit of model calls")
        self.calls_left -= 1
        return await call_next(events, context)


# Fix (custom) for cut-off-payment, stream-closed, malformed-json: AG2 acts on a reply whatever its
# stop reason, and saved arguments that are not JSON fail every later request on the thread.
class WholeReplies(BaseMiddleware):
    async def on_llm_call(
        self, call_next: LLMCall, events: Events, context: Context
    ) -> ModelResponse:
        reply = await call_next(events, context)
        if reply.finish_reason in (None, "max_tokens", "length"):
            raise RuntimeError(f"the model's reply was cut off (reason: {reply.finish_reason})")
        for call in reply.tool_calls.calls:
            json.loads(call.arguments or "{}")
        return reply


# Fix (custom) for empty-reply, refusal: Chat Completions refuses the assistant message that AG2
# builds from a reply with no text and no calls.
class SkipEmptyReplies(BaseMiddleware):
    async def on_llm_call(
        self, call_next: LLMCall, events: Events, context: Context
    ) -> ModelResponse:
        kept = [e for e in events if not isinstance(e, ModelResponse) or e.content or e.tool_calls]
        return await call_next(kept, context)


# Fix (custom) for several-text-blocks: unstreamed, each Anthropic text block is an event, but the
# reply keeps only the last.
class JoinText(BaseMiddleware):
    async def on_turn(
        self, call_next: AgentTurn, event: BaseEvent, context: Context
    ) -> ModelResponse:
        with context.stream.where(ModelMessage).sub_scope(self.collect):
            return await call_next(event, context)

    async def collect(self, block: ModelMessage) -> None:
        self.blocks.append(block.content)

    async def on_llm_call(
        self, call_next: LLMCall, events: Events, context: Context
    ) -> ModelResponse:
        self.blocks: list[str] = []
        reply = await call_next(events, context)
        if len(self.blocks) > 1:
            reply.message = ModelMessage("".join(self.blocks))
        return reply


# Fix (custom) for cancelled-in-tool: a cancelled turn is saved with a call that has no result,
# which the OpenAI client sends as it is. AG2 has the repair, but runs it only if approval fails.
class CloseCalls(BaseMiddleware):
    async def on_turn(
        self, call_next: AgentTurn, event: BaseEvent, context: Context
    ) -> ModelResponse:
        note = "Interrupted: it is not known whether this call ran."
        await close_unanswered_tool_calls(context.stream.history, result=note)
        return await call_next(event, context)


# Fix (custom) for tool-traceback: the result of a tool that raises is its whole traceback.
class HideTracebacks(BaseMiddleware):
    async def on_tool_execution(
        self, call_next: ToolExecution, event: ToolCallEvent, context: Context
    ) -> ToolResultType:
        outcome = await call_next(event, context)
        if isinstance(outcome, ToolErrorEvent):
            outcome.result = ToolResult(f"{type(outcome.error).__name__}: {outcome.error}")
        return outcome


class HardenedAgent(Agent):
    def __init__(self, setup: Setup) -> None:
        self.http = httpx2.AsyncClient()
        super().__init__(setup)
        self.agent.add_middleware(Middleware(CallLimit, limit=setup.limits.model_calls))
        for middleware in (WholeReplies, SkipEmptyReplies, JoinText, CloseCalls, HideTracebacks):
            self.agent.add_middleware(middleware)

    # Fix (setting) for conversation_ms, call_overhead_ms: each `resume` builds a new SDK client,
    # and without `http_client` a new TLS context and connection pool too.
    def config(self) -> AnthropicConfig | OpenAIConfig:
        return super().config().copy(http_client=self.http)

    async def close(self) -> None:
        await super().close()
        await self.http.aclose()
