"""A running summary, by LangChain's `SummarizationMiddleware`."""

from typing import Any

from langchain.agents.middleware import AgentState, SummarizationMiddleware
from langchain.messages import AnyMessage, HumanMessage
from langchain_core.messages import get_buffer_string
from langchain_core.runnables import RunnableLambda
from langgraph.runtime import Runtime
from typing_extensions import override

from agent import Agent, Middleware
from shared.memory import SUMMARY_PROMPT, redact


def request(messages: list[AnyMessage]) -> list[HumanMessage]:
    return [HumanMessage(f"{SUMMARY_PROMPT}\n\n{get_buffer_string(messages)}")]


class BetweenTurns(SummarizationMiddleware[Any, Any]):
    """The middleware alone also cuts in mid-turn, through tool results that the turn needs."""

    async def abefore_model(
        self, state: AgentState[Any], runtime: Runtime[Any]
    ) -> dict[str, Any] | None:
        opens_turn = isinstance(state["messages"][-1], HumanMessage)
        return await super().abefore_model(state, runtime) if opens_turn else None


class Summary(Agent):
    @override
    def middleware(self) -> list[Middleware]:
        budget = self.setup.options.summary_tokens
        summarise = BetweenTurns(
            self.model,
            trigger=("tokens", budget),
            keep=("tokens", max(budget // 2, 1)),
            summarizer=RunnableLambda(request) | self.model | (lambda reply: redact(reply.text)),
            # Trimming drops the oldest messages first, and the oldest is the last summary.
            trim_tokens_to_summarize=None,
        )
        return [*super().middleware(), summarise]
