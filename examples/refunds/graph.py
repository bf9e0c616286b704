# /// script
# requires-python = ">=3.11"
# dependencies = ["langgraph==1.3.6", "langgraph-checkpoint-sqlite==3.2.0", "openai==3.77.0"]
# ///
r"""The agent of loop.py as an explicit graph. It pays once, whatever reply is lost.

With no key, start the stand-in model in one terminal, and the agent in another:

    compare serve --script recording.json --port 8400
    OPENAI_BASE_URL=http://127.0.0.1:8400/v1 OPENAI_API_KEY=none uv run graph.py --lose-reply \
        "Cancel my subscription and refund the rest. I am ana@example.com." "Yes, please."

With a key in OPENAI_API_KEY:

    uv run graph.py --state raj --inspect "I am raj@example.com, and I want to cancel."
    uv run graph.py --state raj "Yes."
"""

import argparse
import json
import operator
import re
import sqlite3
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypedDict

from billing import Billing
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt
from openai import OpenAI, OpenAIError
from pydantic import TypeAdapter

PROMPT = (
    "You handle cancellations. Look the subscription up, say what would be refunded, and wait for "
    "a yes. Then cancel it and refund the unused part."
)
THREAD: RunnableConfig = {"configurable": {"thread_id": "customer"}, "recursion_limit": 20}
YES = re.compile(r"(yes|i confirm|go ahead)([ ,.!]+(please|thanks|go ahead|do it))*[.!]*", re.I)


class Offer(TypedDict):
    subscription: str
    cents: int
    key: str  # Names the refund, not the attempt, so every attempt sends the same one.


class State(TypedDict):
    messages: Annotated[list[Any], operator.add]
    asked: Any  # A reply whose calls have not run. It joins the messages with their results.
    offer: Offer | None
    approved: Offer | None  # Only the gate writes an offer here.


