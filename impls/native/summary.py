"""A running summary: once a thread passes its budget, all but its last turn is summarised."""

import json

from typing_extensions import override

from agent import Agent, Message, Prompt
from shared.memory import SUMMARY_PROMPT, redact

CHARS_PER_TOKEN = 4


def _is_said(message: Message) -> bool:
    """Whether the user typed it. A cut there never parts a call from its result."""
    return message["role"] == "user" and isinstance(message["content"], str)


class SummarizingAgent(Agent):
    @override
    async def answer(self, thread: str, message: str) -> str:
        await self.summarize(thread)
        return await super().answer(thread, message)

    async def summarize(self, thread: str) -> None:
        history = self.load(thread)
        tokens = len(json.dumps(history, ensure_ascii=False)) // CHARS_PER_TOKEN
        cut = max((i for i, message in enumerate(history) if _is_said(message)), default=0)
        if tokens <= self.setup.options.summary_tokens or cut <= 1:
            return
        transcript = json.dumps(history[:cut], ensure_ascii=False)
        request = [{"role": "user", "content": transcript}]
        reply = await self.ask(Prompt(SUMMARY_PROMPT, [], request, stream=False))
        latest = self.load(thread)  # Another turn may have been saved meanwhile.
        if reply.text and latest[:cut] == history[:cut]:
            summary = f"Summary of the conversation so far:\n{redact(reply.text)}"
            self.save(thread, [{"role": "user", "content": summary}, *latest[cut:]])
