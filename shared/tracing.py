"""Where an impl's spans go. Only `tracing.py` files import this: it needs the OpenTelemetry SDK."""

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor


def provider(otlp_url: str) -> TracerProvider:
    """Spans are sent in batches, so call `force_flush` at the end of each turn."""
    traces = TracerProvider(resource=Resource.create({"service.name": "compare"}))
    traces.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint=otlp_url)))
    return traces
