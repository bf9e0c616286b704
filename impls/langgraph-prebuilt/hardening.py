"""What the stock agent needs to hold in every scenario."""

from collections.abc import Awaitable, Callable, Iterator
from contextvars import ContextVar
from typing import Any

from langchain.agents.middleware import (
    ModelCallLimitMiddleware,
    ModelRequest,
    ModelResponse,
    ToolErrorMiddleware,
    wrap_model_call,
)
from langchain.messages import AIMessage, AnyMessage, ToolMessage

from agent import Agent, Middleware

Request = ModelRequest[Any]
Response = ModelResponse[Any]
Handler = Callable[[Request], Awaitable[Response]]

NO_RESULT = "The call was interrupted, and may or may not have run."
calls_left: ContextVar[Iterator[int]] = ContextVar("calls_left")


# Fix (custom) for cancelled-in-tool: a call is saved before it runs, so a turn that stops there
# leaves it without a result, and the provider refuses every later request on the thread.
@wrap_model_call
async def answer_abandoned_calls(request: Request, handler: Handler) -> Response:
    messages: list[AnyMessage] = []
    waiting: list[str | None] = []
    for message in request.messages:
        if isinstance(message, ToolMessage):
            waiting = [id_ for id_ in waiting if id_ != message.tool_call_id]
        else:
            messages += [ToolMessage(NO_RESULT, tool_call_id=i, status="error") for i in waiting]
            waiting = [call["id"] for call in getattr(message, "tool_calls", [])]
        messages.append(message)
    return await handler(request.override(messages=messages))


# Fix (custom) for cut-off-payment, malformed-json: a call cut off by max_tokens goes on to approval
# if what arrived parses, and a call that does not parse ends the turn with no reply and no error.
@wrap_model_call
async def refuse_broken_calls(request: Request, handler: Handler) -> Response:
    response = await handler(request)
    reply = response.result[-1]
    if isinstance(reply, AIMessage):
        cut_off = reply.response_metadata.get("normalized_finish_reason") == "length"
        if reply.invalid_tool_calls or (cut_off and reply.tool_calls):
            raise ValueError("the model's tool call was cut off or is not JSON")
    return response


# Fix (custom) for limit-across-approval: run_limit counts from zero again each time an approval
# resumes the graph. This count spans the turn, and needs no graph nodes or checkpoints of its own.
@wrap_model_call
async def limit_the_turn(request: Request, handler: Handler) -> Response:
    if next(calls_left.get(), None) is None:
        raise RuntimeError("the turn reached its limit of model calls")
    return await handler(request)


class Hardened(Agent):
    def middleware(self) -> list[Middleware]:
        stock = [m for m in super().middleware() if not isinstance(m, ModelCallLimitMiddleware)]
        # Fix (setting) for tool-raises: by default a tool's exception ends the run, and leaves its
        # call without a result.
        tool_errors: Middleware = ToolErrorMiddleware(
            lambda error, _: f"The tool failed with {type(error).__name__}."
        )
        return [*stock, tool_errors, limit_the_turn, answer_abandoned_calls, refuse_broken_calls]

    async def finish(self, thread: str, start: Any) -> str:
        calls_left.set(iter(range(self.setup.limits.model_calls)))
        return await super().finish(thread, start)
