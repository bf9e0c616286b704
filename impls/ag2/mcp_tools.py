"""Tools from an MCP server, through AG2's `MCPToolkit`.

Follows https://docs.ag2.ai/docs/user-guide/tools/mcp_servers
"""

from contextvars import ContextVar

from ag2 import Context, Variable
from ag2.events import ToolCallEvent
from ag2.middleware import ToolExecution, ToolResultType
from ag2.tools import MCPServerConfig, MCPToolkit
from ag2.tools.tool import Tool
from typing_extensions import override

from agent import Agent, approval

_server_url: ContextVar[str] = ContextVar("server_url")


class MCPAgent(Agent):
    @override
    def tools(self) -> list[Tool]:
        guarded = self.setup.needs_approval

        # A toolkit's middleware wraps every one of its tools.
        async def approval_by_name(
            call_next: ToolExecution, call: ToolCallEvent, ctx: Context
        ) -> ToolResultType:
            if call.name in guarded:
                return await approval(call_next, call, ctx)
            return await call_next(call, ctx)

        url = Variable("server_url", default_factory=lambda: _server_url.get())
        return [MCPToolkit(MCPServerConfig(server_url=url), middleware=[approval_by_name])]

    @override
    async def answer(self, thread: str, message: str) -> str:
        _server_url.set(f"{self.setup.options.mcp_url}/{thread}")
        return await super().answer(thread, message)
