"""What the textbook graph lacks: a result for every call, and no call that is unfinished."""

from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langgraph.prebuilt import ToolNode

from agent import Agent, State, Update

OUT_OF_ROOM = ("length", "context_exceeded")
INTERRUPTED = "The call was interrupted, and its outcome is unknown."
UNFINISHED = "Not run: a call in this reply was cut off or was not valid JSON. Send it again."


def error(call_id: str | None, text: str) -> ToolMessage:
    return ToolMessage(text, tool_call_id=call_id, status="error")


class HardenedAgent(Agent):
    # Fix (setting) for tool-raises: by default ToolNode reports only invalid arguments to the
    # model. Any other exception ends the run, with the call saved and no result after it.
    def tool_node(self, tools: list[BaseTool]) -> Runnable[Any, Any]:
        return ToolNode(tools, handle_tool_errors=True)

    # Fix (custom) for cancelled-in-tool: the call is checkpointed before the tool runs, and new
    # input starts again at START. Providers refuse a call with no result, so supply one.
    def prompt(self, state: State) -> list[AnyMessage]:
        whole: list[AnyMessage] = []
        unanswered: list[str | None] = []
        for message in super().prompt(state):
            if isinstance(message, ToolMessage):
                unanswered = [id_ for id_ in unanswered if id_ != message.tool_call_id]
            else:
                whole += [error(id_, INTERRUPTED) for id_ in unanswered]
                unanswered = [call["id"] for call in getattr(message, "tool_calls", [])]
            whole.append(message)
        return whole

    # Fix (custom) for cut-off-payment, malformed-json: `tool_calls` holds a call that max_tokens
    # cut short, and leaves out one whose JSON is broken. Refuse both, and ask the model again.
    async def call_model(self, state: State) -> Update:
        update = await super().call_model(state)
        reply: AIMessage = update["messages"][-1]
        cut_off = reply.response_metadata.get("normalized_finish_reason") in OUT_OF_ROOM
        if not (reply.invalid_tool_calls or (cut_off and reply.tool_calls)):
            return update
        ids = [call["id"] for call in reply.tool_calls + reply.invalid_tool_calls]
        told = [*update["messages"], *(error(id_, UNFINISHED) for id_ in ids)]
        retry = await self.call_model(
            {**state, "messages": [*state["messages"], *told], "held": [], "steps": update["steps"]}
        )
        return retry | {"messages": [*told, *retry["messages"]]}