class Tools:
    def __init__(self, billing: Billing, state: State) -> None:
        self.billing, self.offer, self.approved = billing, state["offer"], state["approved"]
        functions: list[Callable[..., object]] = [
            self.find_subscription,
            self.cancel_subscription,
            self.issue_refund,
        ]
        self.by_name = {function.__name__: function for function in functions}

    def find_subscription(self, email: str) -> object:
        """Look a customer's subscription up."""
        found = self.billing.find(email)
        name, cents = found["subscription"], found["unused_cents"]
        offer = Offer(subscription=name, cents=cents, key=f"cancellation of {name}")
        self.offer = None if found["refunded_cents"] else offer
        return found

    def cancel_subscription(self, subscription: str) -> object:
        """End a subscription."""
        self.agreed(subscription)
        return self.billing.cancel(subscription)

    def issue_refund(self, subscription: str, cents: int) -> object:
        """Pay money back."""
        offer = self.agreed(subscription)
        if cents != offer["cents"]:
            raise ValueError(f"the customer agreed to {offer['cents']} cents")
        if self.billing.find(subscription)["status"] != "cancelled":
            raise ValueError("cancel the subscription first")
        return self.billing.refund(subscription, cents, offer["key"])

    def agreed(self, subscription: str) -> Offer:
        if not self.approved or self.approved["subscription"] != subscription:
            raise ValueError("the customer has not agreed; look the subscription up, and ask")
        return self.approved

    def specs(self) -> list[Any]:
        specs = (
            {"name": name, "description": f.__doc__, "parameters": TypeAdapter(f).json_schema()}
            for name, f in self.by_name.items()
        )
        return [{"type": "function", "function": spec} for spec in specs]

    def run(self, call: Any) -> dict[str, str]:
        try:
            tool = TypeAdapter[object](self.by_name[call["function"]["name"]])
            result = tool.validate_json(call["function"]["arguments"])
        except (KeyError, ValueError, TimeoutError) as error:
            result = {"error": repr(error)}
        return {"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)}


class Agent:
    def __init__(self, billing: Billing, model: str, saver: SqliteSaver) -> None:
        self.billing, self.model = billing, model
        graph = StateGraph(State)
        graph.add_node("model", self.ask_model)
        graph.add_node("tools", self.run_tools)
        graph.add_node("gate", self.gate)
        graph.add_edge(START, "model")
        graph.add_conditional_edges("model", self.route, ["tools", "gate", END])
        graph.add_edge("tools", "model")
        graph.add_edge("gate", "model")
        self.graph = graph.compile(saver)

    def ask_model(self, state: State) -> dict[str, Any]:
        with OpenAI(timeout=60) as client:
            [choice] = client.chat.completions.create(
                model=self.model,
                messages=[{"role": "system", "content": PROMPT}, *state["messages"]],
                tools=Tools(self.billing, state).specs(),
            ).choices
        reply = choice.message
        if choice.finish_reason == "length" or not (reply.content or reply.tool_calls):
            raise RuntimeError("the model's reply was cut off or empty")
        return {"asked": reply.to_dict()} if reply.tool_calls else {"messages": [reply.to_dict()]}

    def route(self, state: State) -> str:
        if state["asked"]:
            return "tools"
        return "gate" if state["offer"] and state["offer"] != state["approved"] else END

    def run_tools(self, state: State) -> dict[str, Any]:
        tools = Tools(self.billing, state)
        results = [tools.run(call) for call in state["asked"]["tool_calls"]]
        return {"messages": [state["asked"], *results], "asked": None, "offer": tools.offer}

    def gate(self, state: State) -> dict[str, Any]:
        """Waits for the next message. Anything but a plain yes withdraws the offer."""
        message = interrupt(state["offer"])
        offer = state["offer"] if YES.fullmatch(message.strip()) else None
        said = {"role": "user", "content": message}
        return {"messages": [said], "offer": offer, "approved": offer}

    def answer(self, message: str) -> str:
        saved, said = self.graph.get_state(THREAD), {"role": "user", "content": message}
        heard = [m for m in saved.values.get("messages", []) if m["role"] == "user"]
        start: Any = State(messages=[said], asked=None, offer=None, approved=None)
        if saved.interrupts:
            start = Command(resume=message)
        elif saved.next and heard[-1:] == [said]:
            start = None  # The message of a turn that failed has come again: go on from there.
        state = self.graph.invoke(start, THREAD, durability="sync")
        reply = str(state["messages"][-1]["content"])
        for pause in state.get("__interrupt__", []):
            name, dollars = pause.value["subscription"], pause.value["cents"] / 100
            reply += f"\nType yes to cancel {name} and get USD {dollars:.2f} back."
        return reply

    def inspect(self) -> str:
        saved = self.graph.get_state(THREAD)
        shown = {name: saved.values.get(name) for name in ("asked", "offer", "approved")}
        return json.dumps({"next": saved.next, **shown})


def main() -> None:
    parser = argparse.ArgumentParser(description="Cancel a subscription and refund it.")
    parser.add_argument("messages", nargs="*", metavar="MESSAGE", help="one for each turn")
    parser.add_argument("--state", type=Path, help="a folder that keeps the conversation")
    parser.add_argument("--model", default="gpt-5-mini")
    parser.add_argument("--lose-reply", action="store_true", help="billing pays, then times out")
    parser.add_argument("--inspect", action="store_true", help="print where the graph stands")
    given = parser.parse_args()
    if not all(given.messages) or not (given.messages or given.inspect):
        parser.error("give a message that is not empty, or --inspect")
    with tempfile.TemporaryDirectory() as scratch:
        state = given.state or Path(scratch)
        billing = Billing(state, given.lose_reply)
        with SqliteSaver.from_conn_string(str(state / "graph.sqlite")) as saver:
            agent = Agent(billing, given.model, saver)
            for message in given.messages:
                print("".join(c for c in agent.answer(message) if c.isprintable() or c == "\n"))
            print(agent.inspect() if given.inspect else f"Refunds paid: {billing.count()}")


if __name__ == "__main__":
    try:
        main()
    except (OpenAIError, RuntimeError) as error:
        sys.exit(f"No answer: {error} (the top of graph.py says how to reach a model)")
    except (OSError, sqlite3.Error) as error:
        sys.exit(f"The state cannot be kept: {error} (give --state another folder)")
