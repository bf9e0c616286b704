"""Finds the model calls in OpenTelemetry's spans, whichever convention names their attributes."""

import re
from collections.abc import Iterator
from typing import Any

from compare.testing.recordings.histories import TracedSpan, seconds
from compare.testing.recordings.readers import openinference
from compare.testing.recordings.readers.values import Fields, unpacked
from compare.testing.recordings.recording import unknown_shape

_INPUT, _OUTPUT = "gen_ai.input.messages", "gen_ai.output.messages"
_ADK, _VERCEL = "gcp.vertex.agent.llm_request", "ai.prompt.messages"
_NESTING = (
    "resourceSpans",
    "batches",
    "scopeSpans",
    "spans",
    "resourceLogs",
    "scopeLogs",
    "logRecords",
)
_IDS = ("context", "spanId", "span_id")
_CALL_IDS = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
_TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
_PLACE = (
    ("traceId", "trace_id", "context.trace_id"),
    ("spanId", "span_id", "context.span_id"),
    ("parentSpanId", "parent_span_id", "parent_id"),
    ("startTimeUnixNano", "start_time_unix_nano", "start_time", "timeUnixNano"),
)
_NO_MODEL_CALLS = ("invoke_agent", "execute_tool", "execute_event_loop_cycle")
_OF_A_MODEL = ("gen_ai.", "llm.", "ai.", "openinference.")
_CONTENT = re.compile(r"prompts?\b|completion\b|messages?\b|\binput(\.value)?$|choice$")


def is_trace(record: Fields) -> bool:
    """An OTLP export, one span as an SDK prints it, a row of spans, or a span's attributes."""
    is_span = "attributes" in record and any(key in record for key in _IDS)
    is_row = "context.span_id" in record or "spanID" in record
    return is_span or is_row or any(k in record for k in _NESTING) or _is_call(_attributes(record))


def each_span(record: Fields) -> Iterator[tuple[Fields, TracedSpan]]:
    for span in _spans(record):
        given = _attributes(span)
        ids = span | span["context"] if isinstance(span.get("context"), dict) else span
        trace, own, parent, began = (next(filter(None, map(ids.get, k)), "") for k in _PLACE)
        kinds = (given.get("openinference.span.kind"), span.get("span_kind"))
        is_tool = "TOOL" in kinds or given.get("gen_ai.operation.name") == "execute_tool"
        names = [str(given[key]) for key in (*_CALL_IDS, *_TOOL_NAMES) if given.get(key)]
        tool = tuple(names) if is_tool or "ai.toolCall.id" in given else ()
        yield span, TracedSpan(str(trace), str(own), str(parent), seconds(began), tool)


def model_calls(span: Fields) -> Iterator[Fields]:
    own, *events = map(_attributes, (span, *(span.get("events") or ())))
    # Strands gives a call's prompt, input and output an event each, and so it does for a tool.
    if own.get("gen_ai.operation.name") in _NO_MODEL_CALLS:
        return
    apart = {k: v for given in (own, *events) if _INPUT not in given for k, v in given.items()}
    for given in (own, *events):
        if _is_call(given):
            yield _model_call(apart | given if _INPUT in given else given, span)


def _is_call(given: Fields) -> bool:
    # An agent's span repeats its model calls' messages, often without the tools' traffic.
    if given.get("gen_ai.operation.name") in _NO_MODEL_CALLS:
        return False
    if given.get("openinference.span.kind") in ("AGENT", "CHAIN") and _INPUT not in given:
        return False
    has_request = unpacked(given.get(_ADK)) or given.get(_VERCEL)
    return _INPUT in given or bool(has_request) or openinference.has_messages(given)


