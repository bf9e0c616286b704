"""What the stock CrewAI agent needs to pass every scenario, and to run faster."""

import json
import os
from collections.abc import Iterator
from contextlib import nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, cast

# Fix (setting) for no-outside-connections: telemetry and a check for new versions are on by
# default, and a first run collects traces. CrewAI reads these as it is imported.
os.environ.update(
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_DISABLE_VERSION_CHECK="true",
    CREWAI_TRACING_ENABLED="false",
)

import crewai
import httpx
from crewai.flow.conversational import ConversationMessage
from crewai.hooks import HookAborted, InterceptionPoint, LLMCallHookContext, ToolCallHookContext
from crewai.hooks.dispatch import HookFn
from crewai.llms.hooks import BaseInterceptor
from crewai.utilities.types import LLMMessage
from crewai_core.lock_store import set_lock_backend
from crewai_core.printer import set_suppress_console_output

from agent import Agent, Chat, refusal
from shared.protocol import Limits, Setup


@dataclass
class Turn:
    message: str
    body: bytes = b""
    """The provider's latest response."""
    model_calls: int = 0
    last_try: bool = False
    messages: list[LLMMessage] = field(default_factory=list)
    """The list that CrewAI's loop is adding to."""
    first_step: int = 0


current: ContextVar[Turn] = ContextVar("turn")


def read(body: bytes) -> tuple[list[dict[str, Any]], str | None]:
    """A response's Anthropic content blocks, and its stop reason on either wire."""
    lines = [line[5:] for line in body.splitlines() if line.startswith(b"data: {")]
    blocks: list[dict[str, Any]] = []
    stop = None
    for event in map(json.loads, [body] if body.startswith(b"{") else lines):
        delta = event.get("delta", {})
        blocks += [event["content_block"]] if "content_block" in event else event.get("content", [])
        for key in delta.keys() & {"thinking", "signature"}:
            blocks[-1][key] = blocks[-1].get(key, "") + delta[key]
        for part in (event, delta, *event.get("choices", ())):
            stop = part.get("stop_reason") or part.get("finish_reason") or stop
    return blocks, stop


# Fix (custom) for cut-off-payment, stream-closed: CrewAI runs the calls of a reply that did not
# finish. As a tool hook this blocks them, and as a model hook it ends the turn.
def require_whole_reply(context: object) -> None:
    body = current.get().body
    if body and read(body)[1] in (None, "max_tokens", "length"):
        raise HookAborted("the model's reply was cut off")


@dataclass
class Copied(httpx.SyncByteStream):
    source: httpx.SyncByteStream

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self.source:
            current.get().body += chunk
            yield chunk

    def close(self) -> None:
        self.source.close()


class GiveUp(BaseException):
    """Ends a turn from inside a request. The SDK and CrewAI would retry an `Exception`."""


@dataclass
class Tap(BaseInterceptor[httpx.Request, httpx.Response]):
    """Keeps each response, because hooks are shown neither its stop reason nor its thinking."""

    limits: Limits

    def on_outbound(self, message: httpx.Request) -> httpx.Request:
        turn = current.get()
        # `max_iter` does not count the second try that follows an empty reply.
        if turn.model_calls >= self.limits.model_calls:
            raise GiveUp("the turn reached its limit of model calls")
        turn.body = b""
        turn.last_try = int(message.headers["x-stainless-retry-count"]) >= self.limits.retries
        message.headers["accept-encoding"] = "identity"  # The copy is made before decompression.
        return message

    def on_inbound(self, message: httpx.Response) -> httpx.Response:
        turn = current.get()
        # Fix (custom) for lasting-rate-limit: on a 429 CrewAI repeats the SDK's whole round of
        # retries twice, and has no setting for that.
        if message.status_code == 429 and turn.last_try:
            message.close()
            raise GiveUp("the provider answered 429 to the last retry")
        turn.model_calls += message.is_success
        message.stream = Copied(cast(httpx.SyncByteStream, message.stream))
        return message


