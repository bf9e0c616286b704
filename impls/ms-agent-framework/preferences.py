"""Long-term preferences: a `ContextProvider` with a tool, and a file for each user."""

import json
from hashlib import sha256
from pathlib import Path
from typing import Any

from agent_framework import ContextProvider, SessionContext, tool
from typing_extensions import override

from agent import Agent
from shared.memory import preference_tool, recall


class PreferenceFile(ContextProvider):
    def __init__(self, file: Path) -> None:
        super().__init__("preferences")
        self.file = file
        self.tool = tool(preference_tool(self.save))

    def save(self, preference: str) -> None:
        with self.file.open("a") as lines:
            lines.write(json.dumps(preference) + "\n")

    @override
    async def before_run(self, *, context: SessionContext, **_: Any) -> None:
        context.extend_tools(self.source_id, [self.tool])
        if self.file.exists():
            kept = [json.loads(line) for line in self.file.read_text().splitlines()]
            context.extend_instructions(self.source_id, recall(kept))


class Preferences(Agent):
    @override
    def providers(self) -> list[ContextProvider]:
        user = sha256(self.setup.options.user.encode()).hexdigest()
        file = self.setup.state_dir / f"preferences-{user}.v1.jsonl"
        return [*super().providers(), PreferenceFile(file)]
