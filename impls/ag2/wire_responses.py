"""The same agent on the Responses API."""

from typing import Any

from ag2.config import OpenAIResponsesConfig
from typing_extensions import override

from agent import Agent


class ResponsesAgent(Agent):
    @override
    def config(self) -> Any:
        model, limits = self.setup.model, self.setup.limits
        return OpenAIResponsesConfig(
            model.name,
            base_url=model.base_url,
            api_key=model.api_key,
            max_output_tokens=model.max_tokens,
            streaming=model.stream,
            max_retries=limits.retries,
            timeout=limits.timeout_s,
            # AG2 sends a reply back without its id, which OpenAI refuses after stored reasoning.
            store=False,
        )
