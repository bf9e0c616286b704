"""Checkpoints in PostgreSQL."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import psycopg
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from typing_extensions import override

from agent import Agent
from shared.checkpoints import thread_prefix, unusable


class Postgres(Agent):
    @asynccontextmanager
    @override
    async def checkpointer(self) -> AsyncIterator[AsyncPostgresSaver]:
        self.prefix = thread_prefix(self.setup.state_dir)
        url = self.setup.options.checkpoints_url
        try:
            async with AsyncPostgresSaver.from_conn_string(url) as saver:
                await saver.setup()
                yield saver
        except psycopg.Error as error:
            raise unusable(error) from None

    @override
    def config(self, thread: str) -> RunnableConfig:
        return super().config(self.prefix + thread)
