"""For `langgraph dev`."""

import bank
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.tools import ToolRuntime, tool


@tool
def issue_refund(order: str, runtime: ToolRuntime) -> str:
    """Pay money back."""
    return bank.refund(runtime.config["configurable"]["thread_id"], order)


asks = HumanInTheLoopMiddleware({"issue_refund": True})
graph = create_agent("openai:gpt-4o", [issue_refund], middleware=[asks])
