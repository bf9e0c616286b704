"""What the stock CrewAI agent needs to pass the scenarios, and to run faster.

A fix is a hook to register, or a `with` block to put round `kickoff` or `kickoff_async`.
"""

import ast
import json
import os
import re
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from time import monotonic
from typing import Any
from weakref import WeakValueDictionary

# Fix (setting) for no-outside-connections: telemetry and a check for new versions are on by
# default, and a first run collects traces. Process-wide: CrewAI reads these as it is imported.
os.environ.update(
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_DISABLE_VERSION_CHECK="true",
    CREWAI_TRACING_ENABLED="false",
)

import crewai
import httpx
from crewai.agents.agent_executor import AgentExecutor
from crewai.events.stream_context import add_stream_sink, reset_stream_sinks
from crewai.flow.conversational import ConversationMessage, message_to_llm_dict
from crewai.hooks import HookAborted, InterceptionPoint, LLMCallHookContext, ToolCallHookContext
from crewai.hooks.dispatch import HookFn, get_scoped_hooks, scoped_hooks
from crewai.llms.base_llm import call_stop_override
from crewai.llms.hooks import BaseInterceptor
from crewai_core.lock_store import set_lock_backend
from crewai_core.printer import set_suppress_console_output
from typing_extensions import override

from agent import Agent, Chat
from shared.effects import guarded
from shared.protocol import Setup

Block = AbstractContextManager[object]


class GiveUp(BaseException):
    """Ends a run from inside it. CrewAI would retry an `Exception`, or swallow it."""


@contextmanager
def watching(check: Callable[[Any], None]) -> Iterator[None]:
    """Show `check` each event as it is emitted. A bus listener runs too late to stop the run."""
    token = add_stream_sink(lambda source, event: check(event))
    try:
        yield
    except GiveUp as reason:
        raise RuntimeError(str(reason)) from None
    finally:
        reset_stream_sinks(token)


def hooked(**added: HookFn) -> Block:
    """Add hooks, named after their points, to those already in scope."""
    hooks = {point: [*get_scoped_hooks(point)] for point in InterceptionPoint}
    for point, hook in added.items():
        hooks[InterceptionPoint(point)].append(hook)
    return scoped_hooks(hooks)


# Fix (custom) for cut-off-payment, stream-closed, window-exceeded, finish-with-error: CrewAI acts
# on a reply whatever its stop reason, which hooks are not shown.
def whole_replies() -> Block:
    finished = ("end_turn", "tool_use", "stop_sequence", "stop", "tool_calls", "completed")

    def check(event: Any) -> None:
        if event.type == "llm_call_completed" and event.finish_reason not in finished:
            raise GiveUp(f"the model did not finish (stop reason: {event.finish_reason})")

    return watching(check)


# Fix (custom) for lasting-rate-limit: on a 429 CrewAI repeats the SDK's whole round of retries
# twice, and has no setting for that.
def one_round_of_retries() -> Block:
    def check(event: Any) -> None:
        if event.type == "llm_call_failed" and "Error code: 429" in event.error:
            raise GiveUp(event.error)

    return watching(check)


def call_limit(limit: int) -> Block:
    """`max_iter` counts neither the second try after an empty reply nor an earlier `kickoff`."""
    answered = 0

    def check(event: Any) -> None:
        nonlocal answered
        if event.type == "llm_call_started" and answered >= limit:
            raise GiveUp("the turn reached its limit of model calls")
        answered += {"llm_call_started": 1, "llm_call_failed": -1}.get(event.type, 0)

    return watching(check)


# Fix (custom) for approval-raises: a hook that raises anything else lets the call run.
def fail_closed(hook: HookFn) -> HookFn:
    def guarded(context: ToolCallHookContext) -> Any:
        try:
            return hook(context)
        except HookAborted:
            raise
        except Exception as error:
            raise HookAborted(str(error)) from error

    return guarded


# Fix (custom) for cancelled-before-payment: a turn blocks, so async code runs it in a thread, which
# a cancel does not stop. Put this round the `await` of that thread.
@contextmanager
def no_tools_afterwards() -> Iterator[None]:
    is_over = threading.Event()

    def check(event: Any) -> None:
        if event.type == "tool_usage_started" and is_over.is_set():
            raise GiveUp("the turn was cancelled")

    try:
        with watching(check):
            yield
    finally:
        is_over.set()


