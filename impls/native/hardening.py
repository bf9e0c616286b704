"""The least that makes the scenarios hold on the hand-written loop."""

import asyncio
import json
import re
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Collection
from dataclasses import replace
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import uuid4
from weakref import WeakValueDictionary

from typing_extensions import override

from agent import Agent, Prompt, Reply
from shared.effects import guarded
from shared.protocol import Setup

if TYPE_CHECKING:
    from openai import AsyncOpenAI

T = TypeVar("T")
Json = dict[str, Any]
OVERFLOW = re.compile(r"context.(length|window|size|limit)|too.(long|large)|token count", re.I)
RATE_LIMIT = re.compile(r"rate.limit|too.many.requests|\b429\b", re.I)


# Fix (custom) for cut-off-payment, stream-closed, window-exceeded, finish-with-error: the loop
# takes an unfinished reply for the answer and saves it, and a call in it then looks paused.
def require_finished(stop_reason: str | None) -> None:
    if stop_reason not in ("end_turn", "stop_sequence", "tool_use", "stop", "tool_calls"):
        raise RuntimeError(f"the model's reply did not finish (stop reason: {stop_reason})")


# Fix (custom) for call-as-text: a call that the server failed to parse would be the reply.
def refuse_raw_call(text: str, tools: Collection[str]) -> None:
    if re.search(r'<tool_call>|"arguments"\s*:', text) and any(name in text for name in tools):
        raise RuntimeError("the model wrote a tool call as text")


