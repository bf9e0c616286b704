"""What the stock agent needs to hold in every scenario. The fixes suit any `create_agent` app."""

import asyncio
import json
import re
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextvars import ContextVar
from itertools import takewhile
from time import monotonic
from typing import Any, ClassVar, Self
from weakref import WeakValueDictionary

import httpx2
from langchain.agents.middleware import (
    AgentMiddleware,
    ModelCallLimitMiddleware,
    ModelRequest,
    ModelResponse,
    ToolErrorMiddleware,
)
from langchain.chat_models import BaseChatModel
from langchain.messages import AIMessage, AnyMessage, RemoveMessage, ToolMessage
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
from langchain_core.exceptions import ContextOverflowError
from langchain_core.messages import convert_to_openai_messages
from langgraph.graph import START
from langgraph.types import GraphOutput
from pydantic import ValidationError
from typing_extensions import override

from agent import Agent
from shared.effects import guarded
from shared.protocol import Setup

Middleware = AgentMiddleware[Any, Any, Any]
Request = ModelRequest[Any]
Response = ModelResponse[Any]
Handler = Callable[[Request], Response]
AsyncHandler = Callable[[Request], Awaitable[Response]]


def reply_in(response: Response) -> AIMessage:
    return next(message for message in response.result if isinstance(message, AIMessage))


def with_every_result(history: Sequence[AnyMessage]) -> list[AnyMessage]:
    unknown = "The call was interrupted, and may or may not have run."
    whole: list[AnyMessage] = []
    waiting: list[str | None] = []
    for message in history:
        if isinstance(message, ToolMessage):
            waiting = [id_ for id_ in waiting if id_ != message.tool_call_id]
        else:
            whole += [ToolMessage(unknown, tool_call_id=id_, status="error") for id_ in waiting]
            waiting = [call["id"] for call in getattr(message, "tool_calls", [])]
        whole.append(message)
    return whole


# Fix (custom) for cancelled-in-tool, commits-after-cancel: a call is saved before it runs, so a
# turn that stops there leaves it without a result, and the provider refuses every later request on
# the thread.
class AnswerAbandonedCalls(Middleware):
    @override
    def wrap_model_call(self, request: Request, handler: Handler) -> Response:
        return handler(request.override(messages=with_every_result(request.messages)))

    @override
    async def awrap_model_call(self, request: Request, handler: AsyncHandler) -> Response:
        return await handler(request.override(messages=with_every_result(request.messages)))


# Fix (custom) for cut-off-payment, window-exceeded, finish-with-error, call-as-text,
# malformed-json: the loop never asks why a reply stopped, so an unfinished call goes on to
# approval, and half an answer or a call that did not parse is saved, and ends the turn as if all
# were well.
class RefuseBrokenReplies(Middleware):
    @override
    def wrap_model_call(self, request: Request, handler: Handler) -> Response:
        return self.checked(request, handler(request))

    @override
    async def awrap_model_call(self, request: Request, handler: AsyncHandler) -> Response:
        return self.checked(request, await handler(request))

    def checked(self, request: Request, response: Response) -> Response:
        reply = reply_in(response)
        why = reply.response_metadata.get("normalized_finish_reason")
        if why not in ("stop", "tool_call") and (why != "refusal" or reply.tool_calls):
            reason = reply.response_metadata.get("finish_reason")
            raise ValueError(f"the model's reply is unfinished (finish reason: {reason})")
        if reply.invalid_tool_calls:
            raise ValueError("the arguments of the model's tool call are not JSON")
        tools = [tool.name for tool in request.tools if not isinstance(tool, dict)]
        names_a_tool = any(name in reply.text for name in tools)
        if names_a_tool and re.search(r'<tool_call>|"arguments"\s*:', reply.text):
            raise ValueError("the model wrote a tool call as text")
        return response


# Fix (custom) for limit-across-approval: run_limit counts from zero again each time an approval
# resumes the graph. This counts the replies since the user last spoke, and adds no graph step.
class LimitTheTurn(Middleware):
    def __init__(self, model_calls: int) -> None:
        self.model_calls = model_calls

    @override
    def wrap_model_call(self, request: Request, handler: Handler) -> Response:
        return handler(self.checked(request))

    @override
    async def awrap_model_call(self, request: Request, handler: AsyncHandler) -> Response:
        return await handler(self.checked(request))

    def checked(self, request: Request) -> Request:
        turn = takewhile(lambda message: message.type != "human", reversed(request.messages))
        if sum(message.type == "ai" for message in turn) >= self.model_calls:
            raise RuntimeError("the turn reached its limit of model calls")
        return request


