"""A persisted conversational Flow around a CrewAI Agent, with approval in a tool hook.

Follows https://docs.crewai.com/en/guides/flows/conversational-flows,
https://docs.crewai.com/en/concepts/agents and https://docs.crewai.com/en/learn/tool-hooks
"""

import asyncio
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any

import crewai
from crewai.flow import ConversationConfig, ConversationState, Flow, listen, persist
from crewai.flow.persistence import SQLiteFlowPersistence
from crewai.hooks import HookAborted, InterceptionPoint, ToolCallHookContext
from crewai.hooks.dispatch import HookFn, scoped_hooks
from crewai.lite_agent_output import LiteAgentOutput
from crewai.tools import BaseTool, tool
from crewai.utilities.types import LLMMessage

from shared.protocol import Call, Saved, Setup

Chat = Flow[ConversationState]
refusal: ContextVar[str | None] = ContextVar("refusal", default=None)


def chat_flow(store: SQLiteFlowPersistence, reply: Callable[[Chat], str]) -> partial[Any]:
    @ConversationConfig(trace_scope="turn")
    class ChatFlow(Flow[ConversationState]):
        def route_turn(self, context: dict[str, Any]) -> str:
            return "agent"

        @persist(store)
        @listen("agent")
        def handle_agent(self) -> str:
            text = reply(self)
            self.append_assistant_message(text)
            return text

    # `@persist` on a method only saves. A flow restores from the store that it is built with.
    return partial(ChatFlow, persistence=store)


class Agent:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.llm = self.connect()
        self.tools: list[BaseTool] = [tool(function) for function in setup.tools]
        self.store = SQLiteFlowPersistence(str(setup.state_dir / "flows.db"))
        self.flow = chat_flow(self.store, self.reply)

    # The model

    def connect(self, **settings: Any) -> crewai.BaseLLM:
        model, limits = self.setup.model, self.setup.limits
        shared: dict[str, Any] = {
            "provider": "anthropic",
            "base_url": model.base_url,
            "api_key": model.api_key,
            "max_tokens": model.max_tokens,
            "stream": model.stream,
            "max_retries": limits.retries,
            "timeout": limits.timeout_s,
        }
        return crewai.LLM(model.name, **shared | settings)

    def hire(self, **settings: Any) -> crewai.Agent:
        shared = {
            "role": "an assistant",
            "goal": "Help the user.",
            "backstory": self.setup.system_prompt,
            "llm": self.llm,
            "tools": self.tools,
            # After `max_iter` calls CrewAI makes one more, to ask for a final answer.
            "max_iter": self.setup.limits.model_calls - 1,
        }
        return crewai.Agent(**shared | settings)

    # Tools and approval

    def hooks(self) -> dict[InterceptionPoint, list[HookFn]]:
        return {
            InterceptionPoint.PRE_TOOL_CALL: [self.gate],
            InterceptionPoint.POST_TOOL_CALL: [self.explain],
        }

    def gate(self, context: ToolCallHookContext) -> None:
        refusal.set(None)
        if context.tool_name in self.setup.needs_approval:
            decision = self.setup.approve(Call(context.tool_name, context.tool_input))
            # A hook can block a call but not pause it, so a pending call is rejected too.
            if decision.answer != "yes":
                refusal.set(decision.reason)
                raise HookAborted(decision.reason)

    def explain(self, context: ToolCallHookContext) -> str | None:
        """Replace CrewAI's fixed text for a blocked call with the reason."""
        return refusal.get()

    # A turn

    def reply(self, chat: Chat) -> str:
        return self.work(chat.conversation_messages)

    def work(self, messages: list[LLMMessage]) -> str:
        output = self.hire().kickoff(messages)
        assert isinstance(output, LiteAgentOutput)  # A coroutine only in async methods.
        return output.raw

    def turn(self, thread: str, message: str) -> str:
        with scoped_hooks(self.hooks()):
            if not self.setup.model.stream:
                return str(self.flow().handle_turn(message, session_id=thread))
            with self.flow().stream_turn(message, session_id=thread) as stream:
                for frame in stream.llm:
                    if frame.content and not frame.data.get("tool_call"):
                        self.setup.show(frame.content)
            return str(stream.result)

    async def answer(self, thread: str, message: str) -> str:
        return await asyncio.to_thread(self.turn, thread, message)

    # Saved state

    async def recover(self, thread: str) -> str | None:
        return None  # Only whole turns are saved.

    async def saved(self, thread: str) -> Saved:
        return Saved((self.store.load_state(thread) or {}).get("messages", []))
