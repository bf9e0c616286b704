# /// script
# requires-python = ">=3.11"
# dependencies = [
#     "autogen-agentchat==0.7.5",
#     "autogen-ext[anthropic]==0.7.5",
#     "anthropic==0.125.0",
#     "tiktoken==0.14.0",  # The Anthropic client imports it, but its extra leaves it out.
# ]
# ///
r"""A flight change with AutoGen's `AssistantAgent`. AutoGen is archived, and gets no fixes.

With a key:
    ANTHROPIC_API_KEY=your-key uv run autogen_agent.py
With no key, run the first line in another terminal. Leave out `echo y |` to answer for yourself.
    compare serve --script flight --port 8400
    echo y | ANTHROPIC_BASE_URL=http://127.0.0.1:8400 ANTHROPIC_API_KEY=none \
        uv run autogen_agent.py
"""

import asyncio
import os
import sys

from autogen_agentchat.agents import AssistantAgent
from autogen_core.model_context import UnboundedChatCompletionContext
from autogen_core.models import ModelFamily, ModelInfo
from autogen_core.tools import FunctionTool, StaticWorkbench
from autogen_ext.models.anthropic import AnthropicChatCompletionClient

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
    if not confirm(f"pay_for_change({reference}, {flight}, {usd})"):  # AutoGen has no such step.
        raise PermissionError("The passenger rejected this payment.")
    if reference not in BOOKINGS or flight not in FLIGHTS or usd != FLIGHTS[flight][2]:
        return "Error: the booking, the flight or the price is wrong."
    print(f"Charged USD {usd}.")
    return f"{reference} is now on {flight}. Receipt R-1."


def confirm(call: object) -> bool:
    """Ask the person, not the model. Anything but a yes is a no, and so is the end of input."""
    print(f"Allow {call}? [y/N]", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


# AutoGen's own table of models is too old to know that this one takes tools.
info = ModelInfo(
    family=ModelFamily.UNKNOWN,
    function_calling=True,
    vision=False,
    json_output=False,
    structured_output=False,
)
client = AnthropicChatCompletionClient(model="claude-haiku-4-5", model_info=info)
tools = [FunctionTool(f, f.__doc__ or "") for f in (get_booking, find_flights, pay_for_change)]
agents: dict[str, AssistantAgent] = {}  # An agent holds one conversation.


def new_agent() -> AssistantAgent:
    context = UnboundedChatCompletionContext()
    workbench = StaticWorkbench([*tools])
    return AssistantAgent(
        "assistant",
        client,
        system_message=PROMPT,
        model_context=context,
        workbench=workbench,
        max_tool_iterations=9,  # By default, the first tool's result ends the turn.
        reflect_on_tool_use=True,
    )


async def answer(thread: str, message: str) -> str:
    agent = agents[thread] = agents.get(thread) or new_agent()
    result = await agent.run(task=message)
    return result.messages[-1].to_text()


async def main() -> None:
    for message in MESSAGES:
        print("Passenger:", message)
        print("Agent:", await answer("thread-1", message))


if __name__ == "__main__":
    asyncio.run(main())
