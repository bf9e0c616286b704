"""Each user's preferences in a file of JSON lines, added to the system prompt."""

import json
from dataclasses import replace
from hashlib import sha256

from anthropic import beta_tool
from typing_extensions import override

from agent import Agent, Prompt, Reply
from shared.memory import preference_tool, recall
from shared.protocol import Setup


class RememberingAgent(Agent):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        user = sha256(setup.options.user.encode()).hexdigest()
        self.preferences_file = setup.state_dir / f"{user}.preferences-v1.jsonl"
        self.preferences_file.touch()
        tool = beta_tool(preference_tool(self.remember))
        self.tools[tool.name] = tool
        self.schemas.append(tool.to_dict())

    def remember(self, preference: str) -> None:
        with self.preferences_file.open("a") as file:
            file.write(json.dumps(preference) + "\n")

    @override
    async def ask(self, prompt: Prompt) -> Reply:
        preferences = [json.loads(line) for line in self.preferences_file.read_text().splitlines()]
        return await super().ask(replace(prompt, system=prompt.system + recall(preferences)))