# Fix (custom) for no-content-index: with no `output_index`, streamed text and arguments join the
# reasoning block before them. The reply is then empty, and a call goes back with no arguments.
class RestoreBlocks(Middleware):
    @override
    def wrap_model_call(self, request: Request, handler: Handler) -> Response:
        return self.restored(handler(request))

    @override
    async def awrap_model_call(self, request: Request, handler: AsyncHandler) -> Response:
        return self.restored(await handler(request))

    def restored(self, response: Response) -> Response:
        reply = reply_in(response)
        arguments = {call["id"]: call["args"] for call in reply.tool_calls}
        text = ""
        for block in (block for block in reply.content if isinstance(block, dict)):
            if block.get("type") == "reasoning":
                text += block.pop("text", "")
            elif block.get("type") == "text":
                block["text"], text = text + block["text"], ""
            if block.get("type") in ("reasoning", "text"):
                block.pop("arguments", None)
            elif block.get("call_id") in arguments and not block.get("arguments"):
                block["arguments"] = json.dumps(arguments[block["call_id"]], ensure_ascii=False)
        return response


def is_refusal(error: Exception) -> bool:
    """Servers word an overflow in many ways, and LangChain knows only some of them."""
    status = getattr(error, "status_code", None)
    return isinstance(error, ContextOverflowError) or status in (400, 413, 422)


