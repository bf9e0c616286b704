"""Checkpoints in PostgreSQL."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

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
        self.locks = self.advisory_lock  # The hardened profile holds it for a turn; stock does not.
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

    @asynccontextmanager
    async def advisory_lock(self, thread: str) -> AsyncIterator[None]:
        """The saver locks nothing, so two replicas would run a thread at once, and both pay.

        The lock ends with its connection, so a killed replica does not keep it.
        """
        url = self.setup.options.checkpoints_url
        async with AsyncExitStack() as held:
            try:
                connection = await psycopg.AsyncConnection.connect(url, autocommit=True)
                held.push_async_callback(connection.close)
                lock = "SELECT pg_advisory_lock(hashtextextended(%s, 0))"
                await connection.execute(lock, [self.prefix + thread])
            except psycopg.Error as error:
                raise unusable(error) from None
            yield
