"""Long-term preferences, in the `user:` state that outlives a session."""

from typing import Any

from google.adk.agents.callback_context import CallbackContext
from google.adk.apps import App
from google.adk.models import LlmRequest
from google.adk.plugins import BasePlugin
from google.adk.tools import FunctionTool, ToolContext
from typing_extensions import override

from agent import Agent
from shared.memory import preference_tool, recall


class Recall(BasePlugin):
    """Its name is the key of the state that it adds to the instructions."""

    @override
    async def before_model_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest
    ) -> None:
        if preferences := callback_context.state.get(self.name):
            llm_request.append_instructions([recall(preferences).lstrip()])


class Preferences(Agent):
    @property
    def key(self) -> str:
        # A thread opens with or without a user, so all share one ADK user and the key has the name.
        return f"user:preferences:{self.setup.options.user}"

    @override
    def tools(self) -> list[Any]:
        def guardar_preferencia(preferencia: str, tool_context: ToolContext) -> str:
            def save(kept: str) -> None:
                tool_context.state[self.key] = [*tool_context.state.get(self.key, []), kept]

            return preference_tool(save)(preferencia)

        guardar_preferencia.__doc__ = preference_tool(print).__doc__
        return [*super().tools(), FunctionTool(guardar_preferencia)]

    @override
    def app(self) -> App:
        app = super().app()
        app.plugins.append(Recall(self.key))
        return app
