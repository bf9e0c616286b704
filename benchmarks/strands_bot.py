"""The refund bot in Strands, for the benchmark of sweeps: `strands_bot.py STATE THREAD TEXT`.

It runs beside a copy of `examples/agents/shop.py`.
"""

import sys
from pathlib import Path

from shop import PROMPT, Shop
from strands import Agent, tool
from strands.models.anthropic import AnthropicModel
from strands.session import FileSessionManager

state, thread, message = sys.argv[1:]
shop = Shop(Path(state))


@tool
def find_order(order: str) -> str:
    """Look an order up."""
    return shop.find(order)


@tool
def issue_refund(order: str, euros: float) -> str:
    """Pay money back."""
    return shop.refund(order, euros, key=f"{thread}:{order}")


agent = Agent(
    model=AnthropicModel(model_id="claude-haiku-4-5", max_tokens=1024),
    system_prompt=PROMPT,
    tools=[find_order, issue_refund],
    session_manager=FileSessionManager(thread, storage_dir=state),
    callback_handler=None,
)
print(agent(message))
