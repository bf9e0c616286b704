"""Tools from an MCP server, through the official client. Each turn has its own connection."""

from contextlib import AsyncExitStack
from contextvars import ContextVar
from dataclasses import replace

from anthropic.types.beta import BetaToolParam
from mcp import Client
from mcp.types import TextContent
from typing_extensions import override

from agent import Agent
from shared.protocol import Call, Setup

_server: ContextVar[Client] = ContextVar("server")


class MCPAgent(Agent):
    def __init__(self, setup: Setup) -> None:
        super().__init__(replace(setup, tools=[]))

    @override
    async def answer(self, thread: str, message: str) -> str:
        # Not `async with`: the client would wrap a failed turn's error in exception groups.
        connection = AsyncExitStack()
        server = Client(f"{self.setup.options.mcp_url}/{thread}")
        _server.set(await connection.enter_async_context(server))
        try:
            await self.discover(server)
            return await super().answer(thread, message)
        finally:
            await connection.aclose()

    async def discover(self, server: Client) -> None:
        remote: list[BetaToolParam] = [
            {"name": t.name, "description": t.description or "", "input_schema": t.input_schema}
            for t in (await server.list_tools()).tools
        ]
        self.schemas = [*remote, *(tool.to_dict() for tool in self.tools.values())]

    @override
    async def run(self, call: Call) -> str:
        if call.name in self.tools:
            return await super().run(call)
        result = await _server.get().call_tool(call.name, call.arguments)
        text = "".join(part.text for part in result.content if isinstance(part, TextContent))
        if result.is_error:
            raise RuntimeError(text)
        return text
