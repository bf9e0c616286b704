"""Tools from an MCP server, through Strands' `MCPClient`. The approval hooks cover them too."""

from typing import Any

from strands.tools.mcp import MCPClient
from typing_extensions import override

from agent import Agent
from shared.protocol import Setup


class McpTools(Agent):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.functions = []
        self.servers: dict[str, MCPClient] = {}

    @override
    def tools(self, thread: str) -> list[Any]:
        if thread not in self.servers:
            self.servers[thread] = MCPClient(url=f"{self.setup.options.mcp_url}/{thread}").start()
        return [*self.servers[thread].list_tools_sync(), *super().tools(thread)]

    async def close(self) -> None:
        for server in self.servers.values():
            server.stop(None, None, None)
