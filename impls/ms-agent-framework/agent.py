"""A Microsoft Agent Framework agent with tool approvals, and each session in a `FileSessionStore`.

Follows https://learn.microsoft.com/en-us/agent-framework/agents/tools/tool-approval and the sample
function_tool_with_approval_and_sessions.py in https://github.com/microsoft/agent-framework .
"""

from typing import Any

import agent_framework
from agent_framework import (
    AgentResponse,
    AgentSession,
    Content,
    ContextProvider,
    FileSessionStore,
    FunctionTool,
    InMemoryHistoryProvider,
    Message,
    MiddlewareTypes,
    tool,
)

from shared.protocol import Call, Decision, Saved, Setup, should_pause


def call_in(request: Content) -> Call:
    call = request.function_call or request
    return Call(call.name or "", call.parse_arguments() or {})


def last_reply(messages: list[Message]) -> AgentResponse:
    """On Responses, one reply of the model can be several messages."""
    start = max((i + 1 for i, m in enumerate(messages) if m.role != "assistant"), default=0)
    return AgentResponse(messages=messages[start:])


class Agent:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.store = FileSessionStore(setup.state_dir / "sessions")
        self.history = InMemoryHistoryProvider()
        self.client = self.connect()
        # After its last iteration the loop makes one more call, with tools off.
        self.client.function_invocation_configuration["max_iterations"] = (
            setup.limits.model_calls - 1 or 1
        )
        self.agent = agent_framework.Agent[Any](
            self.client,
            setup.system_prompt,
            name="agent",
            tools=self.tools(),
            context_providers=self.providers(),
            middleware=self.middleware(),
            default_options=self.options(),
        )

    # The model

    def connect(self) -> Any:
        # Imported here, so that a worker on another wire does not load this SDK.
        from agent_framework.anthropic import AnthropicClient
        from anthropic import AsyncAnthropic

        sdk = AsyncAnthropic(**self.client_settings())
        return AnthropicClient(model=self.setup.model.name, anthropic_client=sdk)

    def client_settings(self) -> dict[str, Any]:
        return {
            "base_url": self.setup.model.base_url,
            "api_key": self.setup.model.api_key,
            "max_retries": self.setup.limits.retries,
            "timeout": self.setup.limits.timeout_s,
        }

    def options(self) -> dict[str, Any]:
        return {"max_tokens": self.setup.model.max_tokens}

    def middleware(self) -> list[MiddlewareTypes]:
        return []

    async def run(self, session: AgentSession, given: list[Message], **more: Any) -> AgentResponse:
        if not self.setup.model.stream:
            return await self.agent.run(given, session=session, stream=False, **more)
        stream = self.agent.run(given, session=session, stream=True, **more)
        async for update in stream:
            if update.text:
                self.setup.show(update.text)
        return await stream.get_final_response()

    # Tools and approval

    def tools(self) -> list[FunctionTool]:
        guarded = self.setup.needs_approval
        return [
            tool(f, approval_mode="always_require" if f.__name__ in guarded else "never_require")
            for f in self.setup.tools
        ]

    def ask(self, requests: list[Content]) -> list[Decision]:
        return [self.setup.approve(call_in(request)) for request in requests]

    def settle(self, requests: list[Content], decisions: list[Decision]) -> Message:
        """An approval response carries no reason: the model reads the framework's own words."""
        pairs = zip(requests, decisions, strict=True)
        return Message(
            "user", [r.to_function_approval_response(d.answer == "yes") for r, d in pairs]
        )

    # A turn

    async def answer(self, thread: str, message: str) -> str:
        session = await self.load(thread)
        paused = await self.paused(session)
        decisions = self.ask(paused)
        # Decisions get a run of their own: a message beside them would part call from result.
        reply = await self.finish(session, [self.settle(paused, decisions)]) if paused else ""
        if not any(decision.answer == "yes" for decision in decisions):
            reply = await self.finish(session, [Message("user", [message])])
        await self.store.set(thread, session)
        return reply

    async def finish(self, session: AgentSession, given: list[Message]) -> str:
        response = await self.run(session, given)
        while requests := response.user_input_requests:
            if should_pause(decisions := self.ask(requests)):
                break
            response = await self.run(session, [self.settle(requests, decisions)])
        return last_reply(response.messages).text

    # Saved state

    def providers(self) -> list[ContextProvider]:
        return [self.history]

    async def load(self, thread: str) -> AgentSession:
        return await self.store.get(thread) or self.agent.create_session(session_id=thread)

    async def messages(self, session: AgentSession) -> list[Message]:
        state = session.state.get(self.history.source_id)
        return await self.history.get_messages(session.session_id, state=state)

    async def paused(self, session: AgentSession) -> list[Content]:
        return last_reply(await self.messages(session)).user_input_requests

    async def recover(self, thread: str) -> str | None:
        return None  # A turn is saved only when it ends.

    async def saved(self, thread: str) -> Saved:
        session = await self.load(thread)
        messages = [message.to_dict() for message in await self.messages(session)]
        return Saved(messages, [call_in(request) for request in await self.paused(session)])
