"""Tools from an MCP server, through LangChain's `MCPAdapter`."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ToolCallRequest
from langchain.mcp import MCPAdapter
from langchain.tools import BaseTool
from langgraph.types import GraphOutput
from typing_extensions import override

from agent import Agent, Middleware

served: ContextVar[dict[str, BaseTool]] = ContextVar("served")


class ServedTools(AgentMiddleware[Any, Any, Any]):
    """Each thread has its own address, so its tools join the one graph at run time."""

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[Any]]
    ) -> Any:
        return await handler(request.override(tools=[*served.get().values(), *request.tools]))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        tool = served.get().get(request.tool_call["name"])
        return await handler(request.override(tool=tool) if tool else request)


class McpTools(Agent):
    @override
    def tools(self) -> list[BaseTool]:
        local = {function.__name__ for function in self.setup.tools}
        return [tool for tool in super().tools() if tool.name not in local]

    @override
    def middleware(self) -> list[Middleware]:
        return [ServedTools(), *super().middleware()]

    @override
    async def run(self, thread: str, start: Any, **settings: Any) -> GraphOutput[Any]:
        async with MCPAdapter(f"{self.setup.options.mcp_url}/{thread}") as adapter:
            served.set({tool.name: tool for tool in await adapter.list_tools()})
            return await super().run(thread, start, **settings)
