"""The Agents SDK server, with the fix that `compare test` advises."""

from agents import Tool, function_tool
from agents_server import find_order, serve, shop


def tools(thread: str) -> list[Tool]:
    @function_tool
    def issue_refund(order: str, euros: float) -> str:
        """Pay money back."""
        return shop.refund(order, euros, key=f"{thread} {order}")

    return [find_order, issue_refund]


serve(tools)