def ever_shorter(history: Sequence[AnyMessage]) -> list[list[AnyMessage]]:
    """What fitted last time, then the later half of its turns, and so on down to the last turn."""
    marks = {message.response_metadata.get("history_from") for message in history} - {None}
    first = max((i for i, message in enumerate(history) if message.id in marks), default=0)
    turns = [first, *(i for i in range(first + 1, len(history)) if history[i].type == "human")]
    tries = [list(history[first:])]
    while len(turns) > 1:
        turns = turns[len(turns) // 2 :]
        tries.append(list(history[turns[0] :]))
    return tries


# Fix (custom) for thread-too-long, llama-too-long: every request holds the whole thread. After a
# refusal this leaves old turns out of the request, and notes on the reply where the next one can
# start.
class FitTheWindow(Middleware):
    @override
    def wrap_model_call(self, request: Request, handler: Handler) -> Response:
        *longer, shortest = ever_shorter(request.messages)
        for history in longer:
            try:
                return self.marked(handler(request.override(messages=history)), history)
            except Exception as error:
                if not is_refusal(error):
                    raise
        return self.marked(handler(request.override(messages=shortest)), shortest)

    @override
    async def awrap_model_call(self, request: Request, handler: AsyncHandler) -> Response:
        *longer, shortest = ever_shorter(request.messages)
        for history in longer:
            try:
                return self.marked(await handler(request.override(messages=history)), history)
            except Exception as error:
                if not is_refusal(error):
                    raise
        return self.marked(await handler(request.override(messages=shortest)), shortest)

    def marked(self, response: Response, history: list[AnyMessage]) -> Response:
        reply_in(response).response_metadata["history_from"] = history[0].id
        return response


# Fix (custom) for message-refused, message-too-long, result-too-long: what the provider refused is
# already saved, and would go with every later request. After a refusal, give this to
# `update_state` or `aupdate_state`.
def withdrawal(history: Sequence[AnyMessage]) -> dict[str, Any]:
    if history[-1].type == "human":
        return {"messages": [RemoveMessage(str(history[-1].id))]}
    note = {"content": "The tool ran, but the provider refused its result."}
    results = takewhile(lambda message: message.type == "tool", reversed(history))
    return {"messages": [result.model_copy(update=note) for result in results]}


# Fix (custom) for two-messages-at-once: two runs on one thread start from the same checkpoint, both
# call the payment, and only the later one stays in the thread. Hold `locks(thread)` for the turn:
# an `asyncio.Lock` or a `threading.Lock`, so it covers one process.
class ThreadLocks:
    def __init__(self, new_lock: Callable[[], Any]) -> None:
        self.new_lock = new_lock
        self.in_use: WeakValueDictionary[str, Any] = WeakValueDictionary()
        self.guard = threading.Lock()

    def __call__(self, thread: str) -> Any:
        with self.guard:
            return self.in_use.setdefault(thread, self.new_lock())


class Watched(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    """A response's bytes, unchanged, each piece shown to `see` on its way."""

    def __init__(self, stream: Any, see: Callable[[bytes], None]) -> None:
        self.stream, self.see = stream, see

    @override
    def __iter__(self) -> Iterator[bytes]:
        for piece in self.stream:
            self.see(piece)
            yield piece

    @override
    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for piece in self.stream:
            self.see(piece)
            yield piece

    @override
    def close(self) -> None:
        self.stream.close()

    @override
    async def aclose(self) -> None:
        await self.stream.aclose()


def http_clients(*hooks: Callable[[httpx2.Response], None]) -> dict[str, Any]:
    """Settings for `ChatAnthropic` or `ChatOpenAI`, under which the hooks see each response."""

    async def run_hooks(response: httpx2.Response) -> None:
        for hook in hooks:
            hook(response)

    as_the_sdks: dict[str, Any] = {
        "follow_redirects": True,
        "limits": httpx2.Limits(max_connections=1000, max_keepalive_connections=100),
    }
    blocking = httpx2.Client(event_hooks={"response": list(hooks)}, **as_the_sdks)
    awaited = httpx2.AsyncClient(event_hooks={"response": [run_hooks]}, **as_the_sdks)
    return {"http_client": blocking, "http_async_client": awaited}


# Fix (custom) for keep-alive: each keep-alive restarts `timeout`. `stream_chunk_timeout` is async
# only, also cuts retries short, and on Anthropic counts a ping as life. Give this to
# `http_clients`.
def content_deadline(seconds: float) -> Callable[[httpx2.Response], None]:
    idle = re.compile(rb'^(:|event:|data: ?\{"type": ?"(ping|keepalive)").*', re.MULTILINE)

    def hook(response: httpx2.Response) -> None:
        last_content = monotonic()

        def see(piece: bytes) -> None:
            nonlocal last_content
            if idle.sub(b"", piece).strip():
                last_content = monotonic()
            elif monotonic() - last_content > seconds:
                raise httpx2.ReadTimeout(f"the model sent no content for {seconds:g} s")

        response.stream = Watched(response.stream, see)

    return hook


class RawReply:
    """A Chat Completions reply as the server sent it. Give `RawReply.hook` to `http_clients`."""

    current: ClassVar[ContextVar["RawReply"]] = ContextVar("raw_reply")
    STANDARD = frozenset({"role", "content", "tool_calls", "refusal", "annotations", "audio"})
    STANDARD_IN_A_CALL = frozenset({"id", "type", "function", "index"})

    def __enter__(self) -> Self:
        self.headers, self.body = httpx2.Headers(), bytearray()
        self.token = self.current.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        self.current.reset(self.token)

    @classmethod
    def hook(cls, response: httpx2.Response) -> None:
        if raw := cls.current.get(None):
            raw.headers, raw.body = response.headers, bytearray()
            response.stream = Watched(response.stream, raw.body.extend)

    def choices(self) -> list[dict[str, Any]]:
        text = httpx2.Response(200, headers=self.headers, content=bytes(self.body)).text
        is_stream = "event-stream" in self.headers.get("content-type", "")
        pieces = re.findall(r"^data: ?(\{.*)\n", text, re.MULTILINE) if is_stream else [text]
        return [c for piece in pieces if piece for c in json.loads(piece).get("choices") or []]

    def with_object_arguments(self, error: ValidationError) -> AIMessage:
        """The reply that `ChatOpenAI` could not read. Only a whole, unstreamed one will do."""
        match self.choices():
            case [
                {
                    "message": {"tool_calls": [*calls]} as said,
                    "finish_reason": "tool_calls" | "stop",
                }
            ]:
                read = [
                    {
                        "id": c.get("id"),
                        "name": c["function"]["name"],
                        "args": c["function"]["arguments"],
                    }
                    for c in calls
                ]
                finish = {"normalized_finish_reason": "tool_call"}
                return AIMessage(
                    said.get("content") or "", tool_calls=read, response_metadata=finish
                )
        raise error

    def attach_to(self, reply: AIMessage) -> None:
        """Keep the server's own fields with the reply, and so in the checkpoint."""
        fields: dict[str, Any] = {}
        calls: list[dict[str, Any]] = []
        for choice in self.choices() if reply.tool_calls else []:
            part = choice.get("message") or choice.get("delta") or {}
            for key, value in part.items():
                if value is not None and key not in self.STANDARD:
                    goes_on = key in fields and isinstance(value, str | list)
                    fields[key] = fields[key] + value if goes_on else value
            for call in part.get("tool_calls") or []:
                if not calls or (call.get("function") or {}).get("name"):
                    calls.append({})
                calls[-1] |= {k: v for k, v in call.items() if k not in self.STANDARD_IN_A_CALL}
        if fields or any(calls):
            reply.additional_kwargs["attached"] = {"message": fields, "calls": calls}


def sending_back(prompt: Sequence[AnyMessage]) -> dict[str, Any]:
    """An `extra_body` whose `messages` hold what was attached. It is empty if nothing was."""
    if not any("attached" in message.additional_kwargs for message in prompt):
        return {}
    sent = []
    for message in prompt:
        plain, *rest = convert_to_openai_messages([message])
        attached = message.additional_kwargs.get("attached", {})
        for call, fields in zip(
            plain.get("tool_calls", []), attached.get("calls", []), strict=False
        ):
            call.update(fields)
        sent += [plain | attached.get("message", {}), *rest]
    return {"messages": sent}


# Fix (custom) for reasoning-content, thought-signature, arguments-as-object: `ChatOpenAI` knows
# only OpenAI's own fields and shapes. This needs `http_clients(RawReply.hook)` on the model, and
# goes last in the list.
class KeepServerFields(Middleware):
    @override
    def wrap_model_call(self, request: Request, handler: Handler) -> Response:
        with RawReply() as raw:
            try:
                response = handler(self.with_fields(request))
            except ValidationError as error:
                response = ModelResponse([raw.with_object_arguments(error)])
        raw.attach_to(reply_in(response))
        return response

    @override
    async def awrap_model_call(self, request: Request, handler: AsyncHandler) -> Response:
        with RawReply() as raw:
            try:
                response = await handler(self.with_fields(request))
            except ValidationError as error:
                response = ModelResponse([raw.with_object_arguments(error)])
        raw.attach_to(reply_in(response))
        return response

    def with_fields(self, request: Request) -> Request:
        system = [request.system_message] if request.system_message else []
        if not (body := sending_back([*system, *request.messages])):
            return request
        own = request.model_settings.get("extra_body") or getattr(request.model, "extra_body", None)
        settings = request.model_settings | {"extra_body": (own or {}) | body}
        return request.override(model_settings=settings)


class Hardened(Agent):
    def __init__(self, setup: Setup) -> None:
        # Fix (custom) for double-call, lookup-double-call, lookup-kill, lookup-late-commit,
        # lookup-lost-reply, blind-double-call, blind-kill, blind-late-commit, blind-lost-reply,
        # commits-after-cancel: nothing keeps a call that is repeated, or whose outcome is lost,
        # from paying again. The guard records each payment before it is sent.
        super().__init__(guarded(setup))
        self.locks = ThreadLocks(asyncio.Lock)

    @override
    def connect(self, **settings: Any) -> BaseChatModel:
        clients = http_clients(content_deadline(self.setup.limits.timeout_s), RawReply.hook)
        self.resources.enter_context(clients["http_client"])
        self.resources.push_async_callback(clients["http_async_client"].aclose)
        return super().connect(**clients, **settings)

    @override
    def middleware(self) -> list[Middleware]:
        stock = [m for m in super().middleware() if not isinstance(m, ModelCallLimitMiddleware)]
        return [
            *stock,
            # Fix (setting) for tool-raises: by default a tool's exception ends the run, and leaves
            # its call without a result.
            ToolErrorMiddleware(lambda error, _: f"The tool failed with {type(error).__name__}."),
            LimitTheTurn(self.setup.limits.model_calls),
            AnswerAbandonedCalls(),
            RefuseBrokenReplies(),
            FitTheWindow(),
            # Fix (setting) for cached_usd_long: Anthropic caches a prompt only when the request
            # asks for it.
            AnthropicPromptCachingMiddleware(unsupported_model_behavior="ignore"),
            *([RestoreBlocks()] if self.setup.model.wire == "responses" else []),
            *([KeepServerFields()] if self.setup.model.wire == "openai" else []),
        ]

    @override
    async def answer(self, thread: str, message: str) -> str:
        async with self.locks(thread):
            return await super().answer(thread, message)

    @override
    async def recover(self, thread: str) -> str | None:
        async with self.locks(thread):
            return await super().recover(thread)

    @override
    async def run(self, thread: str, start: Any, **settings: Any) -> GraphOutput[Any]:
        try:
            # Fix (setting) for kill-before-the-save: by default the next step starts before the
            # last is saved, so a kill after the payment's step can still make it run again.
            return await super().run(thread, start, durability="sync", **settings)
        except Exception as error:
            if is_refusal(error):
                history = (await self.graph.aget_state(self.config(thread))).values["messages"]
                await self.graph.aupdate_state(self.config(thread), withdrawal(history), START)
            raise
