"""The same agent on the Responses API."""

from typing import Any

from openai import AsyncOpenAI
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider
from typing_extensions import override

from agent import Agent


class ResponsesWire(Agent):
    @override
    def connect(self) -> Model[Any]:
        provider = OpenAIProvider(openai_client=AsyncOpenAI(**self.client_settings()))
        return OpenAIResponsesModel(self.setup.model.name, provider=provider)
