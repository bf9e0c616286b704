"""GenAI spans, from Pydantic AI's own `Instrumentation`."""

import asyncio

from pydantic_ai import InstrumentationSettings
from pydantic_ai.capabilities import Instrumentation
from typing_extensions import override

from agent import Agent, Capability
from shared.tracing import provider


class Tracing(Agent):
    @override
    def capabilities(self) -> list[Capability]:
        self.traces = provider(self.setup.options.otlp_url)
        settings = InstrumentationSettings(
            tracer_provider=self.traces, include_content=self.setup.options.trace_text
        )
        return [*super().capabilities(), Instrumentation(settings)]

    @override
    async def answer(self, thread: str, message: str) -> str:
        try:
            return await super().answer(thread, message)
        finally:
            await asyncio.to_thread(self.traces.force_flush)
