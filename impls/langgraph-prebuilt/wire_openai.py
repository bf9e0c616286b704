"""The same agent on Chat Completions: `init_chat_model` picks `ChatOpenAI`."""

from typing import Any

from langchain.chat_models import BaseChatModel
from typing_extensions import override

from agent import Agent


class OpenAIWire(Agent):
    @override
    def connect(self, **settings: Any) -> BaseChatModel:
        # With a base URL of its own, ChatOpenAI asks for a stream's token counts only if told to.
        return super().connect(use_responses_api=False, stream_usage=True, **settings)
