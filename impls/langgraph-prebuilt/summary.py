"""A running summary, by LangChain's `SummarizationMiddleware`."""

from langchain.agents.middleware import SummarizationMiddleware
from langchain.messages import AnyMessage, HumanMessage
from langchain_core.messages import get_buffer_string
from langchain_core.runnables import RunnableLambda

from agent import Agent, Middleware
from shared.memory import SUMMARY_PROMPT, redact


def request(messages: list[AnyMessage]) -> list[HumanMessage]:
    return [HumanMessage(f"{SUMMARY_PROMPT}\n\n{get_buffer_string(messages)}")]


class Summary(Agent):
    def middleware(self) -> list[Middleware]:
        budget = self.setup.options.summary_tokens
        summarise: Middleware = SummarizationMiddleware(
            self.model,
            trigger=("tokens", budget),
            keep=("tokens", max(budget // 2, 1)),
            summarizer=RunnableLambda(request) | self.model | (lambda reply: redact(reply.text)),
            # Trimming drops the oldest messages first, and the oldest is the last summary.
            trim_tokens_to_summarize=None,
        )
        return [*super().middleware(), summarise]
