"""A LangGraph server, after `langgraph_sdk` and LangChain's `HumanInTheLoopMiddleware`."""

from typing import Any

from compare.core.evidence.messages import JsonObject
from compare.testing.programs.protocols.record import ChatProtocol, ClientThread, Sessions, Verdict
from compare.testing.programs.streams import text_of

_BREAKPOINT: JsonObject = {}
"""`interrupt_before` stops a graph with no question."""


def _run(thread: ClientThread, **fields: Any) -> JsonObject:
    return {"assistant_id": thread.app, "stream_mode": ["values", "updates"], **fields}


def _say(thread: ClientThread, text: str, id: str) -> JsonObject:
    return _run(thread, input={"messages": [{"type": "human", "content": text, "id": id}]})


def _answer(thread: ClientThread, verdict: Verdict) -> JsonObject:
    if thread.questions == [_BREAKPOINT]:
        no = {"messages": [{"type": "human", "content": verdict.or_else("No.")}]}
        return _run(thread, input=None if verdict.is_yes else no)
    resume = {
        one["id"]: verdict.or_else(_decision(one["value"], is_yes=verdict.is_yes))
        for one in thread.questions
    }
    return _run(thread, command={"resume": resume})


def _decision(asked: Any, *, is_yes: bool) -> Any:
    decision = {"type": "approve" if is_yes else "reject"}
    match asked:
        case {"action_requests": actions} | {"actionRequests": actions}:
            return {"decisions": [decision for _ in actions]}
        case {"type": "tool_approval"}:
            return decision
        case [{"action_request": _}, *_]:  # The Agent Inbox's `HumanInterrupt`.
            return [{"type": "accept" if is_yes else "ignore", "args": None} for _ in asked]
        case {"action_request": _}:
            return _decision([asked], is_yes=is_yes)
    return is_yes


def _read(thread: ClientThread, name: str, event: JsonObject) -> None:
    match name, event:
        case "error", _:
            thread.error = f"{event.get('error')}: {event.get('message')}"
        case "updates", {"__interrupt__": asked}:
            thread.questions += [q for q in asked or [_BREAKPOINT] if q not in thread.questions]
        case "values", {"messages": [*_, dict(last)]}:
            role = last.get("type") or last.get("role")
            thread.has_result |= role == "tool"
            thread.text = (
                text_of(last.get("content")) if role in ("ai", "assistant", "tool") else ""
            )


LANGGRAPH = ChatProtocol(
    "langgraph",
    _say,
    _answer,
    _read,
    sessions=Sessions(
        marker="/assistants/",
        listing=("/assistants/search", {"limit": 100}),
        names=lambda found: [one["graph_id"] for one in found],
        home="/threads",
        id_field="thread_id",
        run="/threads/{thread}/runs/stream",
    ),
    variables={"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "true"},
    options={"langgraph dev": ("--port {port}", "--no-browser", "--no-reload")},
    store=".langgraph_api",
)
