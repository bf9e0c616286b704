"""The same agent on the Responses API."""

from openai import AsyncOpenAI
from strands.models import Model
from strands.models.openai_responses import OpenAIResponsesModel
from typing_extensions import override

from agent import Agent


class ResponsesWire(Agent):
    @override
    def connect(self) -> Model:
        model = self.setup.model
        # With `client_args`, Strands would open a new client for every request.
        return OpenAIResponsesModel(
            client=AsyncOpenAI(**self.client_settings()),
            model_id=model.name,
            params={"max_output_tokens": model.max_tokens},
        )
