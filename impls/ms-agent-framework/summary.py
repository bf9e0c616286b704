"""A running summary, by a `CompactionProvider` with the framework's `SummarizationStrategy`."""

from collections.abc import Awaitable, Callable

from agent_framework import (
    CharacterEstimatorTokenizer,
    ChatContext,
    ChatResponse,
    CompactionProvider,
    ContextProvider,
    Message,
    SummarizationStrategy,
    chat_middleware,
    included_messages,
    included_token_count,
)
from typing_extensions import override

from agent import Agent
from shared.memory import SUMMARY_PROMPT, redact


class Summary(Agent):
    @override
    def providers(self) -> list[ContextProvider]:
        @chat_middleware
        async def write(context: ChatContext, call_next: Callable[[], Awaitable[None]]) -> None:
            context.options = {**(context.options or {}), **self.options()}
            await call_next()
            if isinstance(context.result, ChatResponse):
                context.result.messages = [Message("assistant", [redact(context.result.text)])]

        writer = self.connect()
        writer.chat_middleware.append(write)

        async def when_long(messages: list[Message]) -> bool:
            """The strategy counts messages, so it is told to keep those of the last turn."""
            if included_token_count(messages) <= self.setup.options.summary_tokens:
                return False
            said = [i for i, m in enumerate(messages) if m.role == "user" and m.text]
            keep = len(messages) - max(said, default=0)
            strategy = SummarizationStrategy(
                client=writer, prompt=SUMMARY_PROMPT, target_count=keep, threshold=0
            )
            changed = await strategy(messages)
            messages[:] = included_messages(messages)  # It only marks what the summary replaces.
            return changed

        compaction = CompactionProvider(
            after_strategy=when_long, tokenizer=CharacterEstimatorTokenizer()
        )
        # After a run the providers are called last to first, and the history must be saved by then.
        return [compaction, *super().providers()]
