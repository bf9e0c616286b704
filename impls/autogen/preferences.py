"""Each user's preferences in a file, recalled in the system message.

AutoGen's ListMemory adds a system message after the user's, which its Anthropic client refuses.
"""

import json
from hashlib import sha256
from typing import Any

from autogen_agentchat.base import ChatAgent
from autogen_core.tools import StaticWorkbench, Workbench
from typing_extensions import override

from agent import Agent
from shared.memory import preference_tool, recall
from shared.protocol import Setup


class Remembering(Agent):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        user = sha256(setup.options.user.encode()).hexdigest()
        self.kept = setup.state_dir / f"{user}.preferences-v1.jsonl"
        self.kept.touch()
        self.notebook = StaticWorkbench([self.register(preference_tool(self.keep))])

    def keep(self, preference: str) -> None:
        with self.kept.open("a") as file:
            print(json.dumps(preference), file=file)

    @override
    def assistant(self, name: str, prompt: str, benches: list[Workbench], **more: Any) -> ChatAgent:
        known = recall([json.loads(line) for line in self.kept.read_text().splitlines()])
        return super().assistant(name, prompt + known, [*benches, self.notebook], **more)
