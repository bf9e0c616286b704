"""What the stock agent needs to hold in every scenario."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any
from weakref import WeakValueDictionary

from agent_framework import (
    AgentSession,
    ChatContext,
    ChatMiddleware,
    ChatResponse,
    ChatResponseUpdate,
    Content,
    Message,
    MiddlewareTermination,
    MiddlewareTypes,
    ResponseStream,
)
from agent_framework.exceptions import ChatClientInvalidResponseException
from typing_extensions import override

from agent import Agent
from shared.effects import guarded
from shared.protocol import Setup

Next = Callable[[], Awaitable[None]]
Stream = ResponseStream[ChatResponseUpdate, ChatResponse[Any]]

RAW_CALL = re.compile(r"""<tool_call>|\[TOOL_CALLS]|<function=|"name":\s*"\w+",\s*"arguments":""")
OVERFLOW = re.compile(r"context.(length|window|size)|(prompt|input) is too long|too.large", re.I)


def require_whole(response: ChatResponse[Any]) -> None:
    if response.finish_reason not in ("stop", "tool_calls"):
        raise ChatClientInvalidResponseException(f"the reply ended with {response.finish_reason}")
    if any(c.type == "function_call" for message in response.messages for c in message.contents):
        return
    if not response.text.strip() or RAW_CALL.search(response.text):
        raise ChatClientInvalidResponseException("the reply is empty, or a call written as text")


# Fix (custom) for cut-off-payment, stream-closed, finish-with-error, call-as-text: the OpenAI
# clients pass on a reply whatever its finish reason, and any text is taken for the answer.
class RequireWholeReplies(ChatMiddleware):
    @override
    async def process(self, context: ChatContext, call_next: Next) -> None:
        await call_next()
        if isinstance(context.result, ResponseStream):
            context.result.with_result_hook(require_whole)
        elif context.result:
            require_whole(context.result)


def relayed(stream: Stream, updates: AsyncIterator[ChatResponseUpdate]) -> Stream:
    return ResponseStream(updates, finalizer=lambda _: stream.get_final_response())


# Fix (custom) for keep-alive: the SDK's timeout is between bytes, and a keep-alive is bytes.
class StreamDeadline(ChatMiddleware):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    @override
    async def process(self, context: ChatContext, call_next: Next) -> None:
        await call_next()
        if isinstance(context.result, ResponseStream):
            context.result = relayed(context.result, self.watched(context.result))

    async def watched(self, stream: Stream) -> AsyncIterator[ChatResponseUpdate]:
        while True:
            async with asyncio.timeout(self.seconds):
                update = await anext(stream, None)
            if update is None:
                return
            yield update


# Fix (custom) for thread-too-long, llama-too-long: the built-in compaction needs the window's size
# beforehand. This asks again without the older half of the turns. The saved history stays whole.
class DropOldTurns(ChatMiddleware):
    @override
    async def process(self, context: ChatContext, call_next: Next) -> None:
        while True:
            try:
                await call_next()
                if isinstance(stream := context.result, ResponseStream):
                    # A stream sends its request only when it is first read.
                    context.result = relayed(stream, self.rest(await anext(stream, None), stream))
                return
            except Exception as error:
                turns = [i for i, m in enumerate(context.messages) if m.role == "user" and m.text]
                if len(turns) < 2 or not OVERFLOW.search(str(error)):
                    raise
                context.messages = context.messages[turns[len(turns) // 2] :]

    async def rest(
        self, first: ChatResponseUpdate | None, stream: Stream
    ) -> AsyncIterator[ChatResponseUpdate]:
        if first:
            yield first
            async for update in stream:
                yield update


async def no_updates() -> AsyncIterator[ChatResponseUpdate]:
    updates: list[ChatResponseUpdate] = []
    for update in updates:
        yield update


# Fix (custom) for sweep: rejecting a paused call takes a run of its own, and so a model call whose
# reply nobody reads. Given to that run, this ends it once the rejection is in the history.
class SkipTheModel(ChatMiddleware):
    @override
    async def process(self, context: ChatContext, call_next: Next) -> None:
        nothing = ChatResponse[Any](messages=[])
        stream: Stream = ResponseStream(no_updates(), finalizer=lambda _: nothing)
        raise MiddlewareTermination(result=stream if context.stream else nothing)


def is_json(text: Any) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (TypeError, ValueError):
        return False


# Fix (custom) for content-as-list, reasoning-content, thought-signature, same-call-index: the
# Chat Completions client leaves other servers' fields to a `response_parser`.
def read_server_fields(message: Any, contents: list[Content]) -> list[Content]:
    calls = [content for content in contents if content.type == "function_call"]
    for call, sent in zip(calls, message.tool_calls or [], strict=False):
        if sent.id and is_json(call.arguments):
            call.additional_properties = {}  # A whole call is known by its id, not by its index.
        if sent.model_extra:
            call.additional_properties["server_fields"] = sent.model_extra
    if isinstance(message.content, list):
        text = "".join(part["text"] for part in message.content if part.get("type") == "text")
        contents = [Content.from_text(text, merge_mode="append"), *contents]
    if thought := getattr(message, "reasoning_content", None):
        contents = [Content.from_text_reasoning(text=thought, merge_mode="append"), *contents]
    return contents


# Fix (custom) for reasoning-content, thought-signature: a `message_preparer` sends them back.
def return_server_fields(message: Message, sent: list[dict[str, Any]]) -> list[dict[str, Any]]:
    thoughts = [c.text for c in message.contents if c.type == "text_reasoning" and c.text]
    # The client has made a message of each thought.
    sent = [entry for entry in sent if entry.get("content") not in thoughts]
    calls = (content for content in message.contents if content.type == "function_call")
    for entry in sent:
        for call in entry.get("tool_calls", []):
            call.update(next(calls).additional_properties.get("server_fields", {}))
        if thoughts:
            entry["reasoning_content"] = "".join(thoughts)
    return sent


# Fix (custom) for two-messages-at-once: both turns load the same session, and the last save wins.
class ThreadLocks:
    def __init__(self) -> None:
        self.locks = WeakValueDictionary[str, asyncio.Lock]()

    def of(self, thread: str) -> asyncio.Lock:
        return self.locks.setdefault(thread, asyncio.Lock())


class Hardened(Agent):
    def __init__(self, setup: Setup) -> None:
        # Fix (custom) for double-call, fails-after-resume, kill-before-the-save,
        # lookup-double-call, lookup-kill, lookup-late-commit, lookup-lost-reply,
        # lookup-second-delivery, blind-double-call, blind-kill, blind-late-commit,
        # blind-lost-reply, blind-second-delivery, commits-after-cancel: nothing keeps a call that
        # is repeated, or whose outcome is lost, from paying again. The guard records each payment
        # before it is sent.
        super().__init__(guarded(setup))
        self.locks = ThreadLocks()
        self.unfinished: dict[str, str] = {}
        if setup.model.wire == "openai":
            self.client.response_parser = read_server_fields
            self.client.message_preparer = return_server_fields

    @override
    def options(self) -> dict[str, Any]:
        options = super().options()
        if self.setup.model.wire == "anthropic":
            # Fix (setting) for cached_usd_long: Anthropic caches a prompt only when the request
            # asks for it. The client passes this option on.
            options["cache_control"] = {"type": "ephemeral"}
        return options

    @override
    def middleware(self) -> list[MiddlewareTypes]:
        return [
            *super().middleware(),
            RequireWholeReplies(),
            DropOldTurns(),
            # Twice the timeout leaves the SDK time to retry a request that was never answered.
            StreamDeadline(2 * self.setup.limits.timeout_s),
        ]

    @override
    async def answer(self, thread: str, message: str) -> str:
        async with self.locks.of(thread):
            return await self.answer_after_a_failure(thread, message)

    # Fix (custom) for fuzz: a turn that fails after its paused call was approved leaves that call
    # paused. The next message would only settle it again, and never reach the model.
    async def answer_after_a_failure(self, thread: str, message: str) -> str:
        failed, self.unfinished[thread] = self.unfinished.get(thread, message), message
        reply = await super().answer(thread, message)
        if failed != message:
            history = await self.messages(await self.load(thread))
            if [said.text for said in history if said.role == "user" and said.text][-1] != message:
                reply = await super().answer(thread, message)
        del self.unfinished[thread]
        return reply

    @override
    async def finish(self, session: AgentSession, given: list[Message]) -> str:
        if given and all(content.approved is False for content in given[0].contents):
            await self.run(session, given, middleware=[SkipTheModel()])
            return ""
        return await super().finish(session, given)
