"""A snapshot after each message, by `SnapshotSessionManager(save_latest_on="message")`.

Follows that class's API reference.
"""

from typing import Any, cast

import strands
from strands.hooks import AfterInvocationEvent, BeforeInvocationEvent, HookOrder
from strands.session import SnapshotSessionManager
from typing_extensions import override

from agent import Agent

UNFINISHED = "unfinished"
"""A key in the agent's state, since a snapshot does not show whether its invocation has ended."""


def begin(event: BeforeInvocationEvent) -> None:
    if event.messages:  # One that only settles paused calls has not taken the user's message.
        event.agent.state.set(UNFINISHED, True)


def end(event: AfterInvocationEvent) -> None:
    event.agent.state.delete(UNFINISHED)


class SavingEachStep(Agent):
    @override
    def session(self, thread: str) -> SnapshotSessionManager:
        return SnapshotSessionManager(thread, storage=self.storage, save_latest_on="message")

    @override
    def build(self, thread: str, **options: Any) -> strands.Agent:
        agent = super().build(thread, **options)
        agent.add_hook(begin)
        agent.add_hook(end, order=HookOrder.SDK_FIRST)  # Before the last snapshot is taken.
        return agent

    @override
    async def recover(self, thread: str) -> str | None:
        agent = self.build(thread)
        if not agent.state.get(UNFINISHED):
            return None
        last = agent.messages[-1]
        if last["role"] == "user" or any("toolUse" in block for block in last["content"]):
            return await super().answer(thread, cast(str, None))  # With no prompt, it goes on.
        agent.state.delete(UNFINISHED)
        await self.session(thread).save_snapshot(agent, is_latest=True)
        return "".join(block.get("text", "") for block in last["content"])
