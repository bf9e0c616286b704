"""A running summary, which replaces the oldest turns in the graph's state."""

from langchain_core.messages import (
    AnyMessage,
    HumanMessage,
    RemoveMessage,
    SystemMessage,
    get_buffer_string,
    trim_messages,
)
from langchain_core.messages.utils import count_tokens_approximately
from langgraph.constants import TAG_NOSTREAM
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from typing_extensions import override

from agent import Agent, State, Update
from shared.memory import SUMMARY_PROMPT, redact


class SummarisingAgent(Agent):
    def oldest_turns(self, messages: list[AnyMessage]) -> list[AnyMessage]:
        """What to summarise. Cutting only at a user's message never parts a call and its result."""
        budget = self.setup.options.summary_tokens
        if messages[-1].type != "human" or count_tokens_approximately(messages) <= budget:
            return []
        kept = trim_messages(
            messages, max_tokens=budget // 2, token_counter="approximate", start_on="human"
        )
        return messages[: -max(len(kept), 1)]

    @override
    async def call_model(self, state: State) -> Update:
        if not (old := self.oldest_turns(state["messages"])):
            return await super().call_model(state)
        steps = self.count_step(state)
        request = [SystemMessage(SUMMARY_PROMPT), HumanMessage(get_buffer_string(old))]
        reply = await self.chat.ainvoke(request, {"tags": [TAG_NOSTREAM]})
        summary = HumanMessage(f"Summary of the conversation so far:\n{redact(reply.text)}")
        messages = [summary, *state["messages"][len(old) :]]
        update = await super().call_model({**state, "messages": messages, "steps": steps})
        erase = RemoveMessage(REMOVE_ALL_MESSAGES)
        return update | {"messages": [erase, *messages, *update["messages"]]}
