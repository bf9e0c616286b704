"""OpenTelemetry spans under the GenAI conventions, written by hand so that both wires have them."""

import asyncio
import json

from opentelemetry.trace import SpanKind
from typing_extensions import override

from agent import Agent, Prompt, Reply
from shared.protocol import Call, Setup
from shared.tracing import provider

OPERATION = "gen_ai.operation.name"


class TracedAgent(Agent):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.spans = provider(setup.options.otlp_url)
        self.span = self.spans.get_tracer("native").start_as_current_span

    @override
    async def answer(self, thread: str, message: str) -> str:
        attributes = {OPERATION: "invoke_agent", "gen_ai.conversation.id": thread}
        try:
            with self.span("invoke_agent assistant", attributes=attributes):
                return await super().answer(thread, message)
        finally:
            await asyncio.to_thread(self.spans.force_flush)

    @override
    async def ask(self, prompt: Prompt) -> Reply:
        model = self.setup.model
        attributes = {
            OPERATION: "chat",
            "gen_ai.provider.name": model.wire,
            "gen_ai.request.model": model.name,
        }
        with self.span(f"chat {model.name}", kind=SpanKind.CLIENT, attributes=attributes) as span:
            reply = await super().ask(prompt)
            if self.setup.options.trace_text:
                span.set_attribute("gen_ai.input.messages", json.dumps(prompt.history))
                span.set_attribute("gen_ai.output.messages", json.dumps([reply.message]))
            return reply

    @override
    async def run(self, call: Call) -> str:
        attributes = {OPERATION: "execute_tool", "gen_ai.tool.name": call.name}
        with self.span(f"execute_tool {call.name}", attributes=attributes) as span:
            result = await super().run(call)
            if self.setup.options.trace_text:
                span.set_attribute("gen_ai.tool.call.arguments", json.dumps(call.arguments))
                span.set_attribute("gen_ai.tool.call.result", result)
            return result
