"""The same agent on OpenAI's Responses API."""

from typing import Any

from crewai import BaseLLM
from typing_extensions import override

from agent import Agent


class ResponsesAgent(Agent):
    @override
    def connect(self, **settings: Any) -> BaseLLM:
        return super().connect(provider="openai", api="responses", **settings)
