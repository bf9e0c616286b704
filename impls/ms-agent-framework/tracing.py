"""GenAI spans, which the framework emits by itself once a tracer provider is set."""

import asyncio
from contextvars import ContextVar
from typing import Any

from agent_framework.observability import enable_instrumentation, get_tracer
from opentelemetry import trace
from typing_extensions import override

from agent import Agent
from shared.protocol import Setup
from shared.tracing import provider

CURRENT = ContextVar[trace.TracerProvider]("provider")


class ProviderOfTheTurn(trace.TracerProvider):
    """The framework uses the global provider, and one process may serve several exporters."""

    @override
    def get_tracer(self, *args: Any, **kwargs: Any) -> trace.Tracer:
        return CURRENT.get(trace.NoOpTracerProvider()).get_tracer(*args, **kwargs)


trace.set_tracer_provider(ProviderOfTheTurn())


class Tracing(Agent):
    def __init__(self, setup: Setup) -> None:
        self.traces = provider(setup.options.otlp_url)
        enable_instrumentation(enable_sensitive_data=setup.options.trace_text)
        super().__init__(setup)

    @override
    async def answer(self, thread: str, message: str) -> str:
        CURRENT.set(self.traces)
        try:
            # An approval ends one run and starts another, and a turn should be one trace.
            with get_tracer().start_as_current_span("turn"):
                return await super().answer(thread, message)
        finally:
            await asyncio.to_thread(self.traces.force_flush)
