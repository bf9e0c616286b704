"""Chat Completions: `OpenAIConfig`, where `OpenAIResponsesConfig` would use the Responses API."""

from ag2.config import OpenAIConfig
from typing_extensions import override

from agent import Agent


class OpenAIAgent(Agent):
    @override
    def config(self) -> OpenAIConfig:
        model, limits = self.setup.model, self.setup.limits
        return OpenAIConfig(
            model.name,
            base_url=model.base_url,
            api_key=model.api_key,
            max_completion_tokens=model.max_tokens,
            streaming=model.stream,
            max_retries=limits.retries,
            timeout=limits.timeout_s,
        )
