"""An AG-UI endpoint, after `@ag-ui/client`, which holds the messages and the state."""

import contextlib
from uuid import uuid4

from compare.core.evidence.messages import JsonObject
from compare.testing.programs.protocols.record import ChatProtocol, ClientThread, Verdict

_UNFINISHED = "it ended with no RUN_FINISHED"


def _run(thread: ClientThread, answer: JsonObject) -> JsonObject:
    thread.error = _UNFINISHED
    resume = [{"interruptId": one["id"], **answer} for one in thread.questions]
    return {
        "threadId": thread.id,
        "runId": str(uuid4()),
        "messages": [one for one in thread.messages if one["role"] != "activity"],
        "state": thread.state,
        "tools": [],
        "context": [],
        "forwardedProps": {},
        **({"resume": resume} if resume else {}),
    }


def _say(thread: ClientThread, text: str, id: str) -> JsonObject:
    """The client starts no run while an interrupt is open, so a new message cancels it."""
    thread.messages.append({"id": id, "role": "user", "content": text})
    return _run(thread, {"status": "cancelled"})


def _answer(thread: ClientThread, verdict: Verdict) -> JsonObject:
    payload = verdict.or_else({"approved": verdict.is_yes})
    return _run(thread, {"status": "resolved", "payload": payload})


def _read(thread: ClientThread, _: str, event: JsonObject) -> None:
    id, delta = event.get("messageId"), event.get("delta") or ""
    calls = {call["id"]: call for one in thread.messages for call in one.get("toolCalls") or ()}
    match event["type"]:
        case "TEXT_MESSAGE_CONTENT" | "TEXT_MESSAGE_CHUNK":
            message = _message(thread, id or thread.messages[-1]["id"], "assistant")
            message["content"] = (message.get("content") or "") + delta
            thread.text += delta
        case "REASONING_MESSAGE_START" | "REASONING_MESSAGE_CONTENT" | "REASONING_MESSAGE_CHUNK":
            message = _message(thread, id or thread.messages[-1]["id"], "reasoning")
            message["content"] = message.get("content", "") + delta
        case "REASONING_ENCRYPTED_VALUE":
            owner = calls.get(event["entityId"]) or _message(thread, event["entityId"], "reasoning")
            owner["encryptedValue"] = event["encryptedValue"]
        case "TOOL_CALL_START" | "TOOL_CALL_ARGS" | "TOOL_CALL_CHUNK":
            id = event.get("toolCallId") or list(calls)[-1]
            if id not in calls:
                function = {"name": event["toolCallName"], "arguments": ""}
                calls[id] = {"id": id, "type": "function", "function": function}
                owner = _message(thread, event.get("parentMessageId") or id, "assistant")
                owner.setdefault("toolCalls", []).append(calls[id])
            elif event["type"] == "TOOL_CALL_START":
                calls[id]["function"]["arguments"] = ""  # A resumed run may stream it again.
            calls[id]["function"]["arguments"] += delta
        case "TOOL_CALL_RESULT":
            thread.has_result = True
            result = {key: event[key] for key in ("toolCallId", "content")}
            _keep_with_its_call(thread.messages, {"id": id, "role": "tool", **result})
        case "MESSAGES_SNAPSHOT":
            thread.messages = event["messages"]
        case "STATE_SNAPSHOT":
            thread.state = event["snapshot"]
        case "STATE_DELTA":
            _patch(thread, event["delta"])
        case "RUN_ERROR":
            thread.error = event["message"]
        case "RUN_FINISHED":
            thread.questions = (event.get("outcome") or {}).get("interrupts") or []
            thread.error = None if thread.error == _UNFINISHED else thread.error


def _message(thread: ClientThread, id: str, role: str) -> JsonObject:
    if not (message := next((one for one in thread.messages if one["id"] == id), None)):
        thread.messages.append(message := {"id": id, "role": role, "content": ""})
    return message


def _keep_with_its_call(messages: list[JsonObject], result: JsonObject) -> None:
    after = len(messages)
    for at, message in enumerate(messages):
        if any(call["id"] == result["toolCallId"] for call in message.get("toolCalls") or ()) or (
            at == after and message["role"] == "tool"
        ):
            after = at + 1
    messages.insert(after, result)


def _patch(thread: ClientThread, patch: list[JsonObject]) -> None:
    import jsonpatch

    # The client, too, goes on without a patch that does not fit.
    with contextlib.suppress(jsonpatch.JsonPatchException, jsonpatch.JsonPointerException):
        thread.state = jsonpatch.apply_patch(thread.state, patch)


AG_UI = ChatProtocol(
    "ag-ui", _say, _answer, _read, variables={"COPILOTKIT_TELEMETRY_DISABLED": "true"}
)
