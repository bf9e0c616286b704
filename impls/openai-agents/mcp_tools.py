"""Tools from an MCP server, through the SDK's `MCPServerStreamableHttp`."""

import copy
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Self

from agents.mcp import MCPServerStreamableHttp
from typing_extensions import override

from agent import Agent
from shared.protocol import Saved


class McpTools(Agent):
    @asynccontextmanager
    async def served(self, thread: str) -> AsyncIterator[Self]:
        """A copy of this agent. A server belongs to an agent, and each thread has its own here."""
        async with MCPServerStreamableHttp(
            {"url": f"{self.setup.options.mcp_url}/{thread}"},
            name="tools",
            cache_tools_list=True,
            client_session_timeout_seconds=self.setup.limits.timeout_s,
            require_approval=dict.fromkeys(self.setup.needs_approval, "always"),
        ) as server:
            own = copy.copy(self)
            own.agent = self.agent.clone(tools=[], mcp_servers=[server])
            yield own

    @override
    async def answer(self, thread: str, message: str) -> str:
        async with self.served(thread) as own:
            return await super(McpTools, own).answer(thread, message)

    @override
    async def recover(self, thread: str) -> str | None:
        async with self.served(thread) as own:
            return await super(McpTools, own).recover(thread)

    @override
    async def saved(self, thread: str) -> Saved:
        async with self.served(thread) as own:
            return await super(McpTools, own).saved(thread)
