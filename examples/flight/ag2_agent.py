# /// script
# requires-python = ">=3.11"
# dependencies = ["ag2[anthropic]==1.2.1", "anthropic==1.17.0"]
# ///
r"""A flight change with AG2 1.x: an `Agent`, with approval middleware on the payment.

With a key:
    ANTHROPIC_API_KEY=your-key uv run ag2_agent.py
With no key, run the first line in another terminal. Leave out `echo y |` to answer for yourself.
    compare serve --script flight --port 8400
    echo y | ANTHROPIC_BASE_URL=http://127.0.0.1:8400 ANTHROPIC_API_KEY=none \
        uv run ag2_agent.py
"""

import asyncio
import os
import sys
from collections.abc import Sequence

from ag2 import Agent, Context, MemoryStream, Middleware, tool
from ag2.config import AnthropicConfig
from ag2.events import BaseEvent, HumanInputRequest, ModelResponse
from ag2.middleware import BaseMiddleware, LLMCall, approval_required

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


@tool(middleware=[approval_required("{tool_name} {tool_arguments}", allow_always=False)])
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


def review(request: HumanInputRequest) -> str:
    return "yes" if confirm(request.content) else "no"


class CallLimit(BaseMiddleware):
    """AG2 has no setting that limits model calls. It makes a new middleware for each turn."""

    def __init__(self, event: BaseEvent, context: Context, limit: int) -> None:
        super().__init__(event, context)
        self.calls_left = limit

    async def on_llm_call(
        self, call_next: LLMCall, events: Sequence[BaseEvent], context: Context
    ) -> ModelResponse:
        if not self.calls_left:
            raise RuntimeError("the turn reached its limit of model calls")
        self.calls_left -= 1
        return await call_next(events, context)


config = AnthropicConfig("claude-haiku-4-5", max_tokens=1024)
agent = Agent(
    "assistant",
    PROMPT,
    config=config,
    tools=[get_booking, find_flights, pay_for_change],
    hitl_hook=review,
)
agent.add_middleware(Middleware(CallLimit, limit=10))
streams: dict[str, MemoryStream] = {}  # A stream holds the events of one conversation.


async def answer(thread: str, message: str) -> str:
    reply = await agent.ask(message, stream=streams.setdefault(thread, MemoryStream()))
    return reply.body or ""


async def main() -> None:
    for message in MESSAGES:
        print("Passenger:", message)
        print("Agent:", await answer("thread-1", message))


if __name__ == "__main__":
    asyncio.run(main())
