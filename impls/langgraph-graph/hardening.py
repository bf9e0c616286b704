"""What the textbook graph needs to hold in every scenario. Each fix works in any such graph."""

import asyncio
import json
import re
import threading
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Sequence
from contextvars import ContextVar
from itertools import takewhile
from typing import Any, ClassVar, Self
from weakref import WeakValueDictionary

import httpx2
from langchain_core.exceptions import ContextOverflowError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    RemoveMessage,
    ToolMessage,
    convert_to_openai_messages,
)
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.tools import BaseTool
from langgraph.graph import START
from langgraph.prebuilt import ToolNode
from pydantic import ValidationError
from typing_extensions import override

from agent import Agent, State, Update
from shared.effects import guarded
from shared.protocol import Setup

Prompt = list[AnyMessage]
Model = Runnable[Any, AIMessage]


# Fix (custom) for cancelled-in-tool, commits-after-cancel: the call is checkpointed before the tool
# runs, and new input starts again at START. Providers refuse a call with no result, so the prompt
# supplies one.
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


def is_finished(reply: AIMessage) -> bool:
    why = reply.response_metadata.get("normalized_finish_reason")
    return why in ("stop", "tool_call") or (why == "refusal" and not reply.tool_calls)


# Fix (custom) for cut-off-payment, window-exceeded, malformed-json: `tool_calls` holds a call that
# was cut short, and leaves out one that does not parse. If this gives any results, add them to the
# history and ask the model again.
def refuse_broken_calls(reply: AIMessage) -> list[ToolMessage]:
    if is_finished(reply) and not reply.invalid_tool_calls:
        return []
    why = "Not run: a call in this reply was cut off or was not valid JSON. Send it again."
    ids = [call["id"] for call in reply.tool_calls + reply.invalid_tool_calls]
    return [ToolMessage(why, tool_call_id=id_, status="error") for id_ in ids]


# Fix (custom) for finish-with-error, call-as-text: a reply without calls is saved and ends the
# turn, even if it is half an answer, or a call that the server failed to parse.
def require_an_answer(reply: AIMessage, tools: Collection[str]) -> None:
    if not is_finished(reply):
        reason = reply.response_metadata.get("finish_reason")
        raise ValueError(f"the model's reply is unfinished (finish reason: {reason})")
    names_a_tool = any(name in reply.text for name in tools)
    if names_a_tool and re.search(r'<tool_call>|"arguments"\s*:', reply.text):
        raise ValueError("the model wrote a tool call as text")


# Fix (custom) for no-content-index: with no `output_index`, streamed text and arguments join the
# reasoning block before them. The reply is then empty, and a call goes back with no arguments.
def restore_blocks(reply: AIMessage) -> None:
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
def fit_the_window(model: Model) -> Model:
    def split(prompt: Prompt) -> tuple[Prompt, list[Prompt]]:
        system = list(takewhile(lambda message: message.type == "system", prompt))
        return system, ever_shorter(prompt[len(system) :])

    def marked(reply: AIMessage, history: Prompt) -> AIMessage:
        reply.response_metadata["history_from"] = history[0].id
        return reply

    def invoke(prompt: Prompt) -> AIMessage:
        system, (*longer, shortest) = split(prompt)
        for history in longer:
            try:
                return marked(model.invoke(system + history), history)
            except Exception as error:
                if not is_refusal(error):
                    raise
        return marked(model.invoke(system + shortest), shortest)

    async def ainvoke(prompt: Prompt) -> AIMessage:
        system, (*longer, shortest) = split(prompt)
        for history in longer:
            try:
                return marked(await model.ainvoke(system + history), history)
            except Exception as error:
                if not is_refusal(error):
                    raise
        return marked(await model.ainvoke(system + shortest), shortest)

    return RunnableLambda(invoke, ainvoke)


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
# wraps it before anything else does.
def keep_server_fields(model: Model) -> Model:
    def settings(prompt: Prompt) -> dict[str, Any]:
        own = getattr(model, "extra_body", None) or {}
        return {"extra_body": own | body} if (body := sending_back(prompt)) else {}

    def invoke(prompt: Prompt) -> AIMessage:
        with RawReply() as raw:
            try:
                reply = model.invoke(prompt, **settings(prompt))
            except ValidationError as error:
                reply = raw.with_object_arguments(error)
        raw.attach_to(reply)
        return reply

    async def ainvoke(prompt: Prompt) -> AIMessage:
        with RawReply() as raw:
            try:
                reply = await model.ainvoke(prompt, **settings(prompt))
            except ValidationError as error:
                reply = raw.with_object_arguments(error)
        raw.attach_to(reply)
        return reply

    return RunnableLambda(invoke, ainvoke)


