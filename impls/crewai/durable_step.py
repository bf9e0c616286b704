"""A CrewAI checkpoint of the flow and of the agent's executor before each model call.

Follows https://docs.crewai.com/en/concepts/checkpointing , by its manual form. `CheckpointConfig`
on an agent saves nothing between its tool calls, and an agent that is restored begins its loop
anew. So the saved steps are put back by a hook.
"""

import contextlib
import json
import shutil
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from crewai.hooks import InterceptionPoint, LLMCallHookContext
from crewai.hooks.dispatch import get_scoped_hooks, scoped_hooks
from crewai.state.provider.json_provider import JsonProvider
from crewai.state.runtime import RuntimeState
from crewai.utilities.types import LLMMessage
from typing_extensions import override

from agent import Agent, Chat, chat_flow
from shared.protocol import Setup

current: ContextVar[Chat] = ContextVar("chat")


class SavingEachStep(Agent):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.flow = chat_flow(self.store, self.reply_in)

    def reply_in(self, chat: Chat) -> str:
        current.set(chat)
        return self.reply(chat)

    def folder(self, thread: str) -> Path:
        return self.setup.state_dir / "checkpoints" / thread

    def cut_short(self, thread: str) -> tuple[list[Any], list[Any]]:
        """The conversation and the steps of an unfinished turn. A kill can leave half a file."""
        files = sorted(self.folder(thread).glob("*/*.json"), key=lambda f: -f.stat().st_mtime_ns)
        for file in files:
            with contextlib.suppress(ValueError):
                chat, executor = json.loads(file.read_bytes())["entities"]
                sent = executor["checkpoint_state"]["messages"]
                asked = max(i for i, message in enumerate(sent) if message["role"] == "user")
                return chat["checkpoint_state"]["messages"], sent[asked + 1 :]
        return [], []

    def checkpoint(self, context: LLMCallHookContext) -> None:
        if not context.executor or context.task:  # A summary's call, or a crew's.
            return
        chat, folder = current.get(), str(self.folder(current.get().state.id))
        if context.iterations == 0:
            said, steps = self.cut_short(chat.state.id)
            if [m["content"] for m in said] == [m.content for m in chat.state.messages]:
                context.messages.extend(steps)
        # Without the agent itself, whose checkpoint would hold the API key.
        entities: list[Any] = [chat, context.executor]
        RuntimeState(entities).checkpoint(folder)
        JsonProvider().prune(folder, max_keep=1)

    @override
    def work(self, messages: list[LLMMessage]) -> str:
        hooks = {point: get_scoped_hooks(point) for point in InterceptionPoint}
        hooks[InterceptionPoint.PRE_MODEL_CALL].append(self.checkpoint)  # After all the others.
        with scoped_hooks(hooks):
            return super().work(messages)

    @override
    def turn(self, thread: str, message: str) -> str:
        try:
            return super().turn(thread, message)
        finally:
            shutil.rmtree(self.folder(thread), ignore_errors=True)

    @override
    async def recover(self, thread: str) -> str | None:
        said, _ = self.cut_short(thread)
        return await self.answer(thread, said[-1]["content"]) if said else None
