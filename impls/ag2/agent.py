"""An AG2 agent with approval middleware, resumed each turn from its event log in SQLite.

Follows these pages under https://docs.ag2.ai/docs/user-guide/: tools/approval_required, resume,
advanced/knowledge_store and advanced/stream.
"""

import json
from uuid import NAMESPACE_URL, UUID, uuid5

import ag2
from ag2 import Context, KnowledgeConfig, MemoryStream, TextInput
from ag2.config import AnthropicConfig, OpenAIConfig
from ag2.events import (
    ModelMessageChunk,
    ModelRequest,
    ToolApprovalRequest,
    ToolCallEvent,
    ToolResultEvent,
)
from ag2.knowledge import EventLogWriter, SqliteKnowledgeStore
from ag2.middleware import ToolExecution, ToolResultType, approval_required
from ag2.tools.tool import Tool

from shared.protocol import Call, Saved, Setup

_approval = approval_required("{tool_name} {tool_arguments}", allow_always=False)


async def approval(call_next: ToolExecution, call: ToolCallEvent, ctx: Context) -> ToolResultType:
    """AG2's approval, whose one fixed denial is replaced by the reviewer's reason."""
    result = await _approval(call_next, call, ctx)
    reason = ctx.variables.pop(call.id, None)
    return ToolResultEvent.from_call(call, reason) if reason else result


class Agent:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.store = SqliteKnowledgeStore(setup.state_dir / "threads.db")
        self.agent = ag2.Agent(
            "assistant",
            setup.system_prompt,
            config=self.config(),
            tools=self.tools(),
            hitl_hook=self.review,
            knowledge=self.knowledge(),
        )

    # The model

    def config(self) -> AnthropicConfig | OpenAIConfig:
        model, limits = self.setup.model, self.setup.limits
        return AnthropicConfig(
            model.name,
            base_url=model.base_url,
            api_key=model.api_key,
            max_tokens=model.max_tokens,
            streaming=model.stream,
            max_retries=limits.retries,
            timeout=limits.timeout_s,
        )

    # Tools and approval

    def tools(self) -> list[Tool]:
        guarded = self.setup.needs_approval
        return [
            ag2.tool(tool, middleware=[approval] if tool.__name__ in guarded else [])
            for tool in self.setup.tools
        ]

    def review(self, request: ToolApprovalRequest, ctx: Context) -> str:
        """AG2 waits for this answer inside the turn, so a pending call is denied."""
        name, arguments = request.content.split(" ", 1)
        decision = self.setup.approve(Call(name, json.loads(arguments or "{}")))
        if decision.answer == "yes":
            return "yes"
        ctx.variables[request.tool_call_id] = decision.reason
        return "no"

    # A turn

    async def answer(self, thread: str, message: str) -> str:
        stream = MemoryStream(id=self.stream_id(thread))
        if self.setup.model.stream:
            stream.where(ModelMessageChunk).subscribe(self.show)
        events = await EventLogWriter(self.store).load(stream.id)
        reply = await self.agent.resume(*events, ModelRequest([TextInput(message)]), stream=stream)
        return reply.body or ""

    async def show(self, chunk: ModelMessageChunk) -> None:
        self.setup.show(chunk.content)

    # Saved state

    def knowledge(self) -> KnowledgeConfig:
        """With a store, AG2 writes the stream's events to it when a turn ends."""
        return KnowledgeConfig(self.store, expose_tool=False)

    def stream_id(self, thread: str) -> UUID:
        return uuid5(NAMESPACE_URL, thread)

    async def recover(self, thread: str) -> str | None:
        return None  # The log is written only when a turn ends.

    async def saved(self, thread: str) -> Saved:
        events = await EventLogWriter(self.store).load(self.stream_id(thread))
        return Saved([{"type": type(event).__name__, **event.to_dict()} for event in events])

    async def close(self) -> None:
        self.store.close()
