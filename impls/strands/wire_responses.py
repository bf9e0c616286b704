"""The same agent on the Responses API."""

from typing import Any

from openai import AsyncOpenAI
from strands.models import Model
from strands.models.openai_responses import OpenAIResponsesModel
from typing_extensions import override

from agent import Agent


class ResponsesWire(Agent):
    @override
    def connect(self) -> Model:
        model = self.setup.model
        return OpenAIResponsesModel(
            client=self.client(),
            model_id=model.name,
            params={"max_output_tokens": model.max_tokens},
        )

    @override
    def client(self) -> Any:
        # Given `client_args` instead, Strands opens a new client for every request.
        return AsyncOpenAI(**self.client_settings())
