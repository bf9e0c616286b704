"""What the stock agent needs to hold in every scenario."""

from typing import Any

from pydantic_ai import IncompleteToolCall, ModelRequestContext, ModelResponse
from pydantic_ai.capabilities import AbstractCapability

from agent import Agent, Capability, Context


# Fix (custom) for cut-off-payment: a call cut off by max_tokens is refused only if its arguments
# are invalid, and an unstreamed Anthropic reply can carry valid ones that stop short.
class RefuseCutOffCalls(AbstractCapability[Any]):
    async def after_model_request(
        self, ctx: Context, *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        if response.finish_reason == "length" and response.tool_calls:
            raise IncompleteToolCall("the model's reply was cut off inside a tool call")
        return response


class Hardened(Agent):
    def capabilities(self) -> list[Capability]:
        return [*super().capabilities(), RefuseCutOffCalls()]
