"""What Temporal remembers: the fan-out, and each passenger's agent loop.

When a worker dies, another replays this code from the recorded history. So it does no input or
output itself, and calls the activities of worker.py by name.
"""

import asyncio
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError

QUEUE = "disruption"
PROMPT = "You rebook one passenger, and then tell them in a sentence. Their case: {case}"
REQUEST = "My flight was cancelled. Please rebook me."
MOST_STEPS = 6


async def ask_model(messages: list[Any]) -> Any:
    return await workflow.execute_activity(
        "ask_model",
        messages,
        start_to_close_timeout=timedelta(minutes=2),
        # A model may be slow, but a worker that is silent for this long is dead.
        heartbeat_timeout=timedelta(seconds=10),
        retry_policy=RetryPolicy(maximum_attempts=5),
    )


async def at_the_airline(activity: str, *arguments: object) -> Any:
    """A local activity skips the trip through the server. It suits a step that is quick."""
    return await workflow.execute_local_activity(
        activity, args=arguments, start_to_close_timeout=timedelta(minutes=1)
    )


@workflow.defn
class Rebooking:
    @workflow.run
    async def run(self, passenger: str) -> None:
        case = await at_the_airline("open_case", passenger)
        try:
            words = await self.converse(passenger, case)
        except ActivityError:
            words = ""  # The model is out of reach. The case is still closed, with a notice.
        await at_the_airline("close_case", passenger, words)

    async def converse(self, passenger: str, case: str) -> str:
        messages: list[Any] = [
            {"role": "system", "content": PROMPT.format(case=case)},
            {"role": "user", "content": REQUEST},
        ]
        for _ in range(MOST_STEPS):
            messages.append(reply := await ask_model(messages))
            if not reply.get("tool_calls"):
                return str(reply["content"])
            for call in reply["tool_calls"]:
                result = await at_the_airline("run_tool", passenger, call["function"])
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        return ""


@workflow.defn
class Disruption:
    @workflow.run
    async def run(self, passengers: list[str], at_once: int) -> None:
        # The bound is in the workflow, so it holds however many workers there are.
        slots = asyncio.Semaphore(at_once)

        async def rebook(passenger: str) -> None:
            async with slots:
                await workflow.execute_child_workflow(
                    Rebooking.run, passenger, id=f"rebook-{passenger}"
                )

        await asyncio.gather(*map(rebook, passengers))
