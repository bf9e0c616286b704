"""Long-term preferences: a `FileMemoryStore` for each user, which a `MemoryManager` injects."""

import asyncio
import json
from hashlib import sha256
from typing import Any

import strands
from strands.memory import InjectionFormatContext, MemoryManager
from strands.vended_memory_stores.file_memory_store import FileMemoryStore
from typing_extensions import override

from agent import Agent
from shared.memory import preference_tool, recall
from shared.protocol import Setup

TOPIC = "preferences"
"""The store gathers what is added under one first line into one entry."""


def remembered(found: InjectionFormatContext) -> str:
    lines = [line for entry in found.entries for line in entry.content.splitlines()[1:]]
    return recall([json.loads(line) for line in lines])


class Preferences(Agent):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        user = sha256(setup.options.user.encode()).hexdigest()
        self.memory = FileMemoryStore(name=user, storage=self.storage)
        self.loop = asyncio.get_running_loop()

    def save(self, preference: str) -> None:
        adding = self.memory.add(f"{TOPIC}\n{json.dumps(preference)}")
        asyncio.run_coroutine_threadsafe(adding, self.loop).result()  # Tools run in threads.

    @override
    def tools(self, thread: str) -> list[Any]:
        return [*super().tools(thread), strands.tool(preference_tool(self.save))]

    @override
    def build(self, thread: str, **options: Any) -> strands.Agent:
        # By default it searches for the user's words, and only for a turn's first request.
        manager = MemoryManager(
            [self.memory],
            search_tool_config=False,
            injection={
                "trigger": "everyTurn",
                "query": lambda *_, **__: TOPIC,
                "format": remembered,
            },
        )
        return super().build(thread, memory_manager=manager, **options)