# Fix (custom) for text-as-typed: the message is put in a template, which fills in its braces.
def as_typed(message: Any) -> Block:
    def restore(context: LLMCallHookContext) -> None:
        if context.executor and not context.task and context.iterations == 0:
            next(m for m in reversed(context.messages) if m["role"] == "user")["content"] = message

    return hooked(pre_model_call=restore)


# Fix (setting) for content-as-list: looking for a stop word in a list raises. Native tool calling
# needs none, and an agent leaves the override alone if the LLM already lists its word.
def no_stop_words(llm: crewai.BaseLLM) -> Block:
    llm.stop = ["\nObservation:"]
    return call_stop_override(llm, [])


# Fix (custom) for content-as-list: a list of parts then becomes the answer, as Python prints it.
def text_of(answer: str) -> str:
    if not re.match(r"\[\{.*'type': '(text|thinking)'.*\}\]$", answer):
        return answer
    return "".join(part.get("text", "") for part in ast.literal_eval(answer))


# Fix (custom) for call-as-text: a call that the server failed to parse passes for the answer.
def refuse_raw_call(answer: str) -> str:
    if re.search(r"""<tool_call>|["']arguments["']:|\(.*\barguments=|\bToolUseBlock\(""", answer):
        raise RuntimeError("the answer is a tool call, sent as text")
    return answer


# Fix (custom) for remembers-results, kill-after-charge, kill-in-parallel-calls,
# kill-before-the-save, lookup-kill, lookup-second-delivery, blind-kill, blind-second-delivery: only
# a turn's text is kept. The model looks everything up again, and after a crash has no quote id with
# which to fetch the receipt.
@contextmanager
def keeping_steps(history: list[ConversationMessage]) -> Iterator[None]:
    live: list[Any] = []
    start = 0

    def find(context: LLMCallHookContext) -> None:
        nonlocal live, start
        if context.executor and not context.task and context.iterations == 0:
            live, start = context.messages, len(context.messages)

    try:
        with hooked(pre_model_call=find):
            yield
    finally:
        steps = live[start:]
        while steps and steps[-1]["role"] != "tool":
            steps.pop()
        for step in steps:
            extra = {k: v for k, v in step.items() if k not in ConversationMessage.model_fields}
            # A null `content` is left out of the history, and `kickoff` then refuses the message.
            kept = step | {"content": step["content"] or "", "metadata": {"extra": extra}}
            history.append(ConversationMessage.model_validate(kept))


# Fix (custom) for thread-too-long, llama-too-long: CrewAI does not know Anthropic's words for a
# full window, and with `respect_context_window=False` it answers OpenAI's with SystemExit. Loop
# over this, and return from inside `with attempt as messages`. Each refusal drops half of the
# earlier turns.
def shorter_attempts(history: list[ConversationMessage]) -> Iterator[AbstractContextManager[Any]]:
    starts = [0, *[i for i, message in enumerate(history) if message.role == "user"][1:]]

    @contextmanager
    def attempt(start: int) -> Iterator[list[Any]]:
        size, seen = len(history), set()

        def check(event: Any) -> None:
            seen.add(event.type)
            if event.type == "llm_call_failed" and re.search("Error code: (400|413)", event.error):
                seen.add("refused")
                raise GiveUp(event.error)

        try:
            with watching(check):
                yield [
                    message_to_llm_dict(m) | m.metadata.get("extra", {}) for m in history[start:]
                ]
        except RuntimeError:
            # Tools whose results are not in the history would run again.
            is_safe = "tool_usage_started" not in seen or len(history) > size
            if start == starts[-1] or "refused" not in seen or not is_safe:
                raise

    turns = len(starts) - 1
    for halvings in range(turns.bit_length() + 1):
        yield attempt(starts[turns - (turns >> halvings)])


class Heard(httpx.SyncByteStream, httpx.AsyncByteStream):
    """A response's bytes, unchanged, each piece shown to the listeners on its way."""

    def __init__(self, response: httpx.Response) -> None:
        self.source: Any = response.stream
        self.listeners = [listen(response) for listen in Tap.listening.get()]

    def hear(self, chunk: bytes) -> bytes:
        for listener in self.listeners:
            listener(chunk)
        return chunk

    @override
    def __iter__(self) -> Iterator[bytes]:
        return map(self.hear, self.source)

    @override
    def __aiter__(self) -> AsyncIterator[bytes]:
        return (self.hear(chunk) async for chunk in self.source)

    @override
    def close(self) -> None:
        self.source.close()

    @override
    async def aclose(self) -> None:
        await self.source.aclose()


