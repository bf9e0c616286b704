"""Long-term preferences in a LangGraph store, with a namespace for each user."""

from hashlib import sha256
from time import time_ns
from typing import Any

from langchain.agents.middleware import ModelRequest, dynamic_prompt
from langchain.tools import BaseTool, tool
from langgraph.store.sqlite.aio import AsyncSqliteStore
from typing_extensions import override

from agent import Agent, Middleware
from shared.memory import preference_tool, recall

MOST_RECALLED = 100


class Preferences(Agent):
    @override
    async def open(self) -> None:
        # A store matches namespaces by prefix and refuses dots, so a name cannot be one as it is.
        self.namespace = ("preferences-v1", sha256(self.setup.options.user.encode()).hexdigest())
        store = AsyncSqliteStore.from_conn_string(str(self.setup.state_dir / "preferences.sqlite"))
        self.store = await self.resources.enter_async_context(store)
        await self.store.setup()
        await super().open()

    @override
    def tools(self) -> list[BaseTool]:
        def save(preference: str) -> None:
            self.store.put(self.namespace, str(time_ns()), {"text": preference})

        return [*super().tools(), tool(preference_tool(save), parse_docstring=True)]

    @override
    def middleware(self) -> list[Middleware]:
        @dynamic_prompt
        async def with_preferences(request: ModelRequest[Any]) -> str:
            items = await self.store.asearch(self.namespace, limit=MOST_RECALLED)
            texts = [item.value["text"] for item in sorted(items, key=lambda item: item.key)]
            return self.setup.system_prompt + recall(texts)

        return [*super().middleware(), with_preferences]
