"""Each turn is a DBOS workflow on SQLite, and each model request, tool and approval a step.

Follows Pydantic AI's page on DBOS (`DBOSDurability`). Between turns the thread is in its file.
"""

import asyncio
import contextlib
import uuid
from dataclasses import replace
from functools import wraps
from typing import Any

from dbos import DBOS, SetWorkflowID
from pydantic_ai import Conversation
from pydantic_ai.durable_exec.dbos import DBOSDurability
from typing_extensions import override

from agent import Agent, Capability
from shared.protocol import Setup, Tool


def as_step(tool: Tool) -> Any:
    """Only model requests become steps by themselves. A plain tool would run again on recovery."""

    @DBOS.step(name=tool.__name__)
    @wraps(tool)
    async def step(**arguments: Any) -> str:  # Async, so that parallel calls keep their order.
        return await asyncio.to_thread(tool, **arguments)

    return step


class OnDBOS(Agent):
    def __init__(self, setup: Setup) -> None:
        self.streams = setup.model.stream
        super().__init__(
            replace(
                setup,
                tools=[as_step(tool) for tool in setup.tools],
                approve=DBOS.step(name="approve")(lambda call: setup.approve(call)),
                # A run's own handler would get the text only after the step, and again on replay.
                model=replace(setup.model, stream=False),
            )
        )
        answer, load = super().answer, super().load

        @DBOS.workflow(name="turn")
        async def turn(thread: str, message: str) -> str:
            with setup.acting_for(thread):  # DBOS recovers a turn by itself, in a task of its own.
                return await answer(thread, message)

        # A step, since a recovered turn must start from the conversation that it first had.
        self.recorded_load = DBOS.step(name="load")(lambda thread: load(thread))
        self.turn, self.is_launched = turn, False

    @override
    def capabilities(self) -> list[Capability]:
        show = self.show if self.streams else None
        return [*super().capabilities(), DBOSDurability[Any](event_stream_handler=show)]

    @override
    def load(self, thread: str) -> Conversation:
        return self.recorded_load(thread)

    def launch(self) -> None:
        """Not before the first turn: launching takes up every turn that a crash cut short."""
        if not self.is_launched:
            url = f"sqlite:///{self.setup.state_dir / 'dbos.sqlite'}"
            # DBOS recovers only workflows of its own version, which is otherwise a hash of code.
            DBOS(config={"name": "agent", "system_database_url": url, "application_version": "1"})
            DBOS.launch()
            self.is_launched = True

    @override
    async def answer(self, thread: str, message: str) -> str:
        with contextlib.suppress(Exception):  # A turn outlives its caller, so one may be running.
            await self.recover(thread)
        with SetWorkflowID(f"{thread}/{uuid.uuid4()}"):
            handle = await DBOS.start_workflow_async(self.turn, thread, message)
        # A workflow whose task is cancelled stays pending until the next launch.
        return await asyncio.shield(handle.get_result())

    @override
    async def recover(self, thread: str) -> str | None:
        self.launch()
        unfinished = await DBOS.list_workflows_async(
            workflow_id_prefix=f"{thread}/", status=["PENDING", "ENQUEUED"]
        )
        if not unfinished:
            return None
        handle: Any = await DBOS.retrieve_workflow_async(unfinished[-1].workflow_id)
        return str(await handle.get_result(polling_interval_sec=0.02))

    async def close(self) -> None:
        await asyncio.to_thread(DBOS.destroy, destroy_registry=True)
