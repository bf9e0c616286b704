"""The same agent on OpenAI's Responses API."""

from typing import Any

from crewai import BaseLLM

from agent import Agent


class ResponsesAgent(Agent):
    def connect(self, **settings: Any) -> BaseLLM:
        return super().connect(provider="openai", api="responses", **settings)
