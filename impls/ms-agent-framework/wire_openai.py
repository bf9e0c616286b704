"""The same agent on Chat Completions."""

from typing import Any

from agent_framework.openai import OpenAIChatCompletionClient
from openai import AsyncOpenAI
from typing_extensions import override

from agent import Agent


class OpenAIWire(Agent):
    @override
    def connect(self) -> Any:
        sdk = AsyncOpenAI(**self.client_settings())
        return OpenAIChatCompletionClient(model=self.setup.model.name, async_client=sdk)
