"""Tools from an MCP server, through the framework's `MCPStreamableHTTPTool`."""

from typing import Any

from agent_framework import (
    AgentResponse,
    AgentSession,
    FunctionTool,
    MCPStreamableHTTPTool,
    Message,
)
from typing_extensions import override

from agent import Agent


class McpTools(Agent):
    @override
    def tools(self) -> list[FunctionTool]:
        return []

    @override
    async def run(self, session: AgentSession, given: list[Message], **more: Any) -> AgentResponse:
        async with MCPStreamableHTTPTool(
            "tools",
            f"{self.setup.options.mcp_url}/{session.session_id}",
            load_prompts=False,
            approval_mode={"always_require_approval": sorted(self.setup.needs_approval)},
            tool_result_content="content_first",
        ) as served:
            return await super().run(session, given, tools=served, **more)
