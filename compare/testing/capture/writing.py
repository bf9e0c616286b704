"""What crossed the wire, as a recording: OpenAI messages, which people can read and edit."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from typing import Any

from compare.core.evidence import tally
from compare.core.evidence.events import Event, Replied, Said
from compare.core.evidence.messages import Completion, Prompt, Text, ToolCall, ToolResult
from compare.core.wire.parts import argument_text
from compare.core.wire.prompts import prompt_of
from compare.testing.recordings.formats import SCHEMA
from compare.testing.recordings.progress import retold_result
from compare.testing.recordings.recording import given
from compare.testing.recordings.tool_results import leaves, shape

_Json = dict[str, Any]


@dataclass(eq=False)
class Asked:
    """One request that the model answered in full."""

    prompt: Prompt
    reply: Completion
    results: dict[int, ToolResult] = field(default_factory=dict)
    """By the index of the call. A call has none if the program never told the model."""
    inner: dict[int, list["Thread"]] = field(default_factory=dict)
    """The conversations that ran inside each call."""


@dataclass(eq=False)
class Thread:
    """Requests of which each goes on from the one before."""

    asked: list[Asked]
    during: list[Asked]
    """The replies whose calls were waiting for their results when it began."""

    @property
    def said(self) -> str:
        return "".join(_said(self.asked[0].prompt)[-1:])

    @property
    def words(self) -> str:
        """Its answer. Empty if it ended on a call, as an agent does that hands off."""
        last = self.asked[-1].reply
        return "" if last.calls else last.text


def threads_of(requests: Sequence[Asked]) -> list[Thread]:
    """The outermost conversations. Each of the others is put in the call that it ran in."""
    threads: list[Thread] = []
    for asked in requests:
        waiting = [thread for thread in threads if thread.asked[-1].reply.calls]
        if thread := _continued(asked.prompt, waiting, threads):
            thread.asked.append(asked)
        else:
            threads.append(Thread([asked], [thread.asked[-1] for thread in waiting]))
    outermost = []
    for thread in threads:
        if calls := [(asked, at) for asked in thread.during for at in asked.results]:
            asked, at = max(calls, key=lambda call: _kinship(thread, *call))
            asked.inner.setdefault(at, []).append(thread)
        else:
            outermost.append(thread)
    return outermost


def results_in(prompt: Prompt, reply: Completion) -> dict[int, ToolResult]:
    """What the request's latest calls returned, if they are those of the reply."""
    replies = [at for at, message in enumerate(prompt.messages) if message.role == "assistant"]
    if not replies:
        return {}
    sent = Completion(prompt.messages[replies[-1]].parts, None).calls
    after = [part for message in prompt.messages[replies[-1] + 1 :] for part in message.parts]
    results, found = [part for part in after if isinstance(part, ToolResult)], {}
    for at, call in enumerate(reply.calls):
        # Some providers give a call no id, so its result is found by the id in the request.
        if twin := next((other for other in sent if _is_twin(call, other)), None):
            sent.remove(twin)
            if result := next((one for one in results if one.call_id == twin.id), None):
                results.remove(result)
                found[at] = result
    return found


def _is_twin(call: ToolCall, other: ToolCall) -> bool:
    is_same = call.broken_json is not None or given(call.arguments) == given(other.arguments)
    return call.name == other.name and (is_same or (bool(call.id) and call.id == other.id))


def _continued(prompt: Prompt, waiting: list[Thread], threads: list[Thread]) -> Thread | None:
    # Two sub-agents may make the same call at once.
    for thread in sorted(waiting, key=lambda thread: thread.said not in _said(prompt)):
        if results := results_in(prompt, thread.asked[-1].reply):
            thread.asked[-1].results = results
            return thread
    for thread in reversed(threads):
        last = thread.asked[-1]
        if _agent(last.prompt) != _agent(prompt) or thread.said not in "".join(_said(prompt)):
            continue
        if thread in waiting and last.prompt.messages != prompt.messages:
            told = _said(prompt)[-1].removeprefix("".join(_said(last.prompt)[-1:]))
            last.results = dict.fromkeys(range(len(last.reply.calls)), retold_result(told))
            return thread
        if set(waiting) <= {thread} or thread.during[-1:] == [waiting[-1].asked[-1]]:
            thread.asked.pop()  # The program did not take that reply, and asks again.
            return thread
    return None


def _agent(prompt: Prompt) -> object:
    return shape(prompt.system), [tool.name for tool in prompt.tools]


def _said(prompt: Prompt) -> list[str]:
    parts = (p for message in prompt.messages if message.role == "user" for p in message.parts)
    return [part.text for part in parts if isinstance(part, Text)]


def _kinship(thread: Thread, asked: Asked, at: int) -> int:
    """How much of the call the conversation was told, and how much of its answer came back."""
    shared = map(str, leaves(asked.reply.calls[at].arguments))
    answer = thread.words.strip()
    told = sum(len(value) for value in shared if value in thread.said)
    return told + len(answer) * (answer in asked.results[at].text)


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
        # What a program shows after a last call is not the model's, and may differ in each run.
        messages.append({"role": "assistant", "content": main.words if main else shown})
    return {"schema": SCHEMA, **_setting(own), "messages": messages}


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
