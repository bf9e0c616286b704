"""LangChain's `create_agent`, with its human-in-the-loop middleware and a SQLite checkpointer.

Follows https://docs.langchain.com/oss/python/langchain/agents, /human-in-the-loop, /streaming and
/middleware/built-in, and https://docs.langchain.com/oss/python/langgraph/persistence
"""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import (
    AgentMiddleware,
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
)
from langchain.chat_models import BaseChatModel, init_chat_model
from langchain.messages import HumanMessage
from langchain.tools import BaseTool, tool
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.types import Command, GraphOutput, Interrupt, StreamMode

from shared.protocol import Call, Decision, Saved, Setup, should_pause

Middleware = AgentMiddleware[Any, Any, Any]


def calls_in(interrupts: Sequence[Interrupt]) -> list[Call]:
    return [Call(a["name"], a["args"]) for i in interrupts for a in i.value["action_requests"]]


def resume(decisions: Sequence[Decision]) -> Command[Any]:
    answers = [
        {"type": "approve"} if d.answer == "yes" else {"type": "reject", "message": d.reason}
        for d in decisions
    ]
    return Command(resume={"decisions": answers})


class Agent:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.resources = AsyncExitStack()

    async def open(self) -> None:
        self.model = self.connect()
        self.graph = create_agent(
            self.model,
            self.tools(),
            system_prompt=self.setup.system_prompt,
            middleware=self.middleware(),
            checkpointer=await self.resources.enter_async_context(self.checkpointer()),
        )

    # The model

    def connect(self, **settings: Any) -> BaseChatModel:
        model, limits = self.setup.model, self.setup.limits
        chat: BaseChatModel = init_chat_model(
            model.name,
            model_provider=model.wire,
            base_url=model.base_url,
            api_key=model.api_key,
            max_tokens=model.max_tokens,
            max_retries=limits.retries,
            timeout=limits.timeout_s,
            # The default on a provider's own API, which a custom base URL would switch off.
            require_finish_signal=True,
            **settings,
        )
        return chat

    # Tools and approval

    def tools(self) -> list[BaseTool]:
        return [
            tool(function, parse_docstring=True, error_on_invalid_docstring=False)
            for function in self.setup.tools
        ]

    def middleware(self) -> list[Middleware]:
        return [
            HumanInTheLoopMiddleware(dict.fromkeys(self.setup.needs_approval, True)),
            ModelCallLimitMiddleware(run_limit=self.setup.limits.model_calls),
        ]

    def decide(self, interrupts: Sequence[Interrupt]) -> list[Decision]:
        return [self.setup.approve(call) for call in calls_in(interrupts)]

    # A turn

    async def answer(self, thread: str, message: str) -> str:
        if paused := (await self.graph.aget_state(self.config(thread))).interrupts:
            # Stop before the model, so that it reads the calls' results and the message together.
            await self.run(thread, resume(self.decide(paused)), interrupt_before=["model"])
        return await self.finish(thread, {"messages": [HumanMessage(message)]})

    async def finish(self, thread: str, start: Any) -> str:
        output = await self.run(thread, start)
        while output.interrupts and not should_pause(decisions := self.decide(output.interrupts)):
            output = await self.run(thread, resume(decisions))
        return str(output.value["messages"][-1].text)

    async def run(self, thread: str, start: Any, **settings: Any) -> GraphOutput[Any]:
        modes: list[StreamMode] = ["values", "messages"] if self.setup.model.stream else ["values"]
        async for part in self.graph.astream(
            start, self.config(thread), stream_mode=modes, version="v2", **settings
        ):
            if part["type"] == "values":
                output = GraphOutput(part["data"], part["interrupts"])
            elif part["type"] == "messages" and part["data"][1]["langgraph_node"] == "model":
                self.setup.show(part["data"][0].text)
        return output

    # Saved state

    def config(self, thread: str) -> RunnableConfig:
        return {"configurable": {"thread_id": thread}}

    def checkpointer(self) -> AbstractAsyncContextManager[BaseCheckpointSaver[Any]]:
        return AsyncSqliteSaver.from_conn_string(str(self.setup.state_dir / "checkpoints.sqlite"))

    async def recover(self, thread: str) -> str | None:
        state = await self.graph.aget_state(self.config(thread))
        if not state.interrupts:
            return await self.finish(thread, None) if state.tasks else None
        # The crash may have lost an approval. Without a yes, the pause needs the message again.
        decisions = self.decide(state.interrupts)
        is_approved = any(decision.answer == "yes" for decision in decisions)
        return await self.finish(thread, resume(decisions)) if is_approved else None

    async def saved(self, thread: str) -> Saved:
        state = await self.graph.aget_state(self.config(thread))
        messages = [message.model_dump(mode="json") for message in state.values.get("messages", [])]
        return Saved(messages, calls_in(state.interrupts))

    async def close(self) -> None:
        await self.resources.aclose()
