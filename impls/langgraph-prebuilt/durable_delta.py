"""Checkpoints that hold each step's new messages, not the whole history again: `DeltaChannel`.

Follows https://docs.langchain.com/oss/python/langgraph/pregel
"""

from collections.abc import Sequence
from functools import reduce
from typing import Annotated, Any, Required

from langchain.agents import AgentState, create_agent
from langchain.messages import AnyMessage
from langgraph.channels import DeltaChannel
from langgraph.graph import add_messages
from typing_extensions import override

from agent import Agent


def add_each(messages: Any, writes: Sequence[Any]) -> Any:
    """The channel replays many writes in one call, where `add_messages` takes one."""
    return reduce(add_messages, writes, messages)


class DeltaState(AgentState[Any]):
    messages: Required[Annotated[list[AnyMessage], DeltaChannel(add_each)]]


class Delta(Agent):
    @override
    async def open(self) -> None:
        self.model = self.connect()
        self.graph = create_agent(
            self.model,
            self.tools(),
            system_prompt=self.setup.system_prompt,
            middleware=self.middleware(),
            checkpointer=await self.resources.enter_async_context(self.checkpointer()),
            state_schema=DeltaState,  # A middleware's schema cannot replace `messages`.
        )
