# /// script
# requires-python = ">=3.11"
# dependencies = ["langgraph==1.3.6", "langchain-anthropic==1.9.3"]
# ///
r"""A flight change as an explicit LangGraph `StateGraph`: a model, an approval and the tools.

With a key:
    ANTHROPIC_API_KEY=your-key uv run langgraph_graph_agent.py
With no key, run the first line in another terminal. Leave out `echo y |` to answer for yourself.
    compare serve --script flight --port 8400
    echo y | ANTHROPIC_BASE_URL=http://127.0.0.1:8400 ANTHROPIC_API_KEY=none \
        uv run langgraph_graph_agent.py
"""

import os
import sys
from typing import Annotated, Any, Literal, TypedDict

from langchain_anthropic import ChatAnthropic
from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import MemorySaver
from langgraph.graph import END, START, StateGraph, add_messages
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, interrupt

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


class State(TypedDict):
    messages: Annotated[list[AnyMessage], add_messages]


tools: list[Any] = [get_booking, find_flights, pay_for_change]
chat = ChatAnthropic(model_name="claude-haiku-4-5", timeout=60, stop=None)
model = chat.bind_tools(tools)


def call_model(state: State) -> State:
    reply = model.invoke([SystemMessage(PROMPT), *state["messages"]])
    return {"messages": [reply]}


def route(state: State) -> str:
    return "approval" if getattr(state["messages"][-1], "tool_calls", []) else END


def approval(state: State) -> Command[Literal["tools", "model"]]:
    calls = getattr(state["messages"][-1], "tool_calls", [])
    payments = [f"{c['name']} {c['args']}" for c in calls if c["name"] == "pay_for_change"]
    if not payments or interrupt(" and ".join(payments)):
        return Command(goto="tools")
    why = "The passenger rejected the payment, so no call was run."
    results = [ToolMessage(why, tool_call_id=call["id"], status="error") for call in calls]
    return Command(update={"messages": results}, goto="model")


def build() -> StateGraph[State]:
    builder = StateGraph(State)
    builder.add_node("model", call_model)
    builder.add_node("approval", approval)
    builder.add_node("tools", ToolNode(tools))
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", route, ["approval", END])
    builder.add_edge("tools", "model")
    return builder


graph = build().compile(checkpointer=MemorySaver())


def run(given: Any, config: RunnableConfig) -> dict[str, Any]:
    return graph.invoke(given, config)


def answer(thread: str, message: str) -> str:
    # The limit counts nodes, and a round of the loop has three: that is ten model calls.
    config: RunnableConfig = {"configurable": {"thread_id": thread}, "recursion_limit": 30}
    state = run({"messages": [HumanMessage(message)]}, config)
    while "__interrupt__" in state:
        state = run(Command(resume=confirm(state["__interrupt__"][0].value)), config)
    return str(state["messages"][-1].text)


if __name__ == "__main__":
    for message in MESSAGES:
        print("Passenger:", message)
        print("Agent:", answer("thread-1", message))