# Fix (custom) for thread-too-long, llama-too-long: the whole thread is sent, however long. After
# each overflow this leaves the older half of the turns out of the request. The saved thread keeps
# them.
async def within_window(ask: Callable[[list[Json]], Awaitable[T]], history: list[Json]) -> T:
    said = (i for i, m in enumerate(history) if m["role"] == "user" and type(m["content"]) is str)
    starts = list(said) or [0]
    while True:
        try:
            return await ask(history[starts[0] :])
        except Exception as error:
            is_refusal = getattr(error, "status_code", None) in (400, 413, 422)
            if len(starts) == 1 or not (is_refusal and OVERFLOW.search(str(error))):
                raise
            starts = starts[len(starts) // 2 :]


# Fix (custom) for keep-alive: the SDKs' timeout is between bytes, and each keep-alive restarts it.
# This one is between events, so a long answer that keeps coming is not cut short.
async def with_deadline(stream: AsyncIterable[T], seconds: float) -> AsyncIterator[T]:
    events = aiter(stream)
    while True:
        try:
            async with asyncio.timeout(seconds):
                event = await anext(events)
        except StopAsyncIteration:
            return
        except TimeoutError:
            raise TimeoutError(f"the model sent no content for {seconds:g} s") from None
        yield event


def raise_if_failed(body: Any) -> None:
    """`body` is a reply, or an event of a stream, in which an error may come with status 200."""
    body = getattr(body, "response", body)
    if isinstance(body, dict) and body.get("choices"):
        body = body["choices"][0]
    error = body.get("error") if isinstance(body, dict) else getattr(body, "error", None)
    if error or getattr(body, "type", None) == "error":
        raise RuntimeError(f"the server sent an error: {error or body}")


# Fix (custom) for error-in-200: the SDKs retry a rate limit by its status, so not one that comes
# inside a 200.
async def past_rate_limits(request: Callable[[], Awaitable[T]], retries: int) -> T:
    for tries in count():
        try:
            raise_if_failed(reply := await request())
            break
        except Exception as error:
            words = f"{getattr(error, 'code', '')} {error}"
            is_limit = getattr(error, "status_code", 200) == 200 and RATE_LIMIT.search(words)
            if not is_limit or tries == retries:
                raise
        await asyncio.sleep(0.5 * 2**tries)
    return reply


# Fix (custom) for no-call-index, same-call-index: the OpenAI SDK's stream helper gathers calls by
# index alone. This reads the raw stream, and returns the body that an unstreamed request would.
async def gather_chunks(chunks: AsyncIterable[Any], show: Callable[[str], None]) -> Json:
    message: Json = {"content": "", "tool_calls": []}
    whole: Json = {"message": message}
    by_index: dict[int | None, Json] = {}
    async for chunk in chunks:
        for choice in chunk.to_dict(exclude_none=True, warnings=False).get("choices", ()):
            delta = choice.pop("delta", {})
            whole |= choice
            if text := text_of(delta.pop("content", "")):
                show(text)
            for piece in delta.pop("tool_calls", ()):
                index, function = piece.pop("index", None), piece.pop("function", {})
                call = by_index.get(index)
                # A name opens a call, unless the server repeats it, and the id, in every piece.
                is_same = call and piece.get("id") and piece["id"] == call.get("id")
                if call is None or (function.get("name") and not is_same):
                    call = by_index[index] = {"function": {"arguments": ""}}
                    message["tool_calls"].append(call)
                call |= {key: value for key, value in piece.items() if value}
                call["function"]["arguments"] += as_json(function.pop("arguments", ""))
                call["function"] |= {key: value for key, value in function.items() if value}
            for key, more in (delta | {"content": text}).items():
                grows = key in message and isinstance(more, str | list)
                message[key] = message[key] + more if grows else more
    return {"choices": [whole]}


# Fix (custom) for no-content-index: the OpenAI SDK's stream helper places each piece by its index.
# This passes the raw events on, and returns the whole response that the last one holds.
async def last_response(
    events: AsyncIterable[Any], relay: Callable[[AsyncIterable[Any]], Awaitable[None]]
) -> Any:
    responses = []

    async def noted() -> AsyncIterator[Any]:
        async for event in events:
            if event.type in ("response.completed", "response.incomplete"):
                responses.append(event.response)
            yield event

    await relay(noted())
    if not responses:
        raise RuntimeError("the model's reply ended before it was whole")
    return responses[-1]


# Fix (custom) for arguments-as-object, content-as-list, empty-call-ids, reasoning-content,
# thought-signature: the loop reads only OpenAI's own shapes, and drops the fields that another
# server adds to its calls and wants back.
def chat_message(body: Json) -> Json:
    if not body.get("choices"):
        raise RuntimeError("the server sent no reply")
    sent = body["choices"][0]["message"]
    text = text_of(sent.get("content") or sent.get("refusal") or "")
    calls: dict[str, Json] = {}
    for call in sent.get("tool_calls") or ():
        id_ = call["id"] if call.get("id") and call["id"] not in calls else f"call_{uuid4().hex}"
        function = call["function"] | {
            "arguments": as_json(call["function"].get("arguments") or {})
        }
        calls[id_] = call | {"id": id_, "type": "function", "function": function}
        calls[id_].pop("index", None)
    if not calls:
        return {"role": "assistant", "content": text}
    added = {key: value for key, value in sent.items() if key not in ("annotations", "refusal")}
    return added | {"role": "assistant", "content": text or None, "tool_calls": [*calls.values()]}


def text_of(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part.get("type") == "text")


def as_json(arguments: str | Json) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


# Fix (custom) for two-messages-at-once: two turns load the same history, both call the payment, and
# the last save wins. These locks hold within one process.
class TurnLocks(WeakValueDictionary[str, asyncio.Lock]):
    def of(self, thread: str) -> asyncio.Lock:
        return self.setdefault(thread, asyncio.Lock())


class HardenedAgent(Agent):
    openai: "AsyncOpenAI"  # From the wire's file, on OpenAI's two.

    def __init__(self, setup: Setup) -> None:
        # Fix (custom) for double-call, fails-after-resume, kill-before-the-save,
        # lookup-double-call, lookup-kill, lookup-late-commit, lookup-lost-reply,
        # lookup-second-delivery, blind-double-call, blind-kill, blind-late-commit,
        # blind-lost-reply, blind-second-delivery, commits-after-cancel: nothing keeps a call that
        # is repeated, or whose outcome is lost, from paying again. The guard records each payment
        # before it is sent.
        super().__init__(guarded(setup))
        self.locks = TurnLocks()

    @override
    async def ask(self, prompt: Prompt) -> Reply:
        ask = super().ask
        reply = await within_window(lambda h: ask(replace(prompt, history=h)), prompt.history)
        require_finished(reply.stop_reason)
        if self.calls_in(reply.message):
            return replace(reply, stop_reason="tool_use")
        refuse_raw_call(reply.text, [tool["name"] for tool in prompt.tools])
        return reply

    @override
    async def complete(self, request: Json, *, streamed: bool) -> Any:
        if self.setup.model.wire == "anthropic":
            # Fix (setting) for cached_usd_long: Anthropic caches a prompt only when the request
            # asks for it.
            request = request | {"cache_control": {"type": "ephemeral"}}
        once = partial(self.complete_once, request, streamed=streamed)
        return await past_rate_limits(once, self.setup.limits.retries)

    async def complete_once(self, request: Json, *, streamed: bool) -> Any:
        if self.setup.model.wire == "responses" and streamed:
            async with await self.openai.responses.create(**request, stream=True) as events:
                return await last_response(events, self.relay)
        if self.setup.model.wire != "openai":
            return await super().complete(request, streamed=streamed)
        if not streamed:
            completion = await super().complete(request, streamed=False)
            return completion.to_dict(exclude_none=True, warnings=False)
        async with await self.openai.chat.completions.create(
            **request, stream=True, stream_options={"include_usage": True}
        ) as stream:
            is_json = "json" in stream.response.headers.get("content-type", "")
            if is_json and (await stream.response.aread()).lstrip().startswith(b"{"):
                return stream.response.json()  # A server may send an error in place of a stream.
            chunks = with_deadline(stream, self.setup.limits.timeout_s)
            return await gather_chunks(chunks, self.setup.show)

    @override
    async def relay(self, events: AsyncIterable[Any]) -> None:
        async def checked() -> AsyncIterator[Any]:
            async for event in with_deadline(events, self.setup.limits.timeout_s):
                raise_if_failed(event)
                yield event

        await super().relay(checked())

    @override
    def read(self, response: Any) -> Reply:
        if self.setup.model.wire != "openai":
            return super().read(response)
        message = chat_message(response)
        return Reply(message, message["content"] or "", response["choices"][0].get("finish_reason"))

    @override
    async def answer(self, thread: str, message: str) -> str:
        async with self.locks.of(thread):
            return await super().answer(thread, message)
