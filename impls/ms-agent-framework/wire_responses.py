"""The same agent on the Responses API, which is what `OpenAIChatClient` speaks."""

from typing import Any

from agent_framework.openai import OpenAIChatClient
from openai import AsyncOpenAI
from typing_extensions import override

from agent import Agent


class ResponsesWire(Agent):
    @override
    def connect(self) -> Any:
        sdk = AsyncOpenAI(**self.client_settings())
        return OpenAIChatClient(model=self.setup.model.name, async_client=sdk)

    @override
    def options(self) -> dict[str, Any]:
        # By default the provider holds the history. Here it stays in the state folder.
        return super().options() | {"store": False}
