# /// script
# requires-python = ">=3.11"
# dependencies = ["strands-agents[anthropic]==1.72.0", "anthropic==2.25.0"]
# ///
r"""A flight change with Strands Agents: an `Agent`, and a hook that interrupts the payment.

With a key:
    ANTHROPIC_API_KEY=your-key uv run strands_agent.py
With no key, run the first line in another terminal. Leave out `echo y |` to answer for yourself.
    compare serve --script flight --port 8400
    echo y | ANTHROPIC_BASE_URL=http://127.0.0.1:8400 ANTHROPIC_API_KEY=none \
        uv run strands_agent.py
"""

import asyncio
import os
import sys

from strands import Agent, tool
from strands.hooks import BeforeToolCallEvent
from strands.models.anthropic import AnthropicModel
from strands.types.interrupt import InterruptResponseContent

if not os.environ.get("ANTHROPIC_API_KEY"):
    sys.exit("ANTHROPIC_API_KEY is not set. The top of this file says how to run with no key.")

PROMPT = "You change flights. Look up the booking, quote the price, and pay only after a yes."
MESSAGES = ["Please move booking ABC123 to Friday morning.", "Yes, go ahead."]
BOOKINGS = {"ABC123": "ABC123 is on flight CM101, Bogota to Lima, on Thursday at 09:00."}
FLIGHTS = {"CM205": ("Friday", "08:30", 130), "CM207": ("Friday", "19:10", 90)}


@tool
def get_booking(reference: str) -> str:
    """Look up a booking."""
    return BOOKINGS.get(reference, "Error: there is no such booking.")


@tool
def find_flights(day: str) -> str:
    """List the flights on a day of the week, with the price of changing to each."""
    found = [f"{f} at {at} for USD {usd}" for f, (on, at, usd) in FLIGHTS.items() if on == day]
    return f"On {day}: {'; '.join(found) or 'no flights'}"


@tool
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


def gate(event: BeforeToolCallEvent) -> None:
    """`interrupt` stops the agent. When it resumes, this runs again and gets the response."""
    name, arguments = event.tool_use["name"], event.tool_use["input"]
    if name == "pay_for_change" and not event.interrupt("approval", reason=f"{name} {arguments}"):
        event.cancel_tool = "The passenger rejected this payment."


model = AnthropicModel(model_id="claude-haiku-4-5", max_tokens=1024)
agents: dict[str, Agent] = {}  # An agent holds one conversation.


def new_agent() -> Agent:
    agent = Agent(
        model,
        system_prompt=PROMPT,
        tools=[get_booking, find_flights, pay_for_change],
        callback_handler=None,  # By default, the reply is printed as it streams.
    )
    agent.add_hook(gate)
    return agent


async def answer(thread: str, message: str) -> str:
    agent = agents[thread] = agents.get(thread) or new_agent()
    result = await agent.invoke_async(message, limits={"turns": 10})
    while result.stop_reason == "interrupt":
        responses: list[InterruptResponseContent] = [
            {"interruptResponse": {"interruptId": asked.id, "response": confirm(asked.reason)}}
            for asked in result.interrupts or []
        ]
        result = await agent.invoke_async(responses, limits={"turns": 10})
    if result.stop_reason != "end_turn":
        raise RuntimeError(f"the agent stopped with {result.stop_reason}")
    return str(result).strip()


async def main() -> None:
    for message in MESSAGES:
        print("Passenger:", message)
        print("Agent:", await answer("thread-1", message))


if __name__ == "__main__":
    asyncio.run(main())
