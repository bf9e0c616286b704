"""The thread's tools from an MCP server, through LangChain's MCPAdapter."""

from contextvars import ContextVar
from typing import Any

from langchain.mcp import MCPAdapter
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.tools import BaseTool
from typing_extensions import override

from agent import Agent

# One graph serves every thread, and each thread has its own MCP address.
SERVED: ContextVar[Runnable[Any, Any]] = ContextVar("served")


class McpAgent(Agent):
    @override
    def tool_node(self, tools: list[BaseTool]) -> Runnable[Any, Any]:
        async def call_served(calls: Any) -> Any:
            return await SERVED.get().ainvoke(calls)

        return RunnableLambda(call_served)

    @override
    async def run(self, thread: str, start: Any) -> str:
        async with MCPAdapter(f"{self.setup.options.mcp_url}/{thread}") as server:
            replaced = {function.__name__ for function in self.setup.tools}
            tools = await server.list_tools() + [t for t in self.tools if t.name not in replaced]
            self.model = self.bind(tools)
            SERVED.set(super().tool_node(tools))
            return await super().run(thread, start)
