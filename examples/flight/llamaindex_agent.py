# /// script
# requires-python = ">=3.11"
# dependencies = [
#     "llama-index-core==0.14.26",
#     "llama-index-llms-openai==0.9.1",
#     "llama-index-workflows==2.26.1",
#     "openai==3.77.0",
# ]
# ///
r"""A flight change with LlamaIndex: a `FunctionAgent` whose tool waits for a person's event.

With a key:
    OPENAI_API_KEY=your-key uv run llamaindex_agent.py
With no key, run the first line in another terminal. Leave out `echo y |` to answer for yourself.
    compare serve --script flight --port 8400
    echo y | OPENAI_BASE_URL=http://127.0.0.1:8400/v1 OPENAI_API_KEY=none \
        uv run llamaindex_agent.py
"""

import asyncio
import os
import sys

from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.memory import Memory
from llama_index.core.tools import FunctionTool
from llama_index.core.workflow import Context, HumanResponseEvent, InputRequiredEvent
from llama_index.llms.openai import OpenAI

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


async def pay_for_change(ctx: Context, reference: str, flight: str, usd: int) -> str:
    """Charge the passenger's card, and move the booking to the flight."""
    # The wait stops the tool. When the answer comes, the tool runs again from the top.
    asking = InputRequiredEvent()
    asking["call"] = f"pay_for_change {reference} {flight} USD {usd}"
    said = await ctx.wait_for_event(HumanResponseEvent, waiter_event=asking)
    if not said["is_yes"]:
        raise PermissionError("The passenger rejected this payment.")
    if reference not in BOOKINGS or flight not in FLIGHTS or usd != FLIGHTS[flight][2]:
        return "Error: the booking, the flight or the price is wrong."
    print(f"Charged USD {usd}.")
    return f"{reference} is now on {flight}. Receipt R-1."


def confirm(call: object) -> bool:
    """Ask the person, not the model. Anything but a yes is a no, and so is the end of input."""
    print(f"Allow {call}? [y/N]", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


tools = [FunctionTool.from_defaults(f) for f in (get_booking, find_flights, pay_for_change)]
llm = OpenAI("gpt-5", api_base=os.environ.get("OPENAI_BASE_URL"))  # Its own is OPENAI_API_BASE.
# One yes answers every call that waits, so calls go one at a time. A stream would not hold to that.
agent = FunctionAgent(
    llm=llm, system_prompt=PROMPT, tools=[*tools], allow_parallel_tool_calls=False, streaming=False
)
memories: dict[str, Memory] = {}  # A memory holds one conversation.


async def answer(thread: str, message: str) -> str:
    memory = memories[thread] = memories.get(thread) or Memory.from_defaults(thread)
    run = agent.run(message, memory=memory, max_iterations=10)
    async for event in run.stream_events():
        if isinstance(event, InputRequiredEvent):
            said = HumanResponseEvent()
            said["is_yes"] = confirm(event["call"])
            run.ctx.send_event(said)
    return str(await run)


async def main() -> None:
    for message in MESSAGES:
        print("Passenger:", message)
        print("Agent:", await answer("thread-1", message))


if __name__ == "__main__":
    asyncio.run(main())
