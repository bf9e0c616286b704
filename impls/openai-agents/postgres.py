"""Sessions in PostgreSQL, by the SDK's `SQLAlchemySession`. A paused run stays in its file."""

from typing import Any

import psycopg
from agents.extensions.memory import SQLAlchemySession
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import create_async_engine
from typing_extensions import override

from agent import Agent
from shared.checkpoints import thread_prefix, unusable


class PooledSession(SQLAlchemySession):
    def close(self) -> None:
        """The agent closes each session, but here the engine owns the connections."""


class Postgres(Agent):
    async def open(self) -> None:
        self.prefix = thread_prefix(self.setup.state_dir)
        url = self.setup.options.checkpoints_url
        self.engine = create_async_engine(
            "postgresql+psycopg://", async_creator=lambda: psycopg.AsyncConnection.connect(url)
        )
        try:
            await PooledSession(self.prefix, engine=self.engine, create_tables=True).get_items()
        except (DBAPIError, psycopg.Error) as error:
            raise unusable(error) from None

    @override
    def session(self, thread: str) -> Any:
        return PooledSession(self.prefix + thread, engine=self.engine)

    @override
    async def close(self) -> None:
        await self.engine.dispose()
        await super().close()
