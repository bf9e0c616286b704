"""A running summary, through AG2's compaction.

Follows https://docs.ag2.ai/docs/user-guide/advanced/compaction
"""

from dataclasses import replace

import ag2
from ag2 import Context, KnowledgeConfig
from ag2.compact import CompactionSummary, CompactTrigger
from ag2.events import BaseEvent, ModelRequest, ModelResponse, ToolResultsEvent, render_for_prompt
from ag2.knowledge import KnowledgeStore
from typing_extensions import override

from agent import Agent
from shared.memory import SUMMARY_PROMPT, redact

# The stream also holds each call and result on its own, which would say everything twice.
_TRANSCRIPT = (CompactionSummary, ModelRequest, ModelResponse, ToolResultsEvent)


class SummarizingAgent(Agent):
    @override
    def knowledge(self) -> KnowledgeConfig:
        config = self.config().copy(streaming=False)
        self.summarizer = ag2.Agent("summarizer", SUMMARY_PROMPT, config=config)
        trigger = CompactTrigger(max_tokens=self.setup.options.summary_tokens)
        return replace(super().knowledge(), compact=self, compact_trigger=trigger)

    async def compact(
        self, events: list[BaseEvent], context: Context, store: KnowledgeStore | None
    ) -> list[BaseEvent]:
        """Summarise all but the last turn.

        The built-in `SummarizeCompact` takes no prompt. It also files what it drops in the event
        log, from which the next turn would load it again.
        """
        cut = max(i for i, event in enumerate(events) if isinstance(event, ModelRequest))
        old = [event for event in events[:cut] if isinstance(event, _TRANSCRIPT)]
        if not old:
            return events
        reply = await self.summarizer.ask("\n".join(map(render_for_prompt, old)))
        if not reply.body:
            return events
        return [CompactionSummary(summary=redact(reply.body), event_count=cut), *events[cut:]]
