"""The same agent on Chat Completions."""

from typing import Any

from autogen_core.models import ChatCompletionClient
from autogen_ext.models.openai import OpenAIChatCompletionClient
from typing_extensions import override

from agent import Agent


class OnOpenAI(Agent):
    @override
    def connect(self) -> ChatCompletionClient:
        # Reasoning models refuse `max_tokens`. AutoGen passes this on, though its types lack it.
        length: dict[str, Any] = {"max_completion_tokens": self.setup.model.max_tokens}
        return OpenAIChatCompletionClient(**length, **self.client_settings())
