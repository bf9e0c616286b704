"""Tools from an MCP server, through ADK's `McpToolset`."""

from typing import Any

from google.adk.agents.readonly_context import ReadonlyContext
from google.adk.tools import BaseTool
from google.adk.tools.base_toolset import BaseToolset
from google.adk.tools.mcp_tool import McpToolset, StreamableHTTPConnectionParams
from typing_extensions import override

from agent import Agent


class ThreadToolsets(BaseToolset):
    """Each thread has its own address, and a toolset confirms either all its tools or none."""

    def __init__(self, url: str, guarded: frozenset[str]) -> None:
        super().__init__()
        self.url, self.guarded = url, guarded
        self.toolsets: dict[tuple[str, bool], McpToolset] = {}

    def toolset(self, thread: str, confirm: bool) -> McpToolset:
        if (thread, confirm) not in self.toolsets:
            self.toolsets[thread, confirm] = McpToolset(
                connection_params=StreamableHTTPConnectionParams(url=f"{self.url}/{thread}"),
                tool_filter=lambda tool, readonly_context=None: (
                    (tool.name in self.guarded) == confirm
                ),
                require_confirmation=confirm,
            )
        return self.toolsets[thread, confirm]

    @override
    async def get_tools(self, readonly_context: ReadonlyContext | None = None) -> list[BaseTool]:
        if readonly_context is None:
            return []
        both = [self.toolset(readonly_context.session.id, confirm) for confirm in (False, True)]
        return [tool for toolset in both for tool in await toolset.get_tools(readonly_context)]

    @override
    async def close(self) -> None:
        for toolset in self.toolsets.values():
            await toolset.close()


class McpTools(Agent):
    @override
    def tools(self) -> list[Any]:
        local = [tool for tool in super().tools() if tool.func not in self.setup.tools]
        return [ThreadToolsets(self.setup.options.mcp_url, self.setup.needs_approval), *local]
