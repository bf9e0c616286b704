"""The Vercel AI SDK's messages: those for the model, and those for the UI, from version 4 on.

A UI message holds a whole turn, with each result inside its call.
"""

from collections.abc import Iterator
from typing import Any

from compare.core.evidence.messages import Part, Text, Thinking, ToolResult
from compare.testing.recordings.readers import chat, values
from compare.testing.recordings.readers.values import Fields, string
from compare.testing.recordings.recording import FileMessage

_UNSEEN = ("data-", "source", "step-start", "tool-approval-", "redacted-reasoning")
"""How the types of the parts begin that the model is not shown."""
_DENIED = "Tool call execution denied."


def recognises(message: Fields) -> bool:
    parts = message.get("parts") or message.get("content")
    is_own = isinstance(parts, list) and any(map(_is_own, parts))
    return "role" in message and (is_own or bool(message.get("toolInvocations")))


def _is_own(part: Any) -> bool:
    kind = str(part.get("type")) if isinstance(part, dict) else ""
    is_thought = kind == "reasoning" and "text" in part
    return is_thought or kind.startswith(("tool-", "dynamic-tool", *_UNSEEN))


def entries(message: Fields) -> Iterator[FileMessage]:
    values.refuse_unread_calls(message, ("parts", "content", "toolInvocations"), has_calls=True)
    role = chat.role_of(message)
    for step in _steps(_listed(message)):
        yield FileMessage(role, tuple(part for given in step for part in _parts(given)))
        if results := tuple(result for given in step for result in _outcome(given)):
            yield FileMessage("user", results)


def _listed(message: Fields) -> list[Fields]:
    """Version 4 has a call under `toolInvocation`, and may have it only in `toolInvocations`."""
    parts = message.get("parts") or message.get("content") or []
    parts = [{"type": "text", "text": parts}] if isinstance(parts, str) else parts
    if not any("toolInvocation" in part for part in parts):
        calls = message.get("toolInvocations") or ()
        parts = [*({"toolInvocation": call} for call in calls), *parts]
    return [
        part["toolInvocation"] | {"type": "dynamic-tool"} if "toolInvocation" in part else part
        for part in parts
    ]


def _steps(parts: list[Fields]) -> Iterator[list[Fields]]:
    """Each reply of the model. Where no `step-start` marks them, text after a result begins one."""
    is_marked = any(part["type"] == "step-start" for part in parts)
    step: list[Fields] = []
    for part in parts:
        last = next((given for given in reversed(step) if _is_ui_call(given)), None)
        if part["type"] == "step-start" or (
            last
            and not is_marked
            and (part["type"] == "text" or part.get("step", last.get("step")) != last.get("step"))
        ):
            yield step
            step = []
        step.append(part)
    yield step


def _is_ui_call(part: Fields) -> bool:
    return "state" in part and part["type"].startswith(("tool-", "dynamic-tool"))


def _parts(part: Fields) -> Iterator[Part]:
    if part.get("providerExecuted"):
        raise values.unreadable("call that the provider ran", part.get("toolName") or part["type"])
    call_id = part.get("toolCallId")
    match kind := part["type"]:
        case "text":
            yield Text(string(part["text"]))
        case "reasoning":
            thought = part.get("text") or part.get("reasoning")
            yield from [Thinking(string(thought), "")] if thought else ()
        case _ if _is_ui_call(part):
            if part["state"] not in ("input-streaming", "partial-call"):
                name = part["toolName"] if kind == "dynamic-tool" else kind.removeprefix("tool-")
                yield values.new_call(call_id, name, _arguments(part))
        case "tool-call":
            yield values.new_call(call_id, part["toolName"], _arguments(part))
        case "tool-result" if "output" not in part:
            text = values.result_text(part["result"])
            yield ToolResult(str(call_id or ""), text, bool(part.get("isError")))
        case "tool-result":
            yield _result(str(call_id or ""), part["output"])
        case "image" | "file":
            yield values.placeholder(part.get("mediaType") or part.get("mimeType") or kind)
        case _ if not kind.startswith(_UNSEEN):
            raise values.unreadable("part", kind)


def _arguments(call: Fields) -> Any:
    return call.get("input") or call.get("args") or call.get("rawInput")


def _result(call_id: str, output: Fields) -> ToolResult:
    if (kind := output["type"]) == "execution-denied":
        return ToolResult(call_id, output.get("reason") or _DENIED, is_error=True)
    text = values.result_text(output["value"])
    if kind == "content":
        text = "\n".join(item.get("text", f"[{item['type']}]") for item in output["value"])
    return ToolResult(call_id, text, kind.startswith("error-"))


def _outcome(part: Fields) -> Iterator[ToolResult]:
    call_id = str(part.get("toolCallId") or "")
    match part["state"] if _is_ui_call(part) else None:
        case "output-available" | "result" if not part.get("preliminary"):
            yield ToolResult(call_id, values.result_text(part.get("output", part.get("result"))))
        case "output-error":
            yield ToolResult(call_id, string(part["errorText"]), is_error=True)
        case "output-denied":
            reason = (part.get("approval") or {}).get("reason")
            yield ToolResult(call_id, reason or _DENIED, is_error=True)
