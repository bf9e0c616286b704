"""Tools from an MCP server, through Pydantic AI's `MCPToolset`."""

from pydantic_ai import AbstractToolset, Tool
from pydantic_ai.mcp import MCPToolset
from typing_extensions import override

from agent import Agent, Context
from shared.protocol import Setup


class McpTools(Agent):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.agent.toolset(per_run_step=False)(self.served)

    @override
    def tools(self) -> list[Tool[None]]:
        return []

    def served(self, ctx: Context) -> AbstractToolset[None]:
        toolset = MCPToolset[None](f"{self.setup.options.mcp_url}/{ctx.conversation_id}")
        return toolset.approval_required(lambda _, tool, __: tool.name in self.setup.needs_approval)
