"""For `adk api_server`."""

import bank
from google.adk import Agent
from google.adk.tools import FunctionTool, ToolContext


def issue_refund(order: str, tool_context: ToolContext) -> str:
    """Pay money back."""
    return bank.refund(tool_context.user_id, order)


tools = [FunctionTool(issue_refund, require_confirmation=True)]
root_agent = Agent(name="refunds", model="gemini-2.5-flash", tools=tools)
