"""The same agent on Chat Completions."""

from typing import Any

from openai import AsyncOpenAI
from strands.models import Model
from strands.models.openai import OpenAIModel
from typing_extensions import override

from agent import Agent


class OpenAIWire(Agent):
    @override
    def connect(self) -> Model:
        model = self.setup.model
        return OpenAIModel(
            client=self.client(),
            model_id=model.name,
            stream=model.stream,
            params={"max_completion_tokens": model.max_tokens},
        )

    @override
    def client(self) -> Any:
        # Given `client_args` instead, Strands opens a new client for every request.
        return AsyncOpenAI(**self.client_settings())
