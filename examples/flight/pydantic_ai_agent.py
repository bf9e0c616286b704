# /// script
# requires-python = ">=3.11"
# dependencies = ["pydantic-ai-slim[anthropic]==2.85.0", "anthropic==2.25.0"]
# ///
r"""A flight change with Pydantic AI: an `Agent` whose payment is a deferred tool.

With a key:
    ANTHROPIC_API_KEY=your-key uv run pydantic_ai_agent.py
With no key, run the first line in another terminal. Leave out `echo y |` to answer for yourself.
    compare serve --script flight --port 8400
    echo y | ANTHROPIC_BASE_URL=http://127.0.0.1:8400 ANTHROPIC_API_KEY=none \
        uv run pydantic_ai_agent.py
"""

import os
import sys
from typing import Any

from pydantic_ai import (
    Agent,
    Conversation,
    DeferredToolRequests,
    DeferredToolResults,
    RunContext,
    Tool,
    UsageLimits,
)
from pydantic_ai.capabilities import HandleDeferredToolCalls

if not os.environ.get("ANTHROPIC_API_KEY"):
    sys.exit("ANTHROPIC_API_KEY is not set. The top of this file says how to run with no key.")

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


def review(ctx: RunContext[Any], calls: DeferredToolRequests) -> DeferredToolResults:
    return calls.build_results(
        approvals={c.tool_call_id: confirm(f"{c.tool_name} {c.args}") for c in calls.approvals}
    )


agent = Agent(
    "anthropic:claude-haiku-4-5",
    instructions=PROMPT,
    tools=[Tool(get_booking), Tool(find_flights), Tool(pay_for_change, requires_approval=True)],
    capabilities=[
        HandleDeferredToolCalls(review),
    ],
)
threads: dict[str, Conversation] = {}


def answer(thread: str, message: str) -> str:
    conversation = threads.get(thread) or Conversation(conversation_id=thread)
    # A conversation carries its usage, so the limit counts on from the earlier turns.
    limits = UsageLimits(request_limit=conversation.usage.requests + 10)
    result = agent.run_sync(message, conversation=conversation, usage_limits=limits)
    threads[thread] = result.conversation
    return result.output


if __name__ == "__main__":
    for message in MESSAGES:
        print("Passenger:", message)
        print("Agent:", answer("thread-1", message))
