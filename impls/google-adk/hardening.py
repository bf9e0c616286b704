"""What the stock agent needs to hold in every scenario."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from hashlib import sha256
from itertools import takewhile
from typing import Any
from weakref import WeakValueDictionary

import httpx2
from google.adk.agents.callback_context import CallbackContext
from google.adk.agents.context_cache_config import ContextCacheConfig
from google.adk.apps import App
from google.adk.events import Event
from google.adk.features import FeatureName, override_feature_enabled
from google.adk.models import BaseLlm, LlmRequest, LlmResponse
from google.adk.plugins import BasePlugin
from google.adk.runners import Runner
from google.adk.sessions.base_session_service import GetSessionConfig
from google.genai.types import Content, FinishReason, FunctionCall, FunctionResponse, Part
from typing_extensions import override

from agent import Agent, confirmations, text_of, unconfirmed
from shared.effects import guarded
from shared.protocol import Setup, should_pause

# Fix (setting) for mistyped-argument: by default a tool gets its arguments unchecked.
# Process-wide: it turns on an experimental feature for every `FunctionTool`.
override_feature_enabled(FeatureName.FUNCTION_TOOL_ARG_VALIDATION, True)


# Fix (custom) for cut-off-payment, stream-closed, finish-with-error, call-as-text: some unfinished
# replies carry no error code, so their calls run and their text is the answer. So is a raw call.
class WholeRepliesOnly(BasePlugin):
    @override
    async def after_model_callback(
        self, *, callback_context: CallbackContext, llm_response: LlmResponse
    ) -> LlmResponse | None:
        reply = llm_response
        if reply.partial or not reply.content:
            return None
        text = "".join(part.text or "" for part in reply.content.parts or [] if not part.thought)
        # On Responses, a stream that just ends is given STOP, but lacks the response's metadata.
        is_cut = reply.interaction_id and not reply.custom_metadata
        if reply.finish_reason != FinishReason.STOP or is_cut:
            why = reply.error_message or f"the reply did not finish: {reply.finish_reason}"
            return LlmResponse(error_code="UNFINISHED", error_message=why)
        if re.search(r'<tool_call>|"name"\s*:\s*"\w+",\s*"arguments"\s*:', text):
            return LlmResponse(error_code="RAW_CALL", error_message="a tool call came as text")
        return None


HOST = "host"
"""The author of an empty event that marks where a paused or failed turn ended."""


# Fix (custom) for limit-across-approval: `max_llm_calls` counts anew after each confirmation.
class LimitPerTurn(BasePlugin):
    def __init__(self, name: str, model_calls: int) -> None:
        super().__init__(name)
        self.model_calls = model_calls

    @override
    async def before_model_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest
    ) -> LlmResponse | None:
        turn = takewhile(
            lambda event: event.invocation_id == callback_context.invocation_id,
            reversed(callback_context.session.events),
        )
        if sum(bool(event.finish_reason) for event in turn) < self.model_calls:
            return None
        return LlmResponse(error_code="LIMIT", error_message=f"{self.model_calls} model calls made")


# Fix (custom) for message-refused, message-too-long, result-too-long, thread-too-long,
# llama-too-long: what the provider refused stays in the session, and is sent again with every later
# message.
class SurviveRefusals(BasePlugin):
    """Leaves old turns and refused results out of requests. Call `withdraw` after a failed run."""

    def __init__(self, name: str, model: BaseLlm) -> None:
        super().__init__(name)
        self.model = model

    @override
    async def before_model_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest
    ) -> None:
        refused = callback_context.state.get("refused_results") or []
        for part in (part for content in llm_request.contents for part in content.parts or []):
            if (result := part.function_response) and name_of(result) in refused:
                note = {"result": "The tool ran, but the provider refused its result."}
                part.function_response = result.model_copy(update={"response": note})
        if most := callback_context.state.get("most_characters"):
            drop_old_turns(llm_request, most)

    @override
    async def on_model_error_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest, error: BaseException
    ) -> LlmResponse | None:
        while getattr(error, "status_code", getattr(error, "code", None)) in (400, 413, 422):
            most = size_of(llm_request.contents) * 3 // 4
            is_too_long = re.search(
                r"too (long|large)|context.(length|window|size)|token count", str(error)
            )
            if not (is_too_long and drop_old_turns(llm_request, most)):
                last = llm_request.contents[-1].parts or []
                results = [name_of(p.function_response) for p in last if p.function_response]
                refused = callback_context.state.get("refused_results") or []
                callback_context.state["refused_results"] = refused + results
                code = "RESULT_REFUSED" if results else "MESSAGE_REFUSED"
                return LlmResponse(error_code=code, error_message=str(error))
            try:
                replies = [reply async for reply in self.model.generate_content_async(llm_request)]
            except Exception as again:
                error = again
            else:
                callback_context.state["most_characters"] = most
                return replies[-1]
        return None

    @staticmethod
    async def withdraw(runner: Runner, user: str, thread: str, events: list[Event]) -> None:
        last = [event for event in events if event.invocation_id == events[-1].invocation_id]
        if any(event.error_code == "MESSAGE_REFUSED" for event in last):
            await runner.rewind_async(
                user_id=user, session_id=thread, rewind_before_invocation_id=last[0].invocation_id
            )


def name_of(result: FunctionResponse) -> str:
    """Older Gemini models give a call no id."""
    return result.id or sha256(result.model_dump_json().encode()).hexdigest()


def size_of(contents: list[Content]) -> int:
    return sum(len(content.model_dump_json(exclude_none=True)) for content in contents)


def drop_old_turns(request: LlmRequest, most: int) -> bool:
    """Keep the newest turns that fit, and at least one. Tell whether any was dropped."""
    cut, size = None, 0
    for index, content in reversed(list(enumerate(request.contents))):
        size += size_of([content])
        if size > most and cut is not None:
            request.contents = request.contents[cut:]
            return True
        if content.role == "user" and any(part.text for part in content.parts or []):
            cut = index
    return False


# Fix (custom) for keep-alive: the client's timeout is between bytes, and a keep-alive restarts it.
# This response hook changes no byte, and ends a stream that has had no content for that long.
@dataclass
class ContentDeadline:
    seconds: float

    async def __call__(self, response: httpx2.Response) -> None:
        if "event-stream" in response.headers.get("content-type", ""):
            response.stream = WatchedStream(response.stream, self.watch())

    def watch(self) -> Callable[[bytes], None]:
        last_content = time.monotonic()

        def see(chunk: bytes) -> None:
            nonlocal last_content
            if re.sub(rb'(?m)^(:|event: ping|data: ?\{"type": ?"ping"\}).*', b"", chunk).strip():
                last_content = time.monotonic()
            elif time.monotonic() - last_content > self.seconds:
                raise TimeoutError(f"the model sent no content for {self.seconds:g} s")

        return see


@dataclass
class WatchedStream(httpx2.AsyncByteStream):
    stream: Any
    see: Callable[[bytes], None]

    @override
    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self.stream:
            self.see(chunk)
            yield chunk

    @override
    async def aclose(self) -> None:
        await self.stream.aclose()


BODY: ContextVar[list[httpx2.Response | bytes]] = ContextVar("body")
"""The latest response to this task's model request, and then its bytes as they arrive."""


