"""A running summary, by the context manager's `Offload.summarize`."""

from typing import Any

from strands.context_manager import ContextState, Offload
from typing_extensions import override

from agent import Agent
from shared.memory import SUMMARY_PROMPT, redact

LEAST_THRESHOLD = 1000
"""Strands takes no lower one. It counts the instructions and tools, which are about this long."""


class RedactSummaries:
    name = "redact-summaries"

    async def apply(self, context: ContextState) -> bool:
        for message in context.messages:
            for block in message["content"]:
                if "offloaded" in block and "text" in block:
                    block["text"] = redact(block["text"])
        return False  # It frees no room.


class Summary(Agent):
    @override
    def strategies(self) -> list[Any]:
        summarise = Offload.summarize("*", {"system_prompt": SUMMARY_PROMPT}).when(
            context_utilization=LEAST_THRESHOLD + self.setup.options.summary_tokens,
            preserve_recent=4,
        )
        return [summarise, RedactSummaries(), *super().strategies()]
