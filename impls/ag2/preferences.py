"""Each user's preferences in AG2's knowledge store, recalled by a dynamic prompt.

Follows https://docs.ag2.ai/docs/user-guide/advanced/knowledge_store
"""

import asyncio
import json
from hashlib import sha256

from agent import Agent
from shared.memory import preference_tool, recall
from shared.protocol import Setup


class RememberingAgent(Agent):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.loop = asyncio.get_running_loop()
        user = sha256(setup.options.user.encode()).hexdigest()
        self.preferences_path = f"/memory/preferences-v1/{user}.jsonl"
        self.agent.add_tool(preference_tool(self.remember))
        self.agent.prompt(self.recall_preferences)

    def remember(self, preference: str) -> None:
        # The tool runs in a thread, and the store belongs to the event loop.
        append = self.store.append(self.preferences_path, json.dumps(preference) + "\n")
        asyncio.run_coroutine_threadsafe(append, self.loop).result()

    async def recall_preferences(self) -> str:
        lines = await self.store.read(self.preferences_path) or ""
        return recall([json.loads(line) for line in lines.splitlines()])
