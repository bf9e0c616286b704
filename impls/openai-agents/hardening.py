"""The least that makes the scenarios hold on the OpenAI Agents SDK."""

from contextlib import closing

from agent import Agent, State
from shared.protocol import Setup


class HardenedAgent(Agent):
    # Fix (setting) for unknown-tool: by default a call of a tool that does not exist ends the run.
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.config.tool_not_found_behavior = "return_error_to_model"

    # Fix (custom) for fails-after-resume: a saved RunState does not know that it was resumed, so
    # after a failed turn it runs its call again. The session knows: it holds the call's result.
    async def load(self, thread: str) -> State | None:
        state = await super().load(thread)
        if state is None:
            return None
        with closing(self.session(thread)) as session:
            items = await session.get_items()
        done = [item.get("call_id") for item in items if item.get("type") == "function_call_output"]
        return None if all(item.call_id in done for item in state.get_interruptions()) else state
