"""Takes text out of spans. Each framework hides it somewhere else, so only known fields stay."""

import re
from collections.abc import MutableSequence

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span

_LABELS = re.compile(
    r"gen_ai\.(operation\.name|provider\.name|system|conversation\.id|output\.type|workflow\.name"
    r"|agent\.(id|name)|tool\.(name|type|call\.id)|request\.model"
    r"|response\.(id|model|finish_reasons))"
    r"|(error|exception)\.type|server\.address|mcp\.(method\.name|protocol\.version)"
    r"|service\.(name|version|instance\.id)|telemetry\.sdk\.\w+|http\.request\.method"
)
_FIGURES = re.compile(
    r"gen_ai\.(usage|aggregated_usage|request|response)\.[\w.]+"
    r"|server\.port|http\.response\.status_code|operation\.cost"
)
_CODE_NAME = re.compile(r"[\w./:@()-]{1,100}( [\w./:@()-]{1,100}){0,2}", re.ASCII)


def remove_text(batch: ExportTraceServiceRequest) -> None:
    for source in batch.resource_spans:
        _keep_known(source.resource.attributes)
        for scope in source.scope_spans:
            _keep_known(scope.scope.attributes)
            for span in scope.spans:
                _redact(span)


def _redact(span: Span) -> None:
    span.dropped_attributes_count += _keep_known(span.attributes)
    span.status.ClearField("message")  # An error's message often quotes the arguments.
    if not _CODE_NAME.fullmatch(span.name):
        labels = {pair.key: pair.value.string_value for pair in span.attributes}
        target = labels.get("gen_ai.tool.name") or labels.get("gen_ai.agent.name", "")
        span.name = f"{labels.get('gen_ai.operation.name', 'span')} {target}".strip()
    for event in span.events:
        event.dropped_attributes_count += _keep_known(event.attributes)
        if not _CODE_NAME.fullmatch(event.name):
            event.name = "event"
    for link in span.links:
        link.dropped_attributes_count += _keep_known(link.attributes)


def _keep_known(attributes: MutableSequence[KeyValue]) -> int:
    """Returns how many were removed."""
    unknown = [index for index, pair in enumerate(attributes) if not _is_known(pair)]
    for index in reversed(unknown):
        del attributes[index]
    return len(unknown)


def _is_known(pair: KeyValue) -> bool:
    is_figure = pair.value.WhichOneof("value") in ("int_value", "double_value", "bool_value")
    return bool(_LABELS.fullmatch(pair.key) or (is_figure and _FIGURES.fullmatch(pair.key)))
