"""The same agent on the Responses API, which is the SDK's default."""

from agents import Model, ModelSettings, OpenAIResponsesModel
from typing_extensions import override

from agent import Agent


class ResponsesWire(Agent):
    @override
    def connect(self) -> Model:
        return OpenAIResponsesModel(self.setup.model.name, self.client)

    @override
    def settings(self) -> ModelSettings:
        # The session holds the whole history, reasoning included, so the provider need keep none.
        stateless = ModelSettings(store=False, response_include=["reasoning.encrypted_content"])
        return super().settings().resolve(stateless)
