# /// script
# requires-python = ">=3.11"
# dependencies = [
#     "agent-framework-core==1.26.0",
#     "agent-framework-anthropic==1.0.0b261112",
#     "anthropic==2.25.0",
# ]
# ///
r"""A flight change with Microsoft Agent Framework: a session, and a tool that needs approval.

With a key:
    ANTHROPIC_API_KEY=your-key uv run ms_agent_framework_agent.py
With no key, run the first line in another terminal. Leave out `echo y |` to answer for yourself.
    compare serve --script flight --port 8400
    echo y | ANTHROPIC_BASE_URL=http://127.0.0.1:8400 ANTHROPIC_API_KEY=none \
        uv run ms_agent_framework_agent.py
"""

import asyncio
import os
import sys
from typing import Any

from agent_framework import Agent, AgentSession, Content, Message, tool
from agent_framework.anthropic import AnthropicClient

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


@tool(approval_mode="always_require")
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


def review(request: Content) -> Content:
    call = request.function_call or request
    return request.to_function_approval_response(confirm(f"{call.name} {call.arguments}"))


client = AnthropicClient(model="claude-haiku-4-5")
client.function_invocation_configuration["max_iterations"] = 9  # A tenth call words the reply.
agent = Agent[Any](
    client,
    instructions=PROMPT,
    tools=[get_booking, find_flights, pay_for_change],
)
sessions: dict[str, AgentSession] = {}


async def answer(thread: str, message: str) -> str:
    session = sessions.setdefault(thread, agent.create_session(session_id=thread))
    response = await agent.run(message, session=session)
    while response.user_input_requests:
        decisions = Message("user", [review(request) for request in response.user_input_requests])
        response = await agent.run(decisions, session=session)
    return response.text


async def main() -> None:
    for message in MESSAGES:
        print("Passenger:", message)
        print("Agent:", await answer("thread-1", message))


if __name__ == "__main__":
    asyncio.run(main())
