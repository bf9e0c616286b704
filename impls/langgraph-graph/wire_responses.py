"""The same graph on the Responses API."""

from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_openai import ChatOpenAI
from pydantic import SecretStr
from typing_extensions import override

from agent import Agent


class ResponsesAgent(Agent):
    @override
    def connect(self, **settings: Any) -> BaseChatModel:
        model, limits = self.setup.model, self.setup.limits
        return ChatOpenAI(
            model=model.name,
            base_url=model.base_url,
            api_key=SecretStr(model.api_key),
            max_completion_tokens=model.max_tokens,
            max_retries=limits.retries,
            timeout=limits.timeout_s,
            use_responses_api=True,
            require_finish_signal=True,  # The default at OpenAI's own address.
            **settings,
        )
