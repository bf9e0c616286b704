"""CrewAI's own OpenTelemetry spans, sent to an OTLP endpoint instead of its hosted service."""

from uuid import uuid4

from crewai.telemetry.tracing import telemetry_session
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from typing_extensions import override

from agent import Agent


class TracedAgent(Agent):
    @override
    def turn(self, thread: str, message: str) -> str:
        # The session flushes and closes its exporter when the turn ends. Its spans always hold
        # message text, which the runner's relay removes unless `--trace-text` is given.
        with telemetry_session(
            kickoff_id=str(uuid4()),
            automation_name="compare",
            exporters=[OTLPSpanExporter(self.setup.options.otlp_url)],
            resource=Resource.create({"service.name": "compare"}),
            attributes={"gen_ai.conversation.id": thread},
        ):
            return super().turn(thread, message)
