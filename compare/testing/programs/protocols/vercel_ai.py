"""A chat route of the Vercel AI SDK, after `useChat`, which holds the messages."""

from uuid import uuid4

from compare.core.evidence.messages import JsonObject
from compare.testing.programs.protocols.record import ChatProtocol, ClientThread, Verdict

_STATES = {
    "tool-input-start": "input-streaming",
    "tool-input-available": "input-available",
    "tool-input-error": "output-error",
    "tool-approval-request": "approval-requested",
    "tool-output-available": "output-available",
    "tool-output-error": "output-error",
    "tool-output-denied": "output-denied",
}
_OF_A_CALL = ("input", "output", "errorText", "providerExecuted")


def _run(thread: ClientThread) -> JsonObject:
    return {"id": thread.id, "messages": thread.messages, "trigger": "submit-message"}


def _say(thread: ClientThread, text: str, id: str) -> JsonObject:
    thread.messages.append({"id": id, "role": "user", "parts": [{"type": "text", "text": text}]})
    return _run(thread)


def _answer(thread: ClientThread, verdict: Verdict) -> JsonObject:
    for part in thread.questions:
        part["state"], part["approval"]["approved"] = "approval-responded", verdict.is_yes
    asking = next(one for one in thread.messages if thread.questions[0] in one["parts"])
    return _run(thread) | {"messageId": asking["id"]}


def _read(thread: ClientThread, _: str, event: JsonObject) -> None:
    if thread.messages[-1]["role"] != "assistant":
        thread.messages.append({"id": uuid4().hex, "role": "assistant", "parts": []})
    message, kind = thread.messages[-1], event["type"]
    parts = message["parts"]
    if metadata := event.get("messageMetadata"):
        message["metadata"] = message.get("metadata", {}) | metadata
    match kind.split("-"):
        case ["error"]:
            thread.error = event["errorText"]
        case ["start"]:
            message["id"] = event.get("messageId") or message["id"]
        case ["start", "step"]:
            parts.append({"type": "step-start"})
        case ["text" | "reasoning" as sort, stage]:
            if stage == "start":
                parts.append({"type": sort, "text": ""})
            part = next(one for one in reversed(parts) if one["type"] == sort)
            part["text"] += event.get("delta", "")
            part |= _only(event, "providerMetadata")
            thread.text += event.get("delta", "") if sort == "text" else ""
        case ["data", *_] | ["source", _] | ["file"] if not event.get("transient"):
            parts.append(event)
        case _ if kind in _STATES:
            _update_call(thread, event)


def _update_call(thread: ClientThread, event: JsonObject) -> None:
    id, parts = event["toolCallId"], thread.messages[-1]["parts"]
    if not (part := next((one for one in parts if one.get("toolCallId") == id), None)):
        name = event["toolName"]
        dynamic = {"type": "dynamic-tool", "toolName": name} if event.get("dynamic") else {}
        parts.append(part := {"type": f"tool-{name}", "toolCallId": id, **dynamic})
    part |= {"state": _STATES[event["type"]], **_only(event, *_OF_A_CALL)}
    thread.has_result |= part["state"].startswith("output")
    if "providerMetadata" in event:
        side = "result" if part["state"].startswith("output") else "call"
        part[f"{side}ProviderMetadata"] = event["providerMetadata"]
    if "approvalId" in event:
        part["approval"] = {"id": event["approvalId"]}
        part["approval"] |= _only(event, "signature", "inputSchemaInput")
    thread.questions = [one for one in parts if one.get("state") == "approval-requested"]


def _only(event: JsonObject, *keys: str) -> JsonObject:
    return {key: event[key] for key in keys if key in event}


VERCEL_AI = ChatProtocol(
    "vercel-ai",
    _say,
    _answer,
    _read,
    path="/api/chat",
    variables={"NEXT_TELEMETRY_DISABLED": "1"},
    options=dict.fromkeys(("next dev", "next start"), ("--hostname 127.0.0.1",)),
)
