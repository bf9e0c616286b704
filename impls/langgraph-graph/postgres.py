"""Checkpoints in PostgreSQL."""

import psycopg
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from typing_extensions import override

from agent import Agent
from shared.checkpoints import thread_prefix, unusable


class PostgresAgent(Agent):
    @override
    async def checkpointer(self) -> BaseCheckpointSaver[str]:
        self.prefix = thread_prefix(self.setup.state_dir)
        connection = AsyncPostgresSaver.from_conn_string(self.setup.options.checkpoints_url)
        try:
            saver = await self.resources.enter_async_context(connection)
            await saver.setup()
        except psycopg.Error as error:
            raise unusable(error) from None
        return saver

    @override
    def config(self, thread: str) -> RunnableConfig:
        return super().config(self.prefix + thread)
