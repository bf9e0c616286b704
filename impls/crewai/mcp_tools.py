"""Tools from an MCP server, through CrewAI's client.

Follows https://docs.crewai.com/en/mcp/overview
"""

from contextvars import ContextVar
from typing import Any

import crewai
from crewai.mcp import MCPServerHTTP
from crewai.tools import BaseTool
from crewai.tools.base_tool import Tool
from crewai.tools.mcp_native_tool import MCPNativeTool
from typing_extensions import override

from agent import Agent, Chat

served: ContextVar[dict[str, BaseTool]] = ContextVar("served")


def adapt(remote: MCPNativeTool) -> BaseTool:
    # On Python 3.11 a call made outside an event loop reaches the server, and then reports
    # "no running event loop" as it disconnects. CrewAI gives an async tool a loop.
    async def call(**arguments: Any) -> Any:
        return remote.run(**arguments)

    # CrewAI's name starts with the server's address, and the approval hook goes by name.
    name = remote.original_tool_name
    return Tool(
        name=name, description=remote.description, args_schema=remote.args_schema, func=call
    )


class MCPAgent(Agent):
    @override
    def reply(self, chat: Chat) -> str:
        server = MCPServerHTTP(url=f"{self.setup.options.mcp_url}/{chat.state.id}")
        found = super().hire().get_mcp_tools([server])
        tools = [adapt(tool) for tool in found if isinstance(tool, MCPNativeTool)]
        served.set({tool.name: tool for tool in tools})
        return super().reply(chat)

    @override
    def hire(self, **settings: Any) -> crewai.Agent:
        tools = [served.get().get(tool.name, tool) for tool in settings.pop("tools", self.tools)]
        return super().hire(tools=tools, **settings)