class HardenedAgent(Agent):
    def __init__(self, setup: Setup) -> None:
        # Fix (setting) for no-stray-writes: CrewAI's own files go under HOME.
        os.environ["CREWAI_STORAGE_DIR"] = str(setup.state_dir)
        # Fix (setting) for no-stray-writes: each save makes a lock file in the temporary folder,
        # though SQLite does its own locking.
        set_lock_backend(lambda name, timeout: nullcontext())
        super().__init__(setup)

    def connect(self, **settings: Any) -> crewai.BaseLLM:
        return super().connect(interceptor=Tap(self.setup.limits), **settings)

    def hire(self, **settings: Any) -> crewai.Agent:
        # Fix (setting) for no-hidden-requests, side_requests: the provider is asked to count the
        # tokens of every request and of every tool result. This gives up compaction at the limit.
        settings |= {"respect_context_window": False, "use_better_compaction": False}
        # Fix (setting) for fails-after-charge, fails-after-resume: a Crew (`--pattern team`)
        # starts a failed task again, past the retry budget. An agent on its own does not.
        return super().hire(max_retry_limit=0, **settings)

    def hooks(self) -> dict[InterceptionPoint, list[HookFn]]:
        before: list[HookFn] = [self.restore_message, require_whole_reply, self.restore_thinking]
        after: list[HookFn] = [require_whole_reply]
        return super().hooks() | {
            InterceptionPoint.PRE_MODEL_CALL: before,
            InterceptionPoint.POST_MODEL_CALL: after,
        }

    def gate(self, context: ToolCallHookContext) -> None:
        # Fix (custom) for approval-raises: a hook that raises anything else lets the call run.
        try:
            require_whole_reply(context)
            super().gate(context)
        except HookAborted:
            raise
        except Exception as error:
            refusal.set("Not approved: the approval check failed.")
            raise HookAborted(str(error)) from error

    # Fix (custom) for text-as-typed: the message is put in a template, which fills in its braces.
    def restore_message(self, context: LLMCallHookContext) -> None:
        turn = current.get()
        if context.executor and not context.task and context.iterations == 0:
            context.messages[-1]["content"] = turn.message
            turn.messages, turn.first_step = context.messages, len(context.messages)

    # Fix (custom) for thinking-blocks: only a reply's calls are kept. A message that is a list of
    # blocks is sent as it is.
    def restore_thinking(self, context: LLMCallHookContext) -> None:
        if not context.iterations:
            return
        thoughts = [block for block in read(current.get().body)[0] if "thinking" in block["type"]]
        last = next(m for m in reversed(context.messages) if m["role"] == "assistant")
        if thoughts and last.get("tool_calls"):
            last["content"] = thoughts + [
                {
                    "type": "tool_use",
                    "id": call["id"],
                    "name": call["function"]["name"],
                    "input": json.loads(call["function"]["arguments"]),
                }
                for call in last.pop("tool_calls")
            ]

    # Fix (custom) for remembers-results, kill-after-charge, kill-in-parallel-calls: only a turn's
    # text is kept. The model looks everything up again, and after a crash has no quote id with
    # which to fetch the receipt.
    def reply(self, chat: Chat) -> str:
        try:
            text, turn = super().reply(chat), current.get()
        except GiveUp as reason:
            raise RuntimeError(str(reason)) from None
        steps = turn.messages[turn.first_step :]
        while steps and steps[-1]["role"] != "tool":
            steps.pop()
        for step in steps:
            # A null `content` is left out of the history, and `kickoff` then refuses the message.
            kept = step | {"content": step["content"] or ""}
            chat.state.messages.append(ConversationMessage.model_validate(kept))
        return text

    async def answer(self, thread: str, message: str) -> str:
        current.set(Turn(message))
        # Fix (setting) for conversation_ms: every step is drawn as a panel on stdout.
        set_suppress_console_output(True)
        return await super().answer(thread, message)
