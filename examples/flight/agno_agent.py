# /// script
# requires-python = ">=3.11"
# dependencies = ["agno==3.1.10", "openai==3.77.0"]
# ///
r"""A flight change with Agno: a run that pauses until its requirement is confirmed.

With a key:
    OPENAI_API_KEY=your-key uv run agno_agent.py
With no key, run the first line in another terminal. Leave out `echo y |` to answer for yourself.
    compare serve --script flight --port 8400
    echo y | OPENAI_BASE_URL=http://127.0.0.1:8400/v1 OPENAI_API_KEY=none \
        uv run agno_agent.py
"""

import os
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

from agno.agent import Agent
from agno.db.in_memory import InMemoryDb
from agno.exceptions import StopAgentRun
from agno.models.openai import OpenAIResponses
from agno.run import RunContext, RunStatus
from agno.tools import tool

if not os.environ.get("OPENAI_API_KEY"):
    sys.exit("OPENAI_API_KEY is not set. The top of this file says how to run with no key.")

PROMPT = "You change flights. Look up the booking, quote the price, and pay only after a yes."
MESSAGES = ["Please move booking ABC123 to Friday morning.", "Yes, go ahead."]
BOOKINGS = {"ABC123": "ABC123 is on flight CM101, Bogota to Lima, on Thursday at 09:00."}
FLIGHTS = {"CM205": ("Friday", "08:30", 130), "CM207": ("Friday", "19:10", 90)}


def get_booking(reference: str) -> str:
    """Look up a booking."""
    return BOOKINGS.get(reference, "Error: there is no such booking.")


def find_flights(day: str) -> str:
    """List the flights on a day of the week, with the price of changing to each."""
    found = [f"{f} at {at} for USD {usd}" for f, (on, at, usd) in FLIGHTS.items() if on == day]
    return f"On {day}: {'; '.join(found) or 'no flights'}"


@tool(requires_confirmation=True)
def pay_for_change(reference: str, flight: str, usd: int) -> str:
    """Charge the passenger's card, and move the booking to the flight."""
    if reference not in BOOKINGS or flight not in FLIGHTS or usd != FLIGHTS[flight][2]:
        return "Error: the booking, the flight or the price is wrong."
    print(f"Charged USD {usd}.")
    return f"{reference} is now on {flight}. Receipt R-1."


def confirm(call: object) -> bool:
    """Ask the person, not the model. Anything but a yes is a no, and so is the end of input."""
    print(f"Allow {call}? [y/N]", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


calls: Counter[str] = Counter()


def limit(run_context: RunContext, func: Callable[..., Any], args: dict[str, Any]) -> Any:
    """Past `tool_call_limit` Agno refuses calls but goes on asking the model. This ends the run."""
    calls[run_context.run_id] += 1
    if calls[run_context.run_id] >= 10:
        raise StopAgentRun("limit", agent_message="The turn reached its limit of tool calls.")
    return func(**args)


agent = Agent(
    model=OpenAIResponses(id="gpt-5"),
    instructions=PROMPT,
    tools=[get_booking, find_flights, pay_for_change],
    tool_hooks=[limit],
    db=InMemoryDb(),  # type: ignore[no-untyped-call]
    add_history_to_context=True,
    telemetry=False,  # Left on, each run is reported to Agno.
)


def answer(thread: str, message: str) -> str:
    run = agent.run(message, session_id=thread)
    while run.is_paused:
        for asked in run.active_requirements:
            call = asked.tool_execution
            if call and confirm(f"{call.tool_name} {call.tool_args}"):
                asked.confirm()  # type: ignore[no-untyped-call]
            else:
                asked.reject("The passenger rejected this payment.")
        run = agent.continue_run(run, requirements=run.requirements)
    if run.status != RunStatus.completed:  # A failed run is returned, with its error as content.
        raise RuntimeError(run.content)
    return str(run.content)


if __name__ == "__main__":
    for message in MESSAGES:
        print("Passenger:", message)
        print("Agent:", answer("thread-1", message))
