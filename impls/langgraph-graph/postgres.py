"""Checkpoints in PostgreSQL."""

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver

from agent import Agent


class PostgresAgent(Agent):
    async def checkpointer(self) -> BaseCheckpointSaver[str]:
        connection = AsyncPostgresSaver.from_conn_string(self.setup.options.checkpoints_url)
        saver = await self.resources.enter_async_context(connection)
        await saver.setup()
        return saver
