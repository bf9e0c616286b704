"""The events of a session of Google's ADK. Each has an author, and may have Gemini's content."""

from collections.abc import Iterator
from typing import Any

from compare.testing.recordings.readers import gemini
from compare.testing.recordings.readers.values import Fields, result_text, snake
from compare.testing.recordings.recording import FileMessage

_OWN_CALLS = ("adk_request_confirmation", "adk_request_credential", "adk_framework")
"""ADK puts these questions to the application, and shows no model either them or their answers."""


def recognises(event: Fields) -> bool:
    has_content = isinstance(event.get("content"), dict) and "role" not in event
    is_event = has_content or "invocationId" in event or "invocation_id" in event
    return "author" in event and is_event


def entries(event: Fields) -> Iterator[FileMessage]:
    if (content := event.get("content")) and content.get("parts"):
        role = content.get("role") or ("user" if event["author"] == "user" else "model")
        yield from gemini.entries(content | {"role": role})


def is_session(fields: Fields) -> bool:
    events = fields.get("events")
    return isinstance(events, list) and any(isinstance(e, dict) and recognises(e) for e in events)


def as_history(events: list[Any]) -> list[Fields]:
    """The events as ADK gives them to a model: none rewound or partial, and one result a call."""
    kept: list[Fields] = []
    for event in map(snake, events):
        if rewound := snake(event.get("actions", {})).get("rewind_before_invocation_id"):
            runs = [earlier.get("invocation_id") for earlier in kept]
            del kept[runs.index(rewound) if rewound in runs else len(kept) :]
        elif not event.get("partial"):
            kept.append(event)
    results: dict[str, Fields] = {}
    for event in kept:
        parts = []
        for part in map(snake, event.get("content", {}).get("parts") or ()):
            call, result = part.get("function_call", {}), part.get("function_response", {})
            if (call or result).get("name") in _OWN_CALLS:
                continue
            results.pop(call.get("id"), None)
            if result.get("id") in results:  # A confirmed or long-running tool answers again.
                results[result["id"]].update(result)
                continue
            if result.get("id"):
                results[result["id"]] = result
            parts.append(part)
        event["content"] = event.get("content", {}) | {"parts": parts}
    return kept


def by_agent(events: list[Fields]) -> list[Fields]:
    """Each agent has a history of its own, so a turn belongs to the one that speaks last in it.

    The others become `subagents`: of the call that they ran in, or else of the user's message.
    """
    turns: list[list[Fields]] = [[]]
    for event in events:
        if event["author"] == "user" and _is_said(event) and "@" not in event.get("branch", ""):
            turns.append([])
        turns[-1] += [event] if event["content"]["parts"] else []
    return turns[0] + [event for said, *rest in turns[1:] for event in _turn(said, rest)]


def _turn(said: Fields, events: list[Fields]) -> list[Fields]:
    calls = {call.get("id"): call for event in events for call in _held(event, "function_call")}
    results = {r.get("id"): event for event in events for r in _held(event, "function_response")}
    agents: dict[tuple[str, str], list[Fields]] = {}
    callers: dict[str, tuple[str, str]] = {}
    for event in events:
        inside = _ran_in(event) if _ran_in(event) in calls.keys() & results.keys() else ""
        agent = (event["author"], inside)
        for result in _held(event, "function_response"):  # The user may be the one who answers.
            agent = callers.get(result.get("id", ""), agent)
        callers |= {c["id"]: agent for c in _held(event, "function_call") if c.get("id")}
        if agent[0] != "user" or not inside:
            agents[agent] = [*agents.pop(agent, []), event]
    outer = [own for (_, inside), own in agents.items() if not inside]
    for (_, inside), own in agents.items():
        if inside:
            given = list((calls[inside].get("args") or {}).values())
            asked = result_text(given[0] if len(given) == 1 else calls[inside].get("args"))
            child = {"call_id": inside, "messages": [{"role": "user", "content": asked}, *own]}
            results[inside].setdefault("subagents", []).append(child)
    beside = [{"messages": [said["content"] | {"role": "user"}, *own]} for own in outer[:-1]]
    return [said | {"subagents": beside}, *(outer[-1] if outer else ())]


def _is_said(event: Fields) -> bool:
    return any("function_response" not in part for part in event["content"]["parts"])


def _held(event: Fields, kind: str) -> list[Fields]:
    return [part[kind] for part in event["content"]["parts"] if kind in part]


def _ran_in(event: Fields) -> str:
    """The id of a call: a task's scope is one, and so is the end of a tool's branch."""
    branch = event.get("branch", "")
    tools = [step.partition("@")[2] for step in branch.split(".") if "@" in step]
    return str(
        event.get("isolation_scope") or next((t for t in tools[::-1] if not t.isdigit()), "")
    )
