"""A running summary that replaces old turns in the flow's saved state.

CrewAI's `respect_context_window` compacts one request near the model's limit and saves nothing,
so a long thread would be summarised afresh on every turn.
"""

from crewai.flow.conversational import ConversationMessage
from typing_extensions import override

from agent import Agent, Chat
from shared.memory import SUMMARY_PROMPT, redact
from shared.protocol import Setup

CHARS_PER_TOKEN = 4


class SummarisingAgent(Agent):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.summariser = self.connect(stream=False)

    @override
    def reply(self, chat: Chat) -> str:
        messages = chat.state.messages
        size = sum(len(f"{message.content}{message.tool_calls or ''}") for message in messages)
        turns = [index for index, message in enumerate(messages) if message.role == "user"]
        if size > self.setup.options.summary_tokens * CHARS_PER_TOKEN and len(turns) > 1:
            # Cutting where a turn starts never parts a call from its result.
            messages[: turns[-1]] = [self.summarise(messages[: turns[-1]])]
        return super().reply(chat)

    def summarise(self, messages: list[ConversationMessage]) -> ConversationMessage:
        transcript = "\n".join(f"{m.role}: {m.content}" for m in messages if m.content)
        summary = self.summariser.call(
            [{"role": "system", "content": SUMMARY_PROMPT}, {"role": "user", "content": transcript}]
        )
        text = f"Summary of the conversation so far: {redact(str(summary))}"
        return ConversationMessage(role="user", content=text)
