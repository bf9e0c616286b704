"""CrewAI's own limit on a tool's calls. Each `kickoff` starts the count again."""

from typing import Any

import crewai
from crewai.tools import tool
from typing_extensions import override

from agent import Agent


class LimitedAgent(Agent):
    @override
    def hire(self, **settings: Any) -> crewai.Agent:
        # The count is kept on the tool, so turns that overlap must not share one.
        tools = [
            tool(max_usage_count=1 if function.__name__ in self.setup.effects else None)(function)
            for function in self.setup.tools
        ]
        return super().hire(tools=tools, **settings)
