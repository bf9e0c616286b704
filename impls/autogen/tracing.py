"""AutoGen's own agent and tool spans. It has none for model calls, so the SDK is instrumented.

Follows https://microsoft.github.io/autogen/stable/user-guide/agentchat-user-guide/tracing.html
"""

import asyncio
import os
from typing import Any

from opentelemetry import trace
from opentelemetry.instrumentation.genai.anthropic import AnthropicInstrumentor
from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor
from typing_extensions import override

from agent import Agent
from shared.protocol import Setup
from shared.tracing import provider

CAPTURE_TEXT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"


class Switch(trace.TracerProvider):
    """AutoGen uses the global provider, which can be set once, and a worker outlives an Agent."""

    target: trace.TracerProvider = trace.NoOpTracerProvider()

    def get_tracer(self, *args: Any, **kwargs: Any) -> trace.Tracer:
        return self.target.get_tracer(*args, **kwargs)


GLOBAL = Switch()
trace.set_tracer_provider(GLOBAL)
# A team's runtime would add spans for its message bus, with whole messages in them.
os.environ["AUTOGEN_DISABLE_RUNTIME_TRACING"] = "true"


class Traced(Agent):
    def __init__(self, setup: Setup) -> None:
        os.environ[CAPTURE_TEXT] = "SPAN_ONLY" if setup.options.trace_text else "NO_CONTENT"
        GLOBAL.target = self.traces = provider(setup.options.otlp_url)
        sdk = AnthropicInstrumentor if setup.model.wire == "anthropic" else OpenAIInstrumentor
        self.sdk = sdk()
        self.sdk.instrument(tracer_provider=self.traces)
        super().__init__(setup)

    @override
    async def answer(self, thread: str, message: str) -> str:
        """One parent, or `create_agent`, a summary and each team member would start a trace."""
        attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.conversation.id": thread}
        tracer = self.traces.get_tracer(__name__)
        try:
            with tracer.start_as_current_span("invoke_agent", attributes=attributes):
                return await super().answer(thread, message)
        finally:
            await asyncio.to_thread(self.traces.force_flush)

    @override
    async def close(self) -> None:
        await super().close()
        self.sdk.uninstrument()
        self.traces.shutdown()
