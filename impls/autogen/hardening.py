"""The least that makes the scenarios hold on AutoGen."""

import logging
from collections.abc import Collection

from autogen_core import EVENT_LOGGER_NAME
from autogen_core.logging import LLMCallEvent, LLMStreamEndEvent
from autogen_core.tools import StaticWorkbench, ToolSchema, Workbench

from agent import Agent
from shared.protocol import Setup, Wire

EVENTS = logging.getLogger(EVENT_LOGGER_NAME)


# Fix (custom) for cut-off-payment, stream-closed: AssistantAgent acts on a reply whatever its
# finish reason, and shows that reason to no hook. The clients' event log has it in time.
class WholeReplies(logging.Handler):
    def __init__(self, wire: Wire) -> None:
        super().__init__()
        self.wire = wire

    def emit(self, record: logging.LogRecord) -> None:
        event, reason = record.msg, None
        if isinstance(event, LLMCallEvent):
            body = event.kwargs["response"]
            reason = body.get("stop_reason") or body.get("choices", [{}])[0].get("finish_reason")
        elif isinstance(event, LLMStreamEndEvent):
            reason = event.kwargs["response"]["finish_reason"]
            if reason == "unknown" and self.wire == "openai" and event.completion_tokens:
                return  # It did finish: the client skips a reason that shares a chunk with usage.
        if reason in ("max_tokens", "length", "unknown"):
            raise RuntimeError(f"the model's reply did not finish (reason: {reason})")


# Fix (custom) for conversation_ms, call_overhead_ms: every tool's JSON Schema is generated again
# before each model call and each tool call.
class ListedOnce(StaticWorkbench):
    schemas: list[ToolSchema] | None = None

    async def list_tools(self) -> list[ToolSchema]:
        if self.schemas is None:
            self.schemas = await super().list_tools()
        return self.schemas


class Hardened(Agent):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.benches: dict[tuple[str, ...], Workbench] = {}
        self.whole_replies = WholeReplies(setup.model.wire)
        EVENTS.setLevel(logging.INFO)
        EVENTS.addHandler(self.whole_replies)

    def workbench(self, thread: str, tools: Collection[str]) -> Workbench:
        bench = ListedOnce([self.tools[name] for name in tools])
        return self.benches.setdefault(tuple(tools), bench)

    async def close(self) -> None:
        EVENTS.removeHandler(self.whole_replies)
        await super().close()
