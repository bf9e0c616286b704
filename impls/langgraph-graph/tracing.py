"""GenAI spans from OpenTelemetry's LangChain instrumentation, under one span a turn."""

import asyncio
import os

from opentelemetry.instrumentation.genai.langchain import LangChainInstrumentor
from typing_extensions import override

from agent import Agent
from shared.tracing import provider

CAPTURE_TEXT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"


class TracedAgent(Agent):
    @override
    async def open(self) -> None:
        options = self.setup.options
        os.environ[CAPTURE_TEXT] = "SPAN_ONLY" if options.trace_text else "NO_CONTENT"
        self.spans = provider(options.otlp_url)
        callbacks = LangChainInstrumentor()  # type: ignore[no-untyped-call]
        callbacks.instrument(tracer_provider=self.spans)
        self.resources.callback(callbacks.uninstrument)
        await super().open()

    @override
    async def run(self, thread: str, start: object) -> str:
        """A turn with an approval runs the graph twice, so the turn's span is opened here."""
        attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.conversation.id": thread}
        tracer = self.spans.get_tracer(__name__)
        try:
            with tracer.start_as_current_span("invoke_agent graph", attributes=attributes):
                return await super().run(thread, start)
        finally:
            await asyncio.to_thread(self.spans.force_flush)