class Tap(BaseInterceptor[httpx.Request, httpx.Response]):
    """Lets a fix read responses. Build the LLM with `interceptor=Tap()`."""

    listening: ContextVar[tuple[Any, ...]] = ContextVar("listening", default=())

    @classmethod
    @contextmanager
    def each(cls, listen: Callable[[httpx.Response], Callable[[bytes], None]]) -> Iterator[None]:
        token = cls.listening.set((*cls.listening.get(), listen))
        try:
            yield
        finally:
            cls.listening.reset(token)

    @override
    def on_outbound(self, message: httpx.Request) -> httpx.Request:
        return message

    @override
    def on_inbound(self, message: httpx.Response) -> httpx.Response:
        message.stream = Heard(message)
        return message

    @override
    async def aon_outbound(self, message: httpx.Request) -> httpx.Request:
        return message

    @override
    async def aon_inbound(self, message: httpx.Response) -> httpx.Response:
        return self.on_inbound(message)


# Fix (custom) for keep-alive: the timeout is between bytes, and a keep-alive is bytes.
def content_deadline(seconds: float) -> Block:
    content = re.compile(rb'(?!:|event:|data: ?\{"type": ?"(ping|keepalive)")\s*\S')

    def listen(response: httpx.Response) -> Callable[[bytes], None]:
        last_content = monotonic()

        def check(chunk: bytes) -> None:
            nonlocal last_content
            if any(map(content.match, chunk.splitlines())):
                last_content = monotonic()
            elif monotonic() - last_content > seconds:
                raise httpx.ReadTimeout(f"the server sent no content for {seconds} s")

        return check

    return Tap.each(listen)


@contextmanager
def amending_calls(amend: Callable[[Any, list[dict[str, Any]]], None]) -> Iterator[None]:
    """Before a reply's calls go back, show `amend` their message and the response's JSON pieces."""
    headers, raw = httpx.Headers(), bytearray()

    def listen(response: httpx.Response) -> Callable[[bytes], None]:
        nonlocal headers, raw
        headers, raw = response.headers, bytearray()
        return raw.extend

    def before_request(context: LLMCallHookContext) -> None:
        if context.iterations:
            last = next(m for m in reversed(context.messages) if m["role"] == "assistant")
            body = httpx.Response(200, headers=headers, content=bytes(raw)).content.strip()
            pieces = [body] if body.startswith(b"{") else re.findall(rb"(?m)^data: ?(\{.*)", body)
            if last.get("tool_calls"):
                amend(last, [json.loads(piece) for piece in pieces])

    with Tap.each(listen), hooked(pre_model_call=before_request):
        yield


# Fix (custom) for thinking-blocks: only a reply's calls are kept. A message that is a list of
# blocks is sent as it is.
def returning_thinking() -> Block:
    def amend(message: Any, pieces: list[dict[str, Any]]) -> None:
        blocks: list[Any] = []
        for piece in (p for p in pieces if p.get("type", "").startswith(("message", "content_"))):
            blocks += [piece["content_block"]] if "content_block" in piece else []
            blocks += piece.get("content", [])
            for key in piece.get("delta", {}).keys() & {"thinking", "signature"}:
                blocks[-1][key] = blocks[-1].get(key, "") + piece["delta"][key]
        if thoughts := [block for block in blocks if "thinking" in block["type"]]:
            calls = [(call["id"], call["function"]) for call in message.pop("tool_calls")]
            message["content"] = thoughts + [
                {
                    "type": "tool_use",
                    "id": i,
                    "name": f["name"],
                    "input": json.loads(f["arguments"]),
                }
                for i, f in calls
            ]

    return amending_calls(amend)


