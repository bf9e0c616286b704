"""Checkpoints that hold each step's new messages, not the whole history again: `DeltaChannel`.

Follows https://docs.langchain.com/oss/python/langgraph/pregel
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from langgraph.channels import DeltaChannel
from langgraph.graph import StateGraph, add_messages
from typing_extensions import override

from agent import Agent


def add_each(messages: Any, writes: Sequence[Any]) -> Any:
    """The channel replays many writes in one call, where `add_messages` takes one."""
    return reduce(add_messages, writes, messages)


class DeltaAgent(Agent):
    @override
    def build(self) -> StateGraph[Any]:
        graph = super().build()
        # In your own state, write `messages: Annotated[list, DeltaChannel(add_each)]`. Here every
        # node is typed with the stock state, and a graph refuses two types for one channel.
        graph.channels["messages"] = DeltaChannel(add_each, list)
        return graph
