# /// script
# requires-python = ">=3.11"
# dependencies = ["openai-agents==0.30.0", "openai==3.77.0"]
# ///
r"""A flight change with the OpenAI Agents SDK: a session, and a run that pauses for approval.

With a key:
    OPENAI_API_KEY=your-key uv run openai_agents_agent.py
With no key, run the first line in another terminal. Leave out `echo y |` to answer for yourself.
    compare serve --script flight --port 8400
    echo y | OPENAI_BASE_URL=http://127.0.0.1:8400/v1 OPENAI_API_KEY=none \
        uv run openai_agents_agent.py
"""

import asyncio
import os
import sys
from typing import Any

from agents import Agent, RunConfig, Runner, RunResult, RunState, SQLiteSession, function_tool

if not os.environ.get("OPENAI_API_KEY"):
    sys.exit("OPENAI_API_KEY is not set. The top of this file says how to run with no key.")

PROMPT = "You change flights. Look up the booking, quote the price, and pay only after a yes."
MESSAGES = ["Please move booking ABC123 to Friday morning.", "Yes, go ahead."]
BOOKINGS = {"ABC123": "ABC123 is on flight CM101, Bogota to Lima, on Thursday at 09:00."}
FLIGHTS = {"CM205": ("Friday", "08:30", 130), "CM207": ("Friday", "19:10", 90)}


@function_tool
def get_booking(reference: str) -> str:
    """Look up a booking."""
    return BOOKINGS.get(reference, "Error: there is no such booking.")


@function_tool
def find_flights(day: str) -> str:
    """List the flights on a day of the week, with the price of changing to each."""
    found = [f"{f} at {at} for USD {usd}" for f, (on, at, usd) in FLIGHTS.items() if on == day]
    return f"On {day}: {'; '.join(found) or 'no flights'}"


@function_tool(needs_approval=True)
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


agent = Agent[Any](
    name="assistant",
    instructions=PROMPT,
    model="gpt-5",
    tools=[get_booking, find_flights, pay_for_change],
)
config = RunConfig(tracing_disabled=True)  # Left on, every run is also sent to OpenAI as a trace.
sessions: dict[str, SQLiteSession] = {}  # With no file named, a session is kept in memory.


async def run(session: SQLiteSession, given: str | RunState[Any]) -> RunResult:
    return await Runner.run(agent, given, session=session, run_config=config, max_turns=10)


async def answer(thread: str, message: str) -> str:
    session = sessions[thread] = sessions.get(thread) or SQLiteSession(thread)
    result = await run(session, message)
    while result.interruptions:
        state = result.to_state()
        approved = [c for c in result.interruptions if confirm(f"{c.name} {c.arguments}")]
        for call in result.interruptions:
            if call in approved:
                state.approve(call)
            else:
                state.reject(call, rejection_message="The passenger rejected this payment.")
        result = await run(session, state)
    return str(result.final_output)


async def main() -> None:
    for message in MESSAGES:
        print("Passenger:", message)
        print("Agent:", await answer("thread-1", message))


if __name__ == "__main__":
    asyncio.run(main())
