"""The same agent on Chat Completions."""

from openai import AsyncOpenAI
from strands.models import Model
from strands.models.openai import OpenAIModel
from typing_extensions import override

from agent import Agent


class OpenAIWire(Agent):
    @override
    def connect(self) -> Model:
        model = self.setup.model
        # With `client_args`, Strands would open a new client for every request.
        return OpenAIModel(
            client=AsyncOpenAI(**self.client_settings()),
            model_id=model.name,
            stream=model.stream,
            params={"max_completion_tokens": model.max_tokens},
        )
