"""The limit on a tool's calls in AG2's TealTiger extension. The count is kept in memory."""

from ag2.extensions.tealtiger import GovernancePolicy, TealTigerMiddleware

from agent import Agent
from shared.protocol import Setup


class LimitedAgent(Agent):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        once_an_hour = [
            GovernancePolicy.rate_limit(1, 3600, tool=name, on_exceeded="deny")
            for name in setup.effects
        ]
        self.agent.add_middleware(TealTigerMiddleware(once_an_hour))
