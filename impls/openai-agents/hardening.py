"""The least that makes the scenarios hold on the OpenAI Agents SDK."""

import asyncio
import json
import re
import sys
from collections.abc import Awaitable, Callable, Collection
from contextlib import closing
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import agents
import httpx2
from agents import (
    AgentHooks,
    ItemHelpers,
    MaxTurnsExceeded,
    Model,
    ModelBehaviorError,
    ModelResponse,
    ModelSettings,
    OpenAIChatCompletionsModel,
    RunContextWrapper,
    RunHooks,
    RunState,
    Session,
)
from agents.run import CallModelData, ModelInputData
from openai import APIStatusError, AsyncOpenAI, DefaultAsyncHttpxClient, OpenAIError
from typing_extensions import override

from agent import Agent, Input, Result, State
from shared.effects import guarded
from shared.protocol import Setup

T = TypeVar("T")

RAW_CALL = re.compile(r"""<tool_call>|\[TOOL_CALLS]|<function=|"name":\s*"\w+",\s*"arguments":""")
OVERFLOW = re.compile(r"context.(length|window|size)|(prompt|input) is too long|too.large", re.I)


# Fix (custom) for call-as-text, no-call-index, same-call-index: any text is taken for the answer.
# And two streamed calls that the SDK has joined into one should fail aloud.
class RequireWholeReplies(AgentHooks[Any]):
    @override
    async def on_llm_end(
        self, context: RunContextWrapper[Any], agent: agents.Agent[Any], response: ModelResponse
    ) -> None:
        calls = [item for item in response.output if item.type == "function_call"]
        for call in calls:
            try:
                json.loads(call.arguments or "{}")
            except ValueError:
                raise ModelBehaviorError(f"the arguments of {call.name} are not JSON") from None
        text = "".join(ItemHelpers.extract_text(item) or "" for item in response.output)
        if not calls and RAW_CALL.search(text):
            raise ModelBehaviorError("the reply is a call written as text")


# Fix (custom) for finish-with-error: the Chat Completions model drops the finish reason, so only a
# hook on the HTTP client can read it. It sees unstreamed replies only.
async def require_good_finish(response: httpx2.Response) -> None:
    if response.is_success and "json" in response.headers.get("content-type", ""):
        for choice in json.loads(await response.aread()).get("choices") or []:
            if (reason := choice.get("finish_reason")) not in ("stop", "tool_calls"):
                raise OpenAIError(f"the reply ended with {reason}")


# Fix (custom) for reasoning-content, thought-signature: each is sent back only to a model with
# "deepseek" or "gemini" in its name. So the SDK gets such a name, and the server the true one.
def returning_server_fields(name: str, client: AsyncOpenAI) -> tuple[Model, ModelSettings]:
    model = OpenAIChatCompletionsModel(
        f"{name} (gemini)", client, should_replay_reasoning_content=lambda _: True
    )
    return model, ModelSettings(extra_body={"model": name})


@dataclass
class Window:
    most_turns: int = sys.maxsize
    turns_sent: int = 0


WINDOW = ContextVar[Window]("window")


# Fix (custom) for thread-too-long, llama-too-long: this `call_model_input_filter` leaves out the
# oldest turns, as many as `shortening` has found necessary. The session stays whole.
def newest_turns(data: CallModelData[Any]) -> ModelInputData:
    items, window = data.model_data.input, WINDOW.get(Window())
    turns = [index for index, item in enumerate(items) if item.get("role") == "user"]
    window.turns_sent = min(window.most_turns, len(turns))
    start = turns[-window.turns_sent] if window.turns_sent < len(turns) else 0
    return ModelInputData(items[start:], data.model_data.instructions)


# Fix (custom) for thread-too-long, llama-too-long, result-too-long: every request holds the whole
# session. When that overflows, the run goes on from the session with half as many turns in each
# request.
async def shortening(run: Callable[[Any], Awaitable[T]], given: Any) -> T:
    WINDOW.set(window := Window())
    while True:
        try:
            return await run(given)
        except APIStatusError as error:
            if window.turns_sent < 2 or not OVERFLOW.search(str(error)):
                raise
            window.most_turns, given = (window.turns_sent + 1) // 2, []


