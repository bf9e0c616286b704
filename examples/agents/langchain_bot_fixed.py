"""The LangChain bot, with the fixes that `compare test` advises."""

from typing import Any

from langchain.agents.middleware import ModelCallLimitMiddleware, wrap_model_call
from langchain_bot import answer, find_order, shop, thread


def issue_refund(order: str, euros: float) -> str:
    """Pay money back."""
    return shop.refund(order, euros, key=f"{thread} {order}")


@wrap_model_call
def whole_replies_only(request: Any, handler: Any) -> Any:
    response = handler(request)
    if response.result[-1].response_metadata["stop_reason"] == "max_tokens":
        raise RuntimeError("the model's reply was cut off")
    return response


limit = ModelCallLimitMiddleware(run_limit=10, exit_behavior="error")
print(answer([find_order, issue_refund], [limit, whole_replies_only]))
