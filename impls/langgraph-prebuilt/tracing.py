"""GenAI spans from OpenTelemetry's instrumentation for LangChain."""

import asyncio
import os
from collections.abc import Awaitable
from typing import TypeVar

from opentelemetry.instrumentation.genai.langchain import LangChainInstrumentor
from typing_extensions import override

from agent import Agent
from shared.tracing import provider

Reply = TypeVar("Reply")


class Tracing(Agent):
    @override
    async def open(self) -> None:
        capture = "SPAN_ONLY" if self.setup.options.trace_text else "NO_CONTENT"
        os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = capture
        self.traces = provider(self.setup.options.otlp_url)
        instrumentor = LangChainInstrumentor()  # type: ignore[no-untyped-call]
        instrumentor.instrument(tracer_provider=self.traces)
        self.resources.callback(instrumentor.uninstrument)
        await super().open()

    async def traced(self, turn: Awaitable[Reply]) -> Reply:
        # Each resume after an approval is a new run of the graph, and would start a new trace.
        try:
            with self.traces.get_tracer(__name__).start_as_current_span(
                "invoke_agent turn"
            ) as span:
                span.set_attribute("gen_ai.operation.name", "invoke_agent")
                return await turn
        finally:
            await asyncio.to_thread(self.traces.force_flush)

    @override
    async def answer(self, thread: str, message: str) -> str:
        return await self.traced(super().answer(thread, message))

    @override
    async def recover(self, thread: str) -> str | None:
        return await self.traced(super().recover(thread))
