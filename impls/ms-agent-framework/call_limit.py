"""Agent Framework's own limit on a tool's calls. The count is kept on the tool, in memory."""

from agent_framework import FunctionTool
from typing_extensions import override

from agent import Agent


class LimitedAgent(Agent):
    @override
    def tools(self) -> list[FunctionTool]:
        tools = super().tools()
        for tool in tools:
            if tool.name in self.setup.effects:
                tool.max_invocations = 1
        return tools
