"""The same agent on OpenAI's Chat Completions."""

from typing import Any

from crewai import BaseLLM
from typing_extensions import override

from agent import Agent


class OpenAIAgent(Agent):
    @override
    def connect(self, **settings: Any) -> BaseLLM:
        # OpenAI's reasoning models refuse `max_tokens`; CrewAI prefers this one when both are set.
        limit = self.setup.model.max_tokens
        return super().connect(
            provider="openai", api="completions", max_completion_tokens=limit, **settings
        )
