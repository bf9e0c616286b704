"""What the stock agent needs to hold in every scenario."""

import asyncio
import json
import re
import sys
from dataclasses import dataclass, replace
from typing import Any, Self
from weakref import WeakValueDictionary

from pydantic_ai import (
    Conversation,
    IncompleteToolCall,
    ModelContextWindowExceededError,
    ModelHTTPError,
    ModelInvalidResponseError,
    ModelRequest,
    ModelRequestContext,
    ModelResponse,
    RequestUsage,
    RetryModelRequest,
    RunContext,
    SystemPromptPart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UnexpectedModelBehavior,
    UserPromptPart,
)
from pydantic_ai.capabilities import AbstractCapability, Caching
from typing_extensions import override

from agent import Agent, Capability
from shared.effects import guarded
from shared.protocol import Setup


# Fix (custom) for window-exceeded, finish-with-error: a reply is used or saved whatever its finish
# reason, so long as its calls' arguments are valid.
class RefuseCutOffCalls(AbstractCapability[Any]):
    @override
    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        if response.finish_reason in ("stop", "tool_call"):
            return response
        reason = (response.provider_details or {}).get("finish_reason", response.finish_reason)
        error = IncompleteToolCall if response.tool_calls else UnexpectedModelBehavior
        raise error(f"the model's reply did not finish (reason: {reason})")


# Fix (custom) for empty-reply: a reply of reasoning alone is sent back, and Responses refuses a
# reasoning item that nothing follows.
class DropLoneReasoning(AbstractCapability[Any]):
    @override
    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        said = [p for p in response.parts if not isinstance(p, TextPart) or p.content]
        is_lone = said and all(isinstance(part, ThinkingPart) for part in said)
        return replace(response, parts=[]) if is_lone else response


# Fix (custom) for call-as-text: a call that the server failed to parse would be the reply.
class RefuseRawCalls(AbstractCapability[Any]):
    @override
    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        text, tools = response.text or "", request_context.model_request_parameters.function_tools
        is_raw = re.search(r'<tool_call>|"arguments"\s*:', text) and not response.tool_calls
        if is_raw and any(tool.name in text for tool in tools):
            raise UnexpectedModelBehavior("the model wrote a tool call as text")
        return response


# Fix (custom) for arguments-as-object: the reply fails validation, but the error holds its body.
class ReadObjectArguments(AbstractCapability[Any]):
    @override
    async def on_model_request_error(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, error: Exception
    ) -> ModelResponse:
        body: Any = error.body if isinstance(error, ModelInvalidResponseError) else None
        match body:
            case {"choices": [{"finish_reason": "tool_calls" | "stop", "message": message}]}:
                calls = [(call["function"], call["id"]) for call in message["tool_calls"] or ()]
                if any(isinstance(function["arguments"], dict) for function, _ in calls):
                    text = [TextPart(message["content"])] if message["content"] else []
                    parts = [ToolCallPart(f["name"], f["arguments"], id_) for f, id_ in calls]
                    used = body["usage"] or {}
                    usage = RequestUsage(
                        input_tokens=used.get("prompt_tokens", 0),
                        output_tokens=used.get("completion_tokens", 0),
                    )
                    return ModelResponse([*text, *parts], usage=usage, finish_reason="tool_call")
        raise error


# Fix (custom) for same-call-index: streamed calls that share an index become one, with their names
# joined and their arguments joined. It is parted only if both divide into as many whole pieces.
class SplitJoinedCalls(AbstractCapability[Any]):
    @override
    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        tools = [tool.name for tool in request_context.model_request_parameters.function_tools]
        parts = [piece for part in response.parts for piece in self.split(part, tools)]
        return response if len(parts) == len(response.parts) else replace(response, parts=parts)

    def split(self, part: Any, tools: list[str]) -> list[Any]:
        if not isinstance(part, ToolCallPart) or part.tool_name in tools:
            return [part]
        longest_first = sorted(tools, key=len, reverse=True)
        names = re.findall("|".join(map(re.escape, longest_first)), part.tool_name)
        rest, calls = part.args if isinstance(part.args, str) else "", []
        for name in names:
            try:
                arguments, end = json.JSONDecoder().raw_decode(rest := rest.lstrip())
            except ValueError:
                return [part]
            rest = rest[end:]
            calls.append(ToolCallPart(name, arguments))
        if not calls or "".join(names) != part.tool_name or rest.strip():
            return [part]
        # A server that signs its calls signs the first.
        return [replace(part, tool_name=calls[0].tool_name, args=calls[0].args), *calls[1:]]