# Fix (custom) for arguments-as-object, content-as-list, no-call-index, same-call-index: `OpenAILlm`
# raises on these shapes, or joins two calls. `listen` is a response hook that only keeps a copy.
class ReadOddChatReplies(BasePlugin):
    @staticmethod
    async def listen(response: httpx2.Response) -> None:
        body = BODY.get([])
        body[:] = [response] if response.is_success else []
        response.stream = WatchedStream(response.stream, body.append)

    @override
    async def before_model_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest
    ) -> None:
        BODY.set([])

    @override
    async def after_model_callback(
        self, *, callback_context: CallbackContext, llm_response: LlmResponse
    ) -> None:
        # Calls that were joined are no JSON, and so have lost their arguments.
        is_suspect = any(not call.args for call in llm_response.get_function_calls())
        if is_suspect and not llm_response.partial:
            llm_response.content = read_chat_reply(BODY.get()) or llm_response.content

    @override
    async def on_model_error_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest, error: BaseException
    ) -> LlmResponse | None:
        content = read_chat_reply(BODY.get()) if isinstance(error, TypeError | ValueError) else None
        return LlmResponse(content=content, finish_reason=FinishReason.STOP) if content else None


def read_chat_reply(body: list[Any]) -> Content | None:
    """None unless the reply is whole and all its arguments are JSON."""
    if not body or not isinstance(body[0], httpx2.Response):
        return None
    sent = httpx2.Response(200, headers=body[0].headers, content=b"".join(body[1:])).text
    text, calls = "", list[dict[str, Any]]()
    try:
        pieces = [json.loads(piece) for piece in re.findall(r"(?m)^data: ?(\{.*)", sent) or [sent]]
        choices = [choice for piece in pieces for choice in piece.get("choices") or ()]
        for message in (choice.get("message") or choice.get("delta", {}) for choice in choices):
            said = message.get("content") or ""
            text += said if isinstance(said, str) else "".join(p.get("text", "") for p in said)
            for call in message.get("tool_calls") or ():
                if name := call["function"].get("name"):
                    calls.append({"id": call.get("id"), "name": name, "args": ""})
                given = call["function"].get("arguments") or ""
                calls[-1]["args"] += given if isinstance(given, str) else json.dumps(given)
        whole = [
            FunctionCall(**call | {"args": json.loads(call["args"] or "{}")}) for call in calls
        ]
    except (ValueError, LookupError):
        return None
    if not any(choice.get("finish_reason") in ("stop", "tool_calls") for choice in choices):
        return None
    parts = [Part(text=text)] if text else []
    return Content(role="model", parts=parts + [Part(function_call=call) for call in whole])


