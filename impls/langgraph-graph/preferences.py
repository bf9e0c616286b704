"""Long-term preferences in LangGraph's SQLite store, one namespace a user."""

import hashlib
import time

from langchain_core.messages import AnyMessage, SystemMessage
from langchain_core.tools import tool
from langgraph.store.sqlite import SqliteStore
from typing_extensions import override

from agent import Agent, State
from shared.memory import preference_tool, recall

MOST_RECALLED = 100


class RememberingAgent(Agent):
    @override
    async def open(self) -> None:
        file = str(self.setup.state_dir / "preferences.sqlite")
        self.store = self.resources.enter_context(SqliteStore.from_conn_string(file))
        self.store.setup()
        # A namespace's labels may hold no full stop, and a user's name may.
        self.namespace = ("users", hashlib.sha256(self.setup.options.user.encode()).hexdigest())
        self.tools.append(tool(preference_tool(self.remember), parse_docstring=True))
        await super().open()

    def remember(self, preference: str) -> None:
        self.store.put(self.namespace, preference, {"format": 1, "saved": time.time()})

    @override
    def prompt(self, state: State) -> list[AnyMessage]:
        items = self.store.search(self.namespace, limit=MOST_RECALLED)
        preferences = [item.key for item in sorted(items, key=lambda item: item.value["saved"])]
        system, *history = super().prompt(state)
        return [SystemMessage(system.text + recall(preferences)), *history]
