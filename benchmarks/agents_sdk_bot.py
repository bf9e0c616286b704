"""The refund bot in the OpenAI Agents SDK, for the benchmark of sweeps: `… STATE THREAD TEXT`.

It runs beside a copy of `examples/agents/shop.py`.
"""

import sys
from pathlib import Path

from agents import Agent, Runner, SQLiteSession, function_tool, set_tracing_disabled
from shop import PROMPT, Shop

state, thread, message = sys.argv[1:]
shop, session = Shop(Path(state)), SQLiteSession(thread, Path(state, "threads.sqlite"))


@function_tool
def find_order(order: str) -> str:
    """Look an order up."""
    return shop.find(order)


@function_tool
def issue_refund(order: str, euros: float) -> str:
    """Pay money back."""
    return shop.refund(order, euros, key=f"{thread}:{order}")


set_tracing_disabled(True)
agent = Agent(name="Refunds", instructions=PROMPT, tools=[find_order, issue_refund])
print(Runner.run_sync(agent, message, session=session).final_output)
