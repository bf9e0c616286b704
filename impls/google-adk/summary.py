"""A running summary, by ADK's event compaction."""

from google.adk.apps import App
from google.adk.apps.app import EventsCompactionConfig
from google.adk.apps.llm_event_summarizer import LlmEventSummarizer
from google.adk.events import Event
from typing_extensions import override

from agent import Agent
from shared.memory import SUMMARY_PROMPT, redact

FIXED_TOKENS = 1000
"""The threshold also counts the instructions and the tools, which no summary shortens."""


class RedactingSummarizer(LlmEventSummarizer):
    @override
    async def maybe_summarize_events(self, *, events: list[Event]) -> Event | None:
        summary = await super().maybe_summarize_events(events=events)
        if summary and summary.actions.compaction:
            for part in summary.actions.compaction.compacted_content.parts or []:
                part.text = part.text and redact(part.text)
        return summary


class Summary(Agent):
    @override
    def app(self) -> App:
        app = super().app()
        prompt = SUMMARY_PROMPT + "\n\n{conversation_history}"
        app.events_compaction_config = EventsCompactionConfig(
            summarizer=RedactingSummarizer(self.model, prompt),
            token_threshold=FIXED_TOKENS + self.setup.options.summary_tokens,
            event_retention_size=4,
        )
        return app