# Fix (custom) for message-refused, message-too-long: a message or a result is saved before it is
# sent, so one that the provider refuses goes out again with every later message.
async def forget_refused(session: Session, keep_results_of: Collection[str]) -> None:
    items: list[Any] = await session.get_items()
    if items and items[-1].get("role") == "user":
        await session.pop_item()
        return
    kept = {item.get("call_id") for item in items if item.get("name") in keep_results_of}
    results: list[Any] = []
    while items and items[-1].get("type") == "function_call_output":
        await session.pop_item()
        result = items.pop()
        if result["call_id"] not in kept:
            result["output"] = "The provider refused this result."
        results.insert(0, result)
    await session.add_items(results)


# Fix (custom) for sweep: a saved RunState does not know that it was resumed, so after a kill it
# adds a second result for its call. The session knows: it holds the call's result.
async def is_spent(state: RunState[Any], session: Session) -> bool:
    items = await session.get_items()
    done = [item.get("call_id") for item in items if item.get("type") == "function_call_output"]
    return all(item.call_id in done for item in state.get_interruptions())


# Fix (custom) for fuzz: a paused run keeps its count of `max_turns` from one message to the next,
# so a passenger who hesitates uses it up. These hooks take its place, and are new for each message.
class LimitTheMessage(RunHooks[Any]):
    def __init__(self, calls: int) -> None:
        self.left = calls

    @override
    async def on_llm_start(self, *arguments: Any, **named: Any) -> None:
        if not self.left:
            raise MaxTurnsExceeded("too many model calls for one message")

    @override
    async def on_llm_end(self, *arguments: Any, **named: Any) -> None:
        self.left -= 1


LIMIT = ContextVar[LimitTheMessage]("limit")


# Fix (custom) for two-messages-at-once: two runs on one session do not wait for each other.
class ThreadLocks:
    def __init__(self) -> None:
        self.locks = WeakValueDictionary[str, asyncio.Lock]()

    def of(self, thread: str) -> asyncio.Lock:
        return self.locks.setdefault(thread, asyncio.Lock())


class HardenedAgent(Agent):
    def __init__(self, setup: Setup) -> None:
        # Fix (custom) for double-call, lookup-double-call, lookup-kill, lookup-late-commit,
        # lookup-lost-reply, blind-double-call, blind-kill, blind-late-commit, blind-lost-reply,
        # commits-after-cancel: nothing keeps a call that is repeated, or whose outcome is lost,
        # from paying again. The guard records each payment before it is sent.
        super().__init__(guarded(setup))
        self.locks = ThreadLocks()
        self.agent.hooks = RequireWholeReplies()
        self.config.call_model_input_filter = newest_turns
        # Fix (setting) for unknown-tool: by default a call of a tool that does not exist ends the
        # run.
        self.config.tool_not_found_behavior = "return_error_to_model"
        # OpenAI's own endpoint sends no such fields, and the SDK fits its requests to the name.
        if setup.model.wire == "openai" and self.client.base_url.host != "api.openai.com":
            model, settings = returning_server_fields(setup.model.name, self.client)
            self.agent.model, self.config.model_settings = model, settings

    @override
    def connect(self) -> Model:
        watched = DefaultAsyncHttpxClient(event_hooks={"response": [require_good_finish]})
        self.client = self.client.with_options(http_client=watched)
        return super().connect()

    @override
    def limits(self) -> dict[str, Any]:
        hooks: LimitTheMessage = LIMIT.get()
        return {"max_turns": None, "hooks": hooks}

    @override
    async def finish(self, thread: str, given: Input) -> str:
        LIMIT.set(LimitTheMessage(self.setup.limits.model_calls))
        return await super().finish(thread, given)

    @override
    async def run(self, thread: str, given: Input) -> Result:
        try:
            return await shortening(partial(super().run, thread), given)
        except APIStatusError as error:
            if error.status_code in (400, 413, 422):
                with closing(self.session(thread)) as session:
                    await forget_refused(session, self.setup.needs_approval)
            raise

    @override
    async def answer(self, thread: str, message: str) -> str:
        async with self.locks.of(thread):
            return await super().answer(thread, message)

    @override
    async def load(self, thread: str) -> State | None:
        if (state := await super().load(thread)) is None:
            return None
        with closing(self.session(thread)) as session:
            return None if await is_spent(state, session) else state
