"""LangChain's own limit on a tool's calls. The count is kept in each thread's checkpoint."""

from langchain.agents.middleware import ToolCallLimitMiddleware
from typing_extensions import override

from agent import Agent, Middleware


class LimitedAgent(Agent):
    @override
    def middleware(self) -> list[Middleware]:
        limits: list[Middleware] = [
            ToolCallLimitMiddleware(tool_name=name, thread_limit=1) for name in self.setup.effects
        ]
        return [*super().middleware(), *limits]
