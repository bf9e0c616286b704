"""Long-term preferences: a file for each user, written by a tool and read into the instructions."""

import json
from hashlib import sha256

from pydantic_ai import Tool, capabilities
from typing_extensions import override

from agent import Agent, Capability
from shared.memory import preference_tool, recall


class Preferences(Agent):
    @override
    def capabilities(self) -> list[Capability]:
        user = sha256(self.setup.options.user.encode()).hexdigest()
        file = self.setup.state_dir / f"preferences-{user}.v1.jsonl"

        def save(preference: str) -> None:
            with file.open("a") as lines:
                lines.write(json.dumps(preference) + "\n")

        def remembered() -> str:
            lines = file.read_text().splitlines() if file.exists() else []
            return recall([json.loads(line) for line in lines])

        memory = capabilities.Capability[None](
            instructions=remembered, tools=[Tool(preference_tool(save))]
        )
        return [*super().capabilities(), memory]
