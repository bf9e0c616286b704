"""The same agent on the Responses API: `init_chat_model` picks `ChatOpenAI`."""

from typing import Any

from langchain.chat_models import BaseChatModel, init_chat_model
from typing_extensions import override

from agent import Agent


class ResponsesWire(Agent):
    @override
    def connect(self, **settings: Any) -> BaseChatModel:
        model, limits = self.setup.model, self.setup.limits
        chat: BaseChatModel = init_chat_model(
            model.name,
            model_provider="openai",
            use_responses_api=True,
            base_url=model.base_url,
            api_key=model.api_key,
            max_tokens=model.max_tokens,
            max_retries=limits.retries,
            timeout=limits.timeout_s,
            require_finish_signal=True,  # The default at OpenAI's own address.
            **settings,
        )
        return chat
