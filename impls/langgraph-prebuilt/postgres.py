"""Checkpoints in PostgreSQL."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver

from agent import Agent


class Postgres(Agent):
    @asynccontextmanager
    async def checkpointer(self) -> AsyncIterator[AsyncPostgresSaver]:
        async with AsyncPostgresSaver.from_conn_string(self.setup.options.checkpoints_url) as saver:
            await saver.setup()
            yield saver
