"""Sessions in PostgreSQL, through ADK's `DatabaseSessionService`."""

import psycopg
from google.adk.sessions import BaseSessionService, DatabaseSessionService
from sqlalchemy.exc import DBAPIError
from typing_extensions import override

from agent import Agent
from shared.checkpoints import thread_prefix, unusable


class Postgres(Agent):
    @override
    def store(self) -> BaseSessionService:
        self.user = thread_prefix(self.setup.state_dir) + self.user
        # The driver reads the URL itself, so that any form of it that libpq takes will do.
        url = self.setup.options.checkpoints_url
        self.database = DatabaseSessionService(
            "postgresql+psycopg://", async_creator=lambda: psycopg.AsyncConnection.connect(url)
        )
        return self.database

    async def open(self) -> None:
        try:
            await self.database.prepare_tables()
        except (psycopg.Error, DBAPIError) as error:
            raise unusable(error) from None

    @override
    async def close(self) -> None:
        await super().close()
        await self.database.close()
