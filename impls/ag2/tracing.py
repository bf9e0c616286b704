"""OpenTelemetry spans from AG2's `TelemetryMiddleware`.

Follows https://docs.ag2.ai/docs/user-guide/telemetry
"""

import asyncio

from ag2.middleware.builtin.telemetry import TelemetryMiddleware
from typing_extensions import override

from agent import Agent
from shared.protocol import Setup
from shared.tracing import provider


class TracedAgent(Agent):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.spans = provider(setup.options.otlp_url)
        telemetry = TelemetryMiddleware(
            tracer_provider=self.spans,
            capture_content=setup.options.trace_text,  # AG2 records message text by default.
            agent_name=self.agent.name,
            provider_name=setup.model.wire,
            model_name=setup.model.name,
        )
        self.agent.insert_middleware(telemetry)

    @override
    async def answer(self, thread: str, message: str) -> str:
        try:
            return await super().answer(thread, message)
        finally:
            await asyncio.to_thread(self.spans.force_flush)
