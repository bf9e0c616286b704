"""A running summary, as a model context of our own.

AutoGen's contexts only drop messages, by count or by tokens; none of them summarises.
"""

from collections.abc import Mapping
from typing import Any

from autogen_core.model_context import ChatCompletionContext, UnboundedChatCompletionContext
from autogen_core.models import ChatCompletionClient, LLMMessage, SystemMessage, UserMessage
from typing_extensions import override

from agent import Agent
from shared.memory import SUMMARY_PROMPT, redact

CHARS_PER_TOKEN = 4  # The client's own count_tokens downloads a vocabulary.


def transcript(messages: list[LLMMessage]) -> str:
    return "\n".join(message.model_dump_json(exclude_none=True) for message in messages)


class SummarizingContext(UnboundedChatCompletionContext):
    def __init__(self, client: ChatCompletionClient, budget: int) -> None:
        super().__init__()
        self.client, self.budget = client, budget

    async def load_state(self, state: Mapping[str, Any]) -> None:
        """Runs once a turn. Cuts at the user's last message, so no call loses its result."""
        await super().load_state(state)
        history = await self.get_messages()
        said = (
            i for i, m in enumerate(history) if isinstance(m, UserMessage) and m.source == "user"
        )
        cut = max(said, default=0)
        if cut <= 1 or len(transcript(history)) <= self.budget * CHARS_PER_TOKEN:
            return
        earlier = UserMessage(content=transcript(history[:cut]), source="user")
        reply = await self.client.create([SystemMessage(content=SUMMARY_PROMPT), earlier])
        if isinstance(reply.content, str) and reply.content.strip():
            summary = f"Summary of the conversation so far:\n{redact(reply.content)}"
            await self.clear()
            for message in (UserMessage(content=summary, source="summary"), *history[cut:]):
                await self.add_message(message)


class Summarizing(Agent):
    @override
    def context(self) -> ChatCompletionContext:
        return SummarizingContext(self.client, self.setup.options.summary_tokens)