class HardenedAgent(Agent):
    # Fix (setting) for kill-before-the-save: by default the next step starts before the last is
    # saved, so a kill after the payment's step can still make it run again. It is an argument of
    # `stream`.
    durability = "sync"

    def __init__(self, setup: Setup) -> None:
        # Fix (custom) for double-call, lookup-double-call, lookup-kill, lookup-late-commit,
        # lookup-lost-reply, blind-double-call, blind-kill, blind-late-commit, blind-lost-reply,
        # commits-after-cancel: nothing keeps a call that is repeated, or whose outcome is lost,
        # from paying again. The guard records each payment before it is sent.
        super().__init__(guarded(setup))
        self.locks = ThreadLocks(asyncio.Lock)

    @override
    def connect(self, **settings: Any) -> BaseChatModel:
        if self.setup.model.wire != "openai":
            return super().connect(**settings)
        clients = http_clients(RawReply.hook)
        self.resources.enter_context(clients["http_client"])
        self.resources.push_async_callback(clients["http_async_client"].aclose)
        return super().connect(**clients, **settings)

    @override
    def bind(self, tools: list[BaseTool]) -> Model:
        model = super().bind(tools)
        if self.setup.model.wire == "anthropic":
            # Fix (setting) for cached_usd_long: Anthropic caches a prompt only when the request
            # asks for it.
            model = model.bind(cache_control={"type": "ephemeral"})
        if self.setup.model.wire == "openai":
            model = keep_server_fields(model)
        return fit_the_window(model)

    @override
    def prompt(self, state: State) -> Prompt:
        return with_every_result(super().prompt(state))

    @override
    async def call_model(self, state: State) -> Update:
        update = await super().call_model(state)
        reply = update["messages"][-1]
        restore_blocks(reply)
        if not (refusals := refuse_broken_calls(reply)):
            require_an_answer(reply, [tool.name for tool in self.tools])
            return update
        told = [*update["messages"], *refusals]
        retry = await self.call_model(
            {**state, "messages": [*state["messages"], *told], "held": [], "steps": update["steps"]}
        )
        return retry | {"messages": [*told, *retry["messages"]]}

    @override
    def tool_node(self, tools: list[BaseTool]) -> Runnable[Any, Any]:
        # Fix (setting) for tool-raises: by default ToolNode reports only invalid arguments to the
        # model. Any other exception ends the run, with the call saved and no result after it.
        return ToolNode(tools, handle_tool_errors=True)

    @override
    async def answer(self, thread: str, message: str) -> str:
        async with self.locks(thread):
            return await super().answer(thread, message)

    @override
    async def recover(self, thread: str) -> str | None:
        async with self.locks(thread):
            return await super().recover(thread)

    @override
    async def run(self, thread: str, start: Any) -> str:
        try:
            return await super().run(thread, start)
        except Exception as error:
            if is_refusal(error):
                state = (await self.graph.aget_state(self.config(thread))).values
                update = {"held": []} if state["held"] else withdrawal(state["messages"])
                await self.graph.aupdate_state(self.config(thread), update, START)
            raise