# Fix (custom) for thread-too-long, llama-too-long: the whole thread is sent, however long. After
# each overflow this leaves the older half of the turns out of the run's requests. The conversation
# keeps them.
@dataclass
class FitTheWindow(AbstractCapability[Any]):
    turns_sent: int = 0
    most_turns: int | None = None

    @override
    async def for_run(self, ctx: RunContext[Any]) -> Self:
        return replace(self)

    @override
    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        messages = request_context.messages
        parts = [(i, j, part) for i, m in enumerate(messages) for j, part in enumerate(m.parts)]
        starts = [(i, j) for i, j, part in parts if isinstance(part, UserPromptPart)]
        self.turns_sent = min(len(starts), self.most_turns or len(starts))
        if self.turns_sent == len(starts):
            return request_context
        i, j = starts[-self.turns_sent]
        opening: Any = messages[i]  # Before the user's words, it may answer the last turn's calls.
        system = [part for part in messages[0].parts if isinstance(part, SystemPromptPart)]
        opening = replace(opening, parts=[*system, *opening.parts[j:]])
        return replace(request_context, messages=[opening, *messages[i + 1 :]])

    @override
    async def on_model_request_error(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, error: Exception
    ) -> ModelResponse:
        # Pydantic AI does not know llama.cpp's words for a full window.
        is_full = isinstance(error, ModelContextWindowExceededError) or "context size" in str(error)
        if not is_full or self.turns_sent <= 1:
            raise error
        self.most_turns = (self.turns_sent + 1) // 2
        raise RetryModelRequest


# Fix (custom) for message-refused, message-too-long, result-too-long: a failed run's conversation
# holds what the provider refused, so every later request is refused too.
def without_refused(conversation: Conversation) -> Conversation:
    """Withdraw the unanswered message. If it is not the one to blame, withhold the results."""
    messages = list(conversation.messages)
    unanswered: list[ModelRequest] = []
    while messages and isinstance(last := messages[-1], ModelRequest):
        unanswered.insert(0, last)
        messages.pop()
    parts = [part for request in unanswered for part in request.parts]
    kept = [part for part in parts if not isinstance(part, UserPromptPart)]
    if len(kept) == len(parts) or any("refused" in (r.metadata or {}) for r in unanswered):
        note: Any = "The tool ran, but the provider refused its result."
        kept = [
            replace(part, content=note)
            if isinstance(part, ToolReturnPart) and part.outcome == "success"
            else part
            for part in kept
        ]
    if kept:
        messages.append(ModelRequest(kept, metadata={"refused": True}))
    return replace(conversation, messages=messages, new_message_index=None)


# Fix (custom) for sweep: a run cancelled between a reply and its tools leaves calls that are
# neither answered nor paused, and every later message then raises UserError.
def with_calls_closed(conversation: Conversation) -> Conversation:
    last = conversation.messages[-1] if conversation.messages else None
    calls = last.tool_calls if isinstance(last, ModelResponse) else []
    if not calls or conversation.deferred_tool_requests:
        return conversation
    note = "The turn was interrupted before this call had a result."
    results = [
        ToolReturnPart(call.tool_name, note, call.tool_call_id, outcome="interrupted")
        for call in calls
    ]
    return replace(conversation, messages=[*conversation.messages, ModelRequest(results)])


# Fix (custom) for two-messages-at-once: two runs load the same conversation, both call the payment,
# and the last save wins. These locks hold within one process.
class TurnLocks(WeakValueDictionary[str, asyncio.Lock]):
    def of(self, thread: str) -> asyncio.Lock:
        return self.setdefault(thread, asyncio.Lock())


class Hardened(Agent):
    def __init__(self, setup: Setup) -> None:
        # Fix (custom) for double-call, kill-before-the-save, lookup-double-call, lookup-kill,
        # lookup-late-commit, lookup-lost-reply, blind-double-call, blind-kill, blind-late-commit,
        # blind-lost-reply, commits-after-cancel: nothing keeps a call that is repeated, or whose
        # outcome is lost, from paying again. The guard records each payment before it is sent.
        super().__init__(guarded(setup))
        self.locks = TurnLocks()

    @override
    def capabilities(self) -> list[Capability]:
        return [
            *super().capabilities(),
            RefuseCutOffCalls(),
            DropLoneReasoning(),
            RefuseRawCalls(),
            ReadObjectArguments(),
            SplitJoinedCalls(),
            FitTheWindow(),
            # Fix (setting) for cached_usd_long: Anthropic caches a prompt only when the request
            # asks for it.
            Caching(),
        ]

    @override
    def load(self, thread: str) -> Conversation:
        return with_calls_closed(super().load(thread))

    @override
    def save(self, conversation: Conversation) -> None:
        error = sys.exception()  # A failed run is saved while its error is being handled.
        is_refused = isinstance(error, ModelHTTPError) and error.status_code in (400, 413, 422)
        super().save(without_refused(conversation) if is_refused else conversation)

    @override
    async def answer(self, thread: str, message: str) -> str:
        async with self.locks.of(thread):
            return await super().answer(thread, message)
