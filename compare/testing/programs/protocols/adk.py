"""Google ADK's API server, after `google.adk.cli.api_server` and its tool confirmations."""

from compare.core.evidence.messages import JsonObject
from compare.testing.programs.protocols.record import ChatProtocol, ClientThread, Sessions, Verdict

_CONFIRMATION = "adk_request_confirmation"


def _run(thread: ClientThread, parts: list[JsonObject]) -> JsonObject:
    who = {"appName": thread.app, "userId": thread.id, "sessionId": thread.id}
    return {**who, "newMessage": {"role": "user", "parts": parts}}


def _say(thread: ClientThread, text: str, _: str) -> JsonObject:
    return _run(thread, [{"text": text}])


def _answer(thread: ClientThread, verdict: Verdict) -> JsonObject:
    response = {"confirmed": verdict.is_yes, "payload": verdict.value}
    answers = ({"id": q["id"], "name": q["name"], "response": response} for q in thread.questions)
    return _run(thread, [{"functionResponse": answer} for answer in answers])


def _read(thread: ClientThread, _: str, event: JsonObject) -> None:
    if error := event.get("error") or event.get("errorMessage") or event.get("errorCode"):
        thread.error = str(error)
    for part in event.get("content", {}).get("parts", ()):
        if part.get("functionCall", {}).get("name") == _CONFIRMATION:
            thread.questions.append(part["functionCall"])
        elif "functionResponse" in part:
            thread.has_result = True
        elif part.get("text") and not (part.get("thought") or event.get("partial") or error):
            # An event may tell of an error from which the agent then recovers.
            thread.text, thread.error = f"{thread.text}\n{part['text']}", None


ADK = ChatProtocol(
    "adk",
    _say,
    _answer,
    _read,
    sessions=Sessions(
        marker="/apps/",
        listing=("/list-apps", None),
        names=list,
        home="/apps/{app}/users/{thread}/sessions",
        id_field="sessionId",
        run="/run_sse",
    ),
    options=dict.fromkeys(("adk api_server", "adk web"), ("--port {port}",)),
)
