"""A snapshot after each round of tools, by `StepPersistence` of the Pydantic AI Harness package.

Follows that package's page on Step Persistence. Between turns the thread is in its file.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any, cast

from pydantic_ai import ModelMessage, ModelResponse
from pydantic_ai_harness.step_persistence import SqliteStepStore, StepPersistence
from typing_extensions import override

from agent import Agent, Capability


class SavingEachStep(Agent):
    @cached_property
    def steps(self) -> SqliteStepStore:
        file = self.setup.state_dir / "steps.sqlite"
        return SqliteStepStore(database=file, max_snapshots_per_run=1)

    @override
    def capabilities(self) -> list[Capability]:
        return [*super().capabilities(), StepPersistence[Any](store=self.steps)]

    async def catch_up(self, thread: str) -> ModelMessage | None:
        """Take in the last snapshot of a run that was cut short, and return its last message."""
        conversation = self.load(thread)
        runs = await self.steps.list_runs(conversation_id=thread)
        if not runs or any(m.run_id == runs[-1].run_id for m in conversation.messages):
            return None
        if not (snapshot := await self.steps.latest_snapshot(run_id=runs[-1].run_id)):
            return None
        messages = snapshot.messages
        self.save(replace(conversation, messages=messages, deferred_tool_requests=None))
        return messages[-1]

    @override
    async def answer(self, thread: str, message: str) -> str:
        await self.catch_up(thread)
        return await super().answer(thread, message)

    @override
    async def recover(self, thread: str) -> str | None:
        if (last := await self.catch_up(thread)) is None:
            return None
        if isinstance(last, ModelResponse):
            return last.text or ""
        return await super().answer(thread, cast(str, None))  # With no prompt, a run goes on.