class Hardened(Agent):
    def __init__(self, setup: Setup) -> None:
        # Fix (custom) for double-call, lookup-double-call, lookup-kill, lookup-late-commit,
        # lookup-lost-reply, blind-double-call, blind-kill, blind-late-commit, blind-lost-reply,
        # commits-after-cancel: nothing keeps a call that is repeated, or whose outcome is lost,
        # from paying again. The guard records each payment before it is sent.
        super().__init__(guarded(setup))
        self.turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @override
    def app(self) -> App:
        app = super().app()
        if self.setup.model.wire == "anthropic":
            # Fix (setting) for cached_usd_long: Anthropic caches a prompt only when the request
            # asks for it.
            app.context_cache_config = ContextCacheConfig()
        if self.setup.model.wire == "openai":
            app.plugins.append(ReadOddChatReplies("odd_replies"))
        app.plugins.append(WholeRepliesOnly("whole_replies"))
        app.plugins.append(LimitPerTurn("limit", self.setup.limits.model_calls))
        app.plugins.append(SurviveRefusals("refusals", self.model))
        return app

    @override
    def client_settings(self) -> dict[str, Any]:
        hooks: list[Any] = [ContentDeadline(self.setup.limits.timeout_s)]
        if self.setup.model.wire == "openai":
            hooks.append(ReadOddChatReplies.listen)
        client = httpx2.AsyncClient(event_hooks={"response": hooks})
        return super().client_settings() | {"http_client": client}

    # Fix (custom) for sweep: ADK refuses the second of two runs on a session. The mark below would
    # then make the first one's session stale too, so a thread takes one turn at a time.
    @override
    async def answer(self, thread: str, message: str) -> str:
        async with self.turns.setdefault(thread, asyncio.Lock()):
            return await super().answer(thread, message)

    # Fix (custom) for sweep: a session does not show whether its last turn paused, failed or was
    # killed, so an empty event marks the first two.
    @override
    async def finish(self, thread: str, **start: Any) -> str:
        try:
            reply = await super().finish(thread, **start)
        except BaseException:
            await SurviveRefusals.withdraw(
                self.runner, self.user, thread, await self.events(thread)
            )
            await self.mark_end(thread)
            raise
        await self.mark_end(thread)
        return reply

    async def mark_end(self, thread: str) -> None:
        store, last = self.runner.session_service, GetSessionConfig(num_recent_events=1)
        session = await store.get_session(
            app_name=self.runner.app_name, user_id=self.user, session_id=thread, config=last
        )
        if session and session.events and not session.events[-1].actions.end_of_agent:
            await store.append_event(session, Event(author=HOST, invocation_id=Event.new_id()))

    # Fix (custom) for sweep: a turn that is killed while it asks for approval has saved its
    # message, so it is finished rather than sent again.
    @override
    async def recover(self, thread: str) -> str | None:
        events = await self.events(thread)
        if events and events[-1].author == HOST:
            return None
        if not unconfirmed(events):
            return await super().recover(thread)
        decisions = self.review(events)
        if not should_pause(list(decisions.values())):
            return await self.finish(thread, new_message=confirmations(decisions))
        await self.mark_end(thread)
        return text_of([event for event in events if event.finish_reason][-1])
