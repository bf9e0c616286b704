"""Long-term preferences, kept by user in the flow's store and added to the agent's backstory.

CrewAI's own `Memory` needs an embedding provider, which this project does not assume.
"""

import threading
from dataclasses import replace
from typing import Any

import crewai
from typing_extensions import override

from agent import Agent
from shared.memory import preference_tool, recall
from shared.protocol import Setup

_saving = threading.Lock()


class RememberingAgent(Agent):
    def __init__(self, setup: Setup) -> None:
        super().__init__(replace(setup, tools=[*setup.tools, preference_tool(self.remember)]))
        # No thread's name has a slash, so this key is never a conversation's.
        self.key = f"preferences/{setup.options.user}"

    def preferences(self) -> list[str]:
        return list((self.store.load_state(self.key) or {}).get("preferences", []))

    def remember(self, preference: str) -> None:
        with _saving:
            kept = [*(old for old in self.preferences() if old != preference), preference]
            self.store.save_state(self.key, "remember", {"format": 1, "preferences": kept})

    @override
    def hire(self, **settings: Any) -> crewai.Agent:
        member = super().hire(**settings)
        member.backstory += recall(self.preferences())
        return member
