"""GenAI spans, which Strands sends to the global tracer provider."""

import asyncio
from typing import Any

from opentelemetry import trace
from typing_extensions import override

from agent import Agent
from shared.protocol import Setup
from shared.tracing import provider


class Switch(trace.NoOpTracer, trace.TracerProvider):
    """The global provider is set once and its tracers are kept, but a worker outlives an Agent."""

    target: trace.Tracer = trace.NoOpTracer()

    @override
    def get_tracer(self, *args: Any, **kwargs: Any) -> trace.Tracer:
        return self

    @override
    def start_span(self, *args: Any, **kwargs: Any) -> trace.Span:
        return self.target.start_span(*args, **kwargs)


GLOBAL = Switch()
trace.set_tracer_provider(GLOBAL)


class Tracing(Agent):
    def __init__(self, setup: Setup) -> None:
        self.traces = provider(setup.options.otlp_url)
        GLOBAL.target = self.traces.get_tracer("strands")
        super().__init__(setup)

    @override
    async def answer(self, thread: str, message: str) -> str:
        try:
            # Settling a call is an invocation of its own, which would start another trace.
            with GLOBAL.start_as_current_span("turn"):
                return await super().answer(thread, message)
        finally:
            await asyncio.to_thread(self.traces.force_flush)
