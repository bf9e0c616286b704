"""Tools from an MCP server, through CrewAI's client.

Follows https://docs.crewai.com/en/mcp/overview
"""

from contextvars import ContextVar
from typing import Any

import crewai
from crewai.mcp import MCPServerHTTP
from crewai.tools import BaseTool
from crewai.tools.mcp_native_tool import MCPNativeTool

from agent import Agent, Chat

served: ContextVar[dict[str, BaseTool]] = ContextVar("served")


class MCPAgent(Agent):
    def reply(self, chat: Chat) -> str:
        server = MCPServerHTTP(url=f"{self.setup.options.mcp_url}/{chat.state.id}")
        tools = super().hire().get_mcp_tools([server])
        for tool in tools:
            # `Agent(mcps=...)` would put the server's address before each name, and the approval
            # hook, which goes by name, would then let every call through.
            assert isinstance(tool, MCPNativeTool)
            tool.name = tool.original_tool_name
        served.set({tool.name: tool for tool in tools})
        return super().reply(chat)

    def hire(self, **settings: Any) -> crewai.Agent:
        tools = [served.get().get(tool.name, tool) for tool in settings.pop("tools", self.tools)]
        return super().hire(tools=tools, **settings)
