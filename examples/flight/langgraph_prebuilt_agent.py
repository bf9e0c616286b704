# /// script
# requires-python = ">=3.11"
# dependencies = ["langchain==1.7.1", "langgraph==1.3.6", "langchain-anthropic==1.9.3"]
# ///
r"""A flight change with LangChain's `create_agent`, which builds the loop as a LangGraph graph.

With a key:
    ANTHROPIC_API_KEY=your-key uv run langgraph_prebuilt_agent.py
With no key, run the first line in another terminal. Leave out `echo y |` to answer for yourself.
    compare serve --script flight --port 8400
    echo y | ANTHROPIC_BASE_URL=http://127.0.0.1:8400 ANTHROPIC_API_KEY=none \
        uv run langgraph_prebuilt_agent.py
"""

import os
import sys
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, ModelCallLimitMiddleware
from langchain.chat_models import init_chat_model
from langchain.messages import HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import MemorySaver
from langgraph.types import Command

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


model = init_chat_model("anthropic:claude-haiku-4-5", max_tokens=1024)
agent = create_agent(
    model,
    tools=[get_booking, find_flights, pay_for_change],
    system_prompt=PROMPT,
    middleware=[
        ModelCallLimitMiddleware(run_limit=10, exit_behavior="error"),
        HumanInTheLoopMiddleware({"pay_for_change": True}),
    ],
    checkpointer=MemorySaver(),  # Keeps each thread's state, for as long as the process lives.
)


def run(given: Any, config: RunnableConfig) -> dict[str, Any]:
    return agent.invoke(given, config)


def answer(thread: str, message: str) -> str:
    config: RunnableConfig = {"configurable": {"thread_id": thread}}
    state = run({"messages": [HumanMessage(message)]}, config)
    while "__interrupt__" in state:
        decisions = [
            {"type": "approve" if confirm(f"{call['name']} {call['args']}") else "reject"}
            for call in state["__interrupt__"][0].value["action_requests"]
        ]
        state = run(Command(resume={"decisions": decisions}), config)
    return str(state["messages"][-1].text)


if __name__ == "__main__":
    for message in MESSAGES:
        print("Passenger:", message)
        print("Agent:", answer("thread-1", message))
