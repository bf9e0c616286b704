"""One worker, which holds nothing that cannot be lost: `python worker.py ADDRESS STATE MODEL`."""

import asyncio
import json
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from airline import Airline
from openai import AsyncOpenAI, pydantic_function_tool
from pydantic import BaseModel, ValidationError
from temporalio import activity
from temporalio.client import Client
from temporalio.exceptions import ApplicationError
from temporalio.worker import Worker
from workflows import QUEUE, Disruption, Rebooking


class Rebook(BaseModel):
    """Book a seat. Flights fill up fast, so name every one that would do, the best first."""

    flights: list[str]


TOOLS = [pydantic_function_tool(Rebook, name="rebook")]


class Activities:
    def __init__(self, airline: Airline, model: str) -> None:
        self.airline, self.model = airline, model
        self.chat = AsyncOpenAI(timeout=90, max_retries=0).chat.completions  # Temporal retries.

    @activity.defn
    async def ask_model(self, messages: list[Any]) -> dict[str, Any]:
        asking = asyncio.create_task(
            self.chat.create(model=self.model, messages=messages, tools=TOOLS)
        )
        try:
            while not (await asyncio.wait([asking], timeout=2))[0]:
                activity.heartbeat()
        finally:
            asking.cancel()
        [choice] = asking.result().choices
        reply = choice.message
        if choice.finish_reason == "length" or not (reply.content or reply.tool_calls):
            raise ApplicationError("the model's reply was cut off or empty")
        return reply.to_dict()

    @activity.defn
    def run_tool(self, passenger: str, call: dict[str, str]) -> str:
        """The workflow names the passenger, so an agent can book for nobody else."""
        if call["name"] != "rebook":
            return json.dumps({"error": "there is no such tool"})
        try:
            flights = Rebook.model_validate_json(call["arguments"]).flights
        except ValidationError as error:
            return json.dumps({"error": str(error)})
        return json.dumps(self.airline.rebook(passenger, flights))

    @activity.defn
    def open_case(self, passenger: str) -> str:
        return json.dumps(self.airline.open_case(passenger))

    @activity.defn
    def close_case(self, passenger: str, words: str) -> None:
        self.airline.close_case(passenger, words)


async def work(address: str, state: str, model: str) -> None:
    own = Activities(Airline(Path(state)), model)
    steps: list[Callable[..., Any]] = [own.ask_model, own.run_tool, own.open_case, own.close_case]
    with ThreadPoolExecutor(100) as threads:
        await Worker(
            await Client.connect(address),
            task_queue=QUEUE,
            workflows=[Disruption, Rebooking],
            activities=steps,
            activity_executor=threads,
        ).run()


if __name__ == "__main__":
    asyncio.run(work(*sys.argv[1:]))
