"""The LangChain bot, with the fixes that `compare test` advises.

It imports the guard, which `compare fix --write once.py` puts beside it.
"""

from typing import Any
from uuid import uuid4

from langchain.agents.middleware import ModelCallLimitMiddleware, wrap_model_call
from langchain.messages import ToolMessage
from langchain_bot import answer, find_order, shop, state, thread
from once import Once

once = Once(f"{state}/effects.sqlite")


@once.tool(on=["order"], keyed=True)
def issue_refund(order: str, euros: float) -> str:
    """Pay money back."""
    return shop.refund(order, euros, key=once.key())


@wrap_model_call
def every_call_answered(request: Any, handler: Any) -> Any:
    """A kill inside a tool leaves its call saved with no result, which the provider refuses."""
    answered = {message.tool_call_id for message in request.messages if message.type == "tool"}
    messages = []
    for message in request.messages:
        messages.append(message)
        messages += [
            ToolMessage("Interrupted, with no result.", tool_call_id=call["id"], status="error")
            for call in getattr(message, "tool_calls", ())
            if call["id"] not in answered
        ]
    return handler(request.override(messages=messages))


@wrap_model_call
def whole_replies_only(request: Any, handler: Any) -> Any:
    response = handler(request)
    if response.result[-1].response_metadata["stop_reason"] == "max_tokens":
        raise RuntimeError("the model's reply was cut off")
    return response


limit = ModelCallLimitMiddleware(run_limit=10, exit_behavior="error")
# Messages have no id here. A new one is safe only because `on` holds across requests.
with once.request(owner=thread, id=uuid4()):
    print(answer([find_order, issue_refund], [limit, every_call_answered, whole_replies_only]))
