"""OpenTelemetry's GenAI conventions: messages made of parts, alone or in a span's attributes."""

from collections.abc import Iterator
from typing import Any

from compare.evidence.messages import Part, Text, Thinking, ToolResult
from compare.recordings.readers import chat, values
from compare.recordings.readers.values import Fields, string, unpacked
from compare.recordings.recording import Damage, Entry

_INPUT, _OUTPUT = "gen_ai.input.messages", "gen_ai.output.messages"
_NESTING = ("resourceSpans", "scopeSpans", "spans", "resourceLogs", "scopeLogs", "logRecords")


def recognises(message: Fields) -> bool:
    return "role" in message and bool(message.get("parts")) and not message.get("content")


def entries(message: Fields) -> Iterator[Entry]:
    parts = tuple(part for given in message["parts"] for part in _parts(given))
    values.refuse_unread_calls(message, ("parts",), has_calls=True)
    yield Entry(chat.role_of(message), parts)


def _parts(part: Fields) -> Iterator[Part]:
    match kind := part.get("type") or next(iter(part), ""):
        case "text" | "reasoning" | "thinking" if not {"content", "text"} & set(part):
            raise Damage("a part without its content; trace with content capture turned on")
        case "text":
            yield Text(string(part.get("content", part.get("text"))))
        case "reasoning" | "thinking":
            yield from [Thinking(string(part["content"]), "")] if part.get("content") else ()
        case "tool_call" if not part.get("builtin"):
            yield values.read_call(part)
        case "tool_call_response":  # Pydantic AI calls the response `result`.
            response = part["result"] if "result" in part else part["response"]
            yield ToolResult(str(part.get("id") or ""), values.result_text(response))
        case _ if kind in values.MEDIA:
            yield Text(f"[{kind}]")
        case _:
            raise values.unreadable("part", "builtin tool_call" if part.get("builtin") else kind)


def is_trace(record: Fields) -> bool:
    """An OTLP export, one span as an SDK prints it, or a span's attributes alone."""
    is_span = "attributes" in record and not {"context", "spanId", "span_id"}.isdisjoint(record)
    return is_span or _INPUT in _attributes(record) or any(key in record for key in _NESTING)


def model_calls(record: Fields) -> Iterator[Fields]:
    for span in _spans(record):
        for holder in (span, *(span.get("events") or ())):
            given = _attributes(holder)
            # An agent's span repeats its model calls' messages, often without the tools' traffic.
            if _INPUT in given and given.get("gen_ai.operation.name") != "invoke_agent":
                yield {
                    "system": _system(unpacked(given.get("gen_ai.system_instructions"))),
                    "tools": given.get("gen_ai.tool.definitions"),
                    "input": given[_INPUT],
                    # Further output messages are other choices for the same reply.
                    "output": (unpacked(given.get(_OUTPUT)) or [])[:1],
                }


def failed_calls(record: Fields) -> Iterator[str]:
    """Only the span of a tool's run says that its result was an error."""
    for span in _spans(record):
        given, status = _attributes(span), span.get("status")
        code = status.get("code", status.get("status_code")) if isinstance(status, dict) else status
        failed = "error.type" in given or code in (2, "ERROR", "STATUS_CODE_ERROR")
        if failed and (call_id := given.get("gen_ai.tool.call.id")):
            yield str(call_id)


def _system(instructions: Any) -> Any:
    if isinstance(instructions, list):
        return [part["content"] for part in instructions]
    return instructions


def _spans(record: Fields) -> Iterator[Fields]:
    inner = [item for key in _NESTING for item in record.get(key) or ()]
    for item in inner:
        yield from _spans(item)
    if not inner:
        yield record


def _attributes(span: Fields) -> Fields:
    given = unpacked(span.get("attributes", span))
    if isinstance(given, list):
        return {p["key"]: _plain(p["value"]) for p in given if isinstance(p, dict) and "key" in p}
    return given if isinstance(given, dict) else {}


def _plain(value: Fields) -> Any:
    """OTLP wraps each value in an object that names its type."""
    kind, held = next(iter(value.items()), ("", None))
    if kind == "arrayValue":
        return [_plain(item) for item in value[kind].get("values", ())]
    if kind == "kvlistValue":
        return {pair["key"]: _plain(pair["value"]) for pair in value[kind].get("values", ())}
    return int(value[kind]) if kind == "intValue" else held
