"""AutoGen's AgentChat: an AssistantAgent, with each thread's `save_state` in a JSON file.

Follows tutorial/agents.html, tutorial/models.html and tutorial/state.html under
https://microsoft.github.io/autogen/stable/user-guide/agentchat-user-guide/
AssistantAgent has no approval step, so the tool itself asks, as a maintainer advises in
https://github.com/microsoft/autogen/issues/4894
"""

import functools
import json
from collections.abc import Collection, Mapping
from typing import Any

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.base import ChatAgent, TaskResult, Team
from autogen_agentchat.messages import ModelClientStreamingChunkEvent
from autogen_core.model_context import ChatCompletionContext, UnboundedChatCompletionContext
from autogen_core.models import ChatCompletionClient, ModelFamily, ModelInfo
from autogen_core.tools import FunctionTool, StaticWorkbench, Workbench
from autogen_ext.models.anthropic import AnthropicChatCompletionClient

from shared.protocol import Call, Saved, Setup, Tool

# AutoGen's table of models stops in 2025. It refuses a newer name, or guesses that it has no tools.
MODEL_INFO = ModelInfo(
    family=ModelFamily.UNKNOWN,
    function_calling=True,
    vision=True,
    json_output=False,
    structured_output=False,
)


class Agent:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.tools = {tool.__name__: self.register(tool) for tool in setup.tools}
        self.client = self.connect()

    # The model

    def connect(self) -> ChatCompletionClient:
        length = self.setup.model.max_tokens
        return AnthropicChatCompletionClient(max_tokens=length, **self.client_settings())

    def client_settings(self) -> dict[str, Any]:
        model, limits = self.setup.model, self.setup.limits
        return {
            "model": model.name,
            "model_info": MODEL_INFO,
            "base_url": model.base_url,
            "api_key": model.api_key,
            "max_retries": limits.retries,
            "timeout": limits.timeout_s,
        }

    def context(self) -> ChatCompletionContext:
        return UnboundedChatCompletionContext()

    # Tools and approval

    def require_approval(self, call: Call) -> None:
        """Raise unless the call may run. A tool cannot be paused, so pending is a rejection."""
        if call.name in self.setup.needs_approval:
            decision = self.setup.approve(call)
            if decision.answer != "yes":
                raise PermissionError(decision.reason)

    def register(self, tool: Tool) -> FunctionTool:
        @functools.wraps(tool)
        def gated(**arguments: Any) -> str:
            self.require_approval(Call(tool.__name__, arguments))
            return tool(**arguments)

        return FunctionTool(gated, description=tool.__doc__ or "")

    def workbench(self, thread: str, tools: Collection[str]) -> Workbench:
        return StaticWorkbench([self.tools[name] for name in tools])

    # A turn

    def assistant(self, name: str, prompt: str, benches: list[Workbench], **more: Any) -> ChatAgent:
        more.setdefault("model_context", self.context())
        return AssistantAgent(
            name,
            self.client,
            system_message=prompt,
            workbench=benches,
            model_client_stream=self.setup.model.stream,
            # At the limit, one last call words the reply; else it is the raw tool result.
            max_tool_iterations=self.setup.limits.model_calls - 1,
            reflect_on_tool_use=True,
            **more,
        )

    def build(self, thread: str) -> ChatAgent | Team:
        """An AssistantAgent holds one conversation, so each turn gets its own."""
        bench = self.workbench(thread, self.tools)
        return self.assistant("assistant", self.setup.system_prompt, [bench])

    async def run(self, agent: ChatAgent | Team, message: str | None) -> TaskResult:
        async for event in agent.run_stream(task=message):
            if isinstance(event, ModelClientStreamingChunkEvent):
                self.setup.show(event.content)
        assert isinstance(event, TaskResult)
        return event

    async def answer(self, thread: str, message: str) -> str:
        agent = self.build(thread)
        if state := self.load(thread):
            await agent.load_state(state)
        result = await self.run(agent, message)
        self.save(thread, await agent.save_state())
        return result.messages[-1].to_text()

    # Saved state

    def load(self, thread: str) -> dict[str, Any]:
        file = self.setup.state_dir / f"{thread}.json"
        return dict(json.loads(file.read_bytes())) if file.exists() else {}

    def save(self, thread: str, state: Mapping[str, Any]) -> None:
        draft = self.setup.state_dir / f"{thread}.draft"
        draft.write_text(json.dumps(state))  # AutoGen's state carries its own version.
        draft.replace(self.setup.state_dir / f"{thread}.json")

    async def recover(self, thread: str) -> str | None:
        return None  # Only whole turns are saved.

    async def saved(self, thread: str) -> Saved:
        state = self.load(thread)
        return Saved(state["llm_context"]["messages"] if state else [])

    async def close(self) -> None:
        await self.client.close()
