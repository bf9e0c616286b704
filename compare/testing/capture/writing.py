"""What crossed the wire, as a recording: OpenAI messages, which people can read and edit."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import pairwise
from typing import Any

from compare.core.evidence import tally
from compare.core.evidence.events import Event, Replied, Said
from compare.core.evidence.messages import ToolResult
from compare.core.wire.arguments import argument_text
from compare.core.wire.prompts import prompt_of
from compare.testing.capture.threads import Asked, Thread, results_in, threads_of

VERSION = 2
"""Version 1 has no `subagents`, `services` or `is_error`."""
_Json = dict[str, Any]


def recording_of(events: Sequence[Event]) -> _Json:
    # A turn lasts until the next message, since a program may work on after it has replied.
    starts = [at for at, event in enumerate(events) if isinstance(event, Said)]
    turns = [events[start:end] for start, end in pairwise([*starts, len(events)])]
    requests = [list(_answered(turn)) for turn in turns]
    messages: list[_Json] = []
    own: list[Asked] = []
    for turn, asked, later in zip(turns, requests, [*requests[1:], []], strict=True):
        said, shown = tally.only(Said, turn)[0].text, tally.only(Replied, turn)[0].text
        others = threads_of(asked)
        # A title or a summary may come after the reply, which is the one that the program showed.
        main = max(reversed(others), key=lambda thread: _claim(thread, shown), default=None)
        messages.append(_with({"role": "user", "content": said}, (t for t in others if t != main)))
        if main:
            own += main.asked
            # A call that waits for the user's approval gets its result in the next turn.
            last = main.asked[-1]
            last.results = next(filter(None, (results_in(a.prompt, last.reply) for a in later)), {})
            messages += _steps(main)
        messages.append({"role": "assistant", "content": (main and main.words) or shown})
    return {"schema": VERSION, **_setting(own), "messages": messages}


def _answered(events: Sequence[Event]) -> Iterator[Asked]:
    for exchange in tally.llm_calls(events):
        if exchange.reply and exchange.reply.stop in ("end", "tool_use"):
            yield Asked(prompt_of(exchange), exchange.reply)


def _claim(thread: Thread, shown: str) -> tuple[int, ...]:
    """To be the conversation with the user."""
    words, has_tools = thread.words.strip(), bool(thread.asked[0].prompt.tools)
    length = len(words) if words in shown else 0
    return has_tools and length > 0, length, has_tools


def _setting(requests: Sequence[Asked]) -> _Json:
    tools = {tool.name: tool for asked in requests for tool in asked.prompt.tools}
    return {
        "system": requests[0].prompt.system if requests else "",
        "tools": [{"type": "function", "function": asdict(tool)} for tool in tools.values()],
    }


def _with(message: _Json, threads: Iterable[Thread]) -> _Json:
    inner = [_setting(thread.asked) | {"messages": list(_apart(thread))} for thread in threads]
    return message | {"subagents": inner} if inner else message


def _apart(thread: Thread) -> Iterator[_Json]:
    yield {"role": "user", "content": thread.said}
    yield from _steps(thread)
    yield {"role": "assistant", "content": thread.words}


def _steps(thread: Thread) -> Iterator[_Json]:
    """Each reply's calls and their results. One with broken arguments was the model's slip."""
    for number, asked in enumerate(thread.asked, 1):
        calls = {at: call for at, call in enumerate(asked.reply.calls) if call.broken_json is None}
        if not calls:
            continue
        ids = {at: call.id or f"call_{number}_{at + 1}" for at, call in calls.items()}
        yield {
            "role": "assistant",
            "content": asked.reply.text or None,
            "tool_calls": [
                {
                    "id": ids[at],
                    "type": "function",
                    "function": {"name": call.name, "arguments": argument_text(call)},
                }
                for at, call in calls.items()
            ],
        }
        for at in calls:
            result = asked.results.get(at, ToolResult("", ""))
            message: _Json = {"role": "tool", "tool_call_id": ids[at], "content": result.text}
            message |= {"is_error": True} if result.is_error else {}
            yield _with(message, asked.inner.get(at, ()))