def _model_call(given: Fields, span: Fields) -> Fields:
    if _INPUT in given:
        system = unpacked(given.get("gen_ai.system_instructions"))
        return {
            "system": [part["content"] for part in system] if isinstance(system, list) else system,
            "tools": given.get("gen_ai.tool.definitions"),
            "input": given[_INPUT],
            # Further output messages are other choices for the same reply.
            "output": (unpacked(given.get(_OUTPUT)) or [])[:1],
        }
    if openinference.has_messages(given):
        return openinference.model_call(given, is_cut=bool(span.get("droppedAttributesCount")))
    if _VERCEL in given:
        calls = [
            c | {"type": "tool-call"} for c in unpacked(given.get("ai.response.toolCalls")) or ()
        ]
        said = {"type": "text", "text": given.get("ai.response.text") or ""}
        return {
            "tools": list(map(unpacked, unpacked(given.get("ai.prompt.tools")) or ())),
            "input": given[_VERCEL],
            "output": {"role": "assistant", "content": [said, *calls]},
        }
    request = unpacked(given[_ADK])
    response = unpacked(given.get("gcp.vertex.agent.llm_response")) or {}
    sent, reply = request["contents"], response.get("content")
    return {"config": request.get("config"), "input": sent, "output": reply}


def failed_calls(record: Fields) -> Iterator[str]:
    """Only the span of a tool's run says that its result was an error."""
    for span in _spans(record):
        given, status = _attributes(span), span.get("status", span.get("status_code"))
        code = status.get("code", status.get("status_code")) if isinstance(status, dict) else status
        if "error.type" in given or code == 2 or "error" in str(code).lower():
            yield from (str(given[key]) for key in _CALL_IDS if given.get(key))


def why_no_calls(record: Fields) -> tuple[int, str]:
    """Why nothing was read, and how sure that is: the surest reason in a file is given."""
    reason = 0, unknown_shape("spans with no model call of a known convention")
    for span in _spans(record):
        given, events = _attributes(span), span.get("events") or ()
        if _INPUT in given or openinference.has_messages(given):
            return 3, "only an agent's span has messages; export the spans of its model calls too"
        if "__REDACTED__" in given.values():
            return 3, "its messages are hidden; unset the OPENINFERENCE_HIDE_ variables"
        if any(key.startswith(_OF_A_MODEL) for key in given):
            reason = max(
                reason, (1, "its spans hold no messages; trace with content capture turned on")
            )
        names = [key for key, value in given.items() if isinstance(value, str | list | dict)]
        names += [str(h.get("name") or h.get("eventName")) for h in events]
        for name in names:
            if _CONTENT.search(name) and not name.startswith("exception"):
                reason = 2, unknown_shape(f"its content is under {name[:60]!r}")
                break
    return reason


def _spans(record: Fields) -> Iterator[Fields]:
    inner = [item for key in _NESTING for item in record.get(key) or ()]
    for item in inner:
        yield from _spans(item)
    if not inner:
        yield _from_jaeger(record) if "spanID" in record else record


def _from_jaeger(span: Fields) -> Fields:
    """Jaeger calls attributes tags, and events logs. Its values are not wrapped."""
    tags = {tag["key"]: tag.get("value") for tag in span.get("tags") or ()}
    logs = [{f["key"]: f.get("value") for f in log["fields"]} for log in span.get("logs") or ()]
    parents = (r["spanID"] for r in span.get("references") or () if r.get("refType") == "CHILD_OF")
    return {
        "trace_id": span.get("traceID"),
        "span_id": span["spanID"],
        "parent_id": next(parents, span.get("parentSpanID")),
        "start_time": span.get("startTime"),
        "status": "error"
        if str(tags.get("error")).lower() == "true"
        else tags.get("otel.status_code"),
        "attributes": tags,
        "events": [{"name": log.get("event"), "attributes": log} for log in logs],
        "droppedAttributesCount": tags.get("otel.dropped_attributes_count"),
    }


def _attributes(span: Fields) -> Fields:
    given = unpacked(span.get("attributes", span))
    if isinstance(given, list):
        return {p["key"]: _plain(p["value"]) for p in given if isinstance(p, dict) and "key" in p}
    if not isinstance(given, dict):
        return {}
    return {key.removeprefix("attributes."): v for key, v in given.items() if v is not None}


def _plain(value: Fields) -> Any:
    """OTLP wraps each value in an object that names its type."""
    kind, held = next(iter(value.items()), ("", None))
    if kind == "arrayValue":
        return [_plain(item) for item in value[kind].get("values", ())]
    if kind == "kvlistValue":
        return {pair["key"]: _plain(pair["value"]) for pair in value[kind].get("values", ())}
    return int(value[kind]) if kind == "intValue" else held
