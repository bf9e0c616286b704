"""The same agent on Chat Completions."""

from google.adk.integrations.openai import OpenAILlm
from google.adk.models import BaseLlm
from openai import AsyncOpenAI
from typing_extensions import override

from agent import Agent


class OpenAIWire(Agent):
    @override
    def connect(self) -> BaseLlm:
        model, client = self.setup.model, AsyncOpenAI(**self.client_settings())
        return OpenAILlm(model=model.name, max_tokens=model.max_tokens, client=client)
