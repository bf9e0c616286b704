"""A refund that waits at LangGraph's `interrupt`."""

import sqlite3

from langchain.agents import create_agent
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command, interrupt
from serving import STATE, pay, serve


def issue_refund(order: str, euros: int) -> str:
    """Pay money back."""
    if interrupt(f"Refund {euros} euros of {order}?") != "yes":
        return "Error: the customer did not say yes."
    return pay(order, euros)


saver = SqliteSaver(sqlite3.connect(STATE / "threads.sqlite", check_same_thread=False))
agent = create_agent("anthropic:claude-sonnet-4-5", [issue_refund], checkpointer=saver)


def answer(thread, text):
    config = {"configurable": {"thread_id": thread}}
    is_paused = bool(agent.get_state(config).interrupts)
    if text in ("yes", "no") and not is_paused:
        return "Nothing is waiting for an answer."
    given = Command(resume=text) if is_paused else {"messages": [("user", text)]}
    state = agent.invoke(given, config)
    asked = state.get("__interrupt__")
    return asked[0].value if asked else state["messages"][-1].text


serve(answer)
