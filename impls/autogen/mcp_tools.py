"""Tools from an MCP server, through McpWorkbench with the same approval check in front."""

import asyncio
from collections.abc import Callable, Collection, Mapping
from typing import Any

from autogen_core import CancellationToken
from autogen_core.tools import TextResultContent, ToolResult, ToolSchema, Workbench
from autogen_ext.tools.mcp import McpWorkbench, StreamableHttpServerParams
from typing_extensions import override

from agent import Agent
from shared.protocol import Call, Setup


class GatedWorkbench(McpWorkbench):
    """The server's tools, in place of those that the local workbench lists."""

    def __init__(self, url: str, local: Workbench, gate: Callable[[Call], None]) -> None:
        super().__init__(StreamableHttpServerParams(url=url))
        self.local, self.gate = local, gate
        self.listed: list[ToolSchema] | None = None

    async def list_tools(self) -> list[ToolSchema]:
        # Kept for the turn: AssistantAgent asks before every model call and every tool call.
        if self.listed is None:
            names = {tool["name"] for tool in await self.local.list_tools()}
            self.listed = [t for t in await super().list_tools() if t["name"] in names]
        return self.listed

    async def call_tool(
        self,
        name: str,
        arguments: Mapping[str, Any] | None = None,
        cancellation_token: CancellationToken | None = None,
        call_id: str | None = None,
    ) -> ToolResult:
        try:
            await asyncio.to_thread(self.gate, Call(name, dict(arguments or {})))
        except Exception as error:  # AssistantAgent waits for ever on a workbench that raises.
            refusal = TextResultContent(content=str(error))
            return ToolResult(name=name, result=[refusal], is_error=True)
        return await super().call_tool(name, arguments, cancellation_token, call_id)


class OverMcp(Agent):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.connected: dict[str, list[GatedWorkbench]] = {}

    @override
    def workbench(self, thread: str, tools: Collection[str]) -> Workbench:
        url = f"{self.setup.options.mcp_url}/{thread}"
        bench = GatedWorkbench(url, super().workbench(thread, tools), self.require_approval)
        self.connected.setdefault(thread, []).append(bench)
        return bench

    @override
    async def answer(self, thread: str, message: str) -> str:
        try:
            return await super().answer(thread, message)
        finally:
            for bench in self.connected.pop(thread, []):
                if bench.listed is not None:  # A workbench connects on its first use.
                    await bench.stop()
