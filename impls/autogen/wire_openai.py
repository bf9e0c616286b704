"""The same agent on Chat Completions."""

from typing import Any

from autogen_core.models import ChatCompletionClient
from autogen_ext.models.openai import OpenAIChatCompletionClient
from typing_extensions import override

from agent import MODEL_INFO, Agent


class OnOpenAI(Agent):
    @override
    def connect(self) -> ChatCompletionClient:
        model, limits = self.setup.model, self.setup.limits
        # Reasoning models refuse `max_tokens`. AutoGen passes this on, though its types lack it.
        length: dict[str, Any] = {"max_completion_tokens": model.max_tokens}
        return OpenAIChatCompletionClient(
            model=model.name,
            model_info=MODEL_INFO,
            base_url=model.base_url,
            api_key=model.api_key,
            max_retries=limits.retries,
            timeout=limits.timeout_s,
            **length,
        )
