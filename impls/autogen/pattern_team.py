"""A policy analyst and a pricing agent who hand the passenger to each other in a Swarm.

Follows https://microsoft.github.io/autogen/stable/user-guide/agentchat-user-guide/swarm.html
"""

from collections.abc import Sequence

from autogen_agentchat.base import ChatAgent, Team
from autogen_agentchat.conditions import FunctionalTermination
from autogen_agentchat.messages import BaseAgentEvent, BaseChatMessage, HandoffMessage
from autogen_agentchat.teams import Swarm
from typing_extensions import override

from agent import Agent
from shared.protocol import Saved
from shared.team import ANALYST, PRICER, Role


class InSwarm(Agent):
    def member(self, thread: str, role: Role, colleague: Role) -> ChatAgent:
        prompt = f"{self.setup.system_prompt}\n\n{role.prompt}"
        bench = self.workbench(thread, [t for t in self.tools if t not in colleague.tools])
        return self.assistant(
            role.name, prompt, [bench], description=role.goal, handoffs=[colleague.name]
        )

    @override
    def build(self, thread: str) -> Team:
        calls = 0

        def turn_is_over(news: Sequence[BaseAgentEvent | BaseChatMessage]) -> bool:
            """Asked each time a member stops, so the limit cannot cut one short."""
            nonlocal calls
            calls += sum(message.models_usage is not None for message in news)
            answered = news[-1].source != "user" and not isinstance(news[-1], HandoffMessage)
            return answered or calls >= self.setup.limits.model_calls

        members = [self.member(thread, ANALYST, PRICER), self.member(thread, PRICER, ANALYST)]
        return Swarm(members, termination_condition=FunctionalTermination(turn_is_over))

    @override
    async def saved(self, thread: str) -> Saved:
        state = self.load(thread)
        return Saved(
            state["agent_states"]["SwarmGroupChatManager"]["message_thread"] if state else []
        )
