"""The same agent on the Responses API."""

from google.adk.integrations.openai import OpenAIResponsesLlm
from google.adk.models import BaseLlm
from openai import AsyncOpenAI
from typing_extensions import override

from agent import Agent


class ResponsesWire(Agent):
    @override
    def connect(self) -> BaseLlm:
        model, client = self.setup.model, AsyncOpenAI(**self.client_settings())
        limit = {"max_output_tokens": model.max_tokens}
        return OpenAIResponsesLlm(model=model.name, client=client, extra_request_args=limit)
