"""The same agent on Chat Completions."""

from typing import Any

from openai import AsyncOpenAI
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from typing_extensions import override

from agent import Agent


class OpenAIWire(Agent):
    @override
    def connect(self) -> Model[Any]:
        provider = OpenAIProvider(openai_client=AsyncOpenAI(**self.client_settings()))
        return OpenAIChatModel(self.setup.model.name, provider=provider)
