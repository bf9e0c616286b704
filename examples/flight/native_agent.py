# /// script
# requires-python = ">=3.11"
# dependencies = ["anthropic==2.25.0"]
# ///
r"""A flight change with no framework: a hand-written tool loop on Anthropic's SDK.

With a key:
    ANTHROPIC_API_KEY=your-key uv run native_agent.py
With no key, run the first line in another terminal. Leave out `echo y |` to answer for yourself.
    compare serve --script flight --port 8400
    echo y | ANTHROPIC_BASE_URL=http://127.0.0.1:8400 ANTHROPIC_API_KEY=none \
        uv run native_agent.py
"""

import asyncio
import os
import sys
from typing import Any

from anthropic import AsyncAnthropic, beta_tool
from anthropic.types import Message, ToolUseBlock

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


client = AsyncAnthropic()
tools = {f.__name__: beta_tool(f) for f in (get_booking, find_flights, pay_for_change)}
threads: dict[str, list[Any]] = {}


async def ask(history: list[Any]) -> Message:
    schemas: list[Any] = [tool.to_dict() for tool in tools.values()]
    return await client.messages.create(
        model="claude-haiku-4-5", max_tokens=1024, system=PROMPT, tools=schemas, messages=history
    )


def run(call: ToolUseBlock) -> dict[str, Any]:
    """Every call gets a result, even one that is rejected or that fails."""
    result = {"type": "tool_result", "tool_use_id": call.id}
    if call.name == "pay_for_change" and not confirm(f"{call.name} {call.input}"):
        return result | {"content": "The passenger rejected this payment.", "is_error": True}
    try:
        return result | {"content": tools[call.name].call(call.input)}
    except Exception as error:
        return result | {"content": f"{type(error).__name__}: {error}", "is_error": True}


async def answer(thread: str, message: str) -> str:
    history = threads.setdefault(thread, [])
    history.append({"role": "user", "content": message})
    for _ in range(10):
        reply = await ask(history)
        text = "".join(block.text for block in reply.content if block.type == "text")
        calls = [block for block in reply.content if block.type == "tool_use"]
        history.append({"role": "assistant", "content": reply.content})
        if not calls:
            return text
        history.append({"role": "user", "content": [run(call) for call in calls]})
    raise RuntimeError("the turn reached its limit of model calls")


async def main() -> None:
    for message in MESSAGES:
        print("Passenger:", message)
        print("Agent:", await answer("thread-1", message))


if __name__ == "__main__":
    asyncio.run(main())