# Fix (custom) for reasoning-content, thought-signature: on Chat Completions a call goes back as
# its id, name and arguments. Any other field of a message is sent as it is.
def returning_fields() -> Block:
    def amend(message: Any, pieces: list[dict[str, Any]]) -> None:
        calls = {call["id"]: call for call in message["tool_calls"]}
        for choice in (choice for piece in pieces for choice in piece.get("choices", ())):
            said = choice.get("message") or choice.get("delta") or {}
            if thought := said.get("reasoning_content"):
                message["reasoning_content"] = message.get("reasoning_content", "") + thought
            for sent in said.get("tool_calls") or ():
                extra = sent.keys() - {"id", "index", "type", "function"}
                calls.get(sent.get("id"), {}).update({key: sent[key] for key in extra})

    return amending_calls(amend)


# Fix (custom) for two-messages-at-once: each turn loads the saved state, and nothing makes the
# second wait for the first. Hold this round `handle_turn`, which blocks.
class ThreadLocks:
    def __init__(self) -> None:
        self.locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self.guard = threading.Lock()

    def of(self, thread: str) -> Block:
        with self.guard:
            return self.locks.setdefault(thread, threading.Lock())


DEFINING = threading.Lock()


# Fix (custom) for two-passengers: a Flow class, such as an agent's executor, defines itself at its
# first use and takes no lock. When a process's first two turns start together, one can fail.
def define_flows(chat: Any) -> None:
    with DEFINING:
        chat.flow_definition()
        AgentExecutor.flow_definition()


class HardenedAgent(Agent):
    def __init__(self, setup: Setup) -> None:
        # Fix (setting) for no-stray-writes: CrewAI's own files go under HOME. Process-wide: this
        # moves those of every agent.
        os.environ["CREWAI_STORAGE_DIR"] = str(setup.state_dir)
        # Fix (setting) for no-stray-writes: each save makes a lock file in the temporary folder,
        # though SQLite does its own locking. Process-wide: every lock of CrewAI's is turned off.
        set_lock_backend(lambda name, timeout: nullcontext())
        self.locks = ThreadLocks()
        # Fix (custom) for double-call, kill-before-the-save, lookup-double-call, lookup-kill,
        # lookup-late-commit, lookup-lost-reply, lookup-second-delivery, blind-double-call,
        # blind-kill, blind-late-commit, blind-lost-reply, blind-second-delivery: nothing keeps a
        # call that is repeated, or whose outcome is lost, from paying again. The guard records each
        # payment before it is sent.
        super().__init__(guarded(setup))

    @override
    def connect(self, **settings: Any) -> crewai.BaseLLM:
        return super().connect(interceptor=Tap(), **settings)

    @override
    def hire(self, **settings: Any) -> crewai.Agent:
        # Fix (setting) for no-hidden-requests, side_requests: the provider is asked to count the
        # tokens of every request and of every tool result. This gives up compaction at the limit.
        settings |= {"respect_context_window": False, "use_better_compaction": False}
        # Fix (setting) for fails-after-charge, fails-after-resume: a Crew (`--pattern team`)
        # starts a failed task again, past the retry budget. An agent on its own does not.
        return super().hire(max_retry_limit=0, **settings)

    @override
    def hooks(self) -> dict[InterceptionPoint, list[HookFn]]:
        hooks, before_tool = super().hooks(), InterceptionPoint.PRE_TOOL_CALL
        hooks[before_tool] = [fail_closed(hook) for hook in hooks[before_tool]]
        return hooks

    @override
    def reply(self, chat: Chat) -> str:
        history, limits = chat.state.messages, self.setup.limits
        with (
            whole_replies(),
            one_round_of_retries(),
            call_limit(limits.model_calls),
            as_typed(history[-1].content),
            no_stop_words(self.llm),
            content_deadline(limits.timeout_s),
            returning_thinking(),
            returning_fields(),
        ):
            for attempt in shorter_attempts(history):
                with attempt as messages, keeping_steps(history):
                    return refuse_raw_call(text_of(self.work(messages)))
        raise AssertionError("the last attempt returns or raises")

    @override
    def turn(self, thread: str, message: str) -> str:
        # Fix (setting) for conversation_ms: every step is drawn as a panel on stdout.
        set_suppress_console_output(True)
        define_flows(self.flow.func)
        with self.locks.of(thread):
            return super().turn(thread, message)

    @override
    async def answer(self, thread: str, message: str) -> str:
        with no_tools_afterwards():
            return await super().answer(thread, message)
