"""The refund bot in Pydantic AI, for the benchmark of sweeps: `pydantic_bot.py STATE THREAD TEXT`.

It runs beside a copy of `examples/agents/shop.py`.
"""

import sys
from pathlib import Path

from pydantic_ai import Agent, ModelMessagesTypeAdapter
from shop import PROMPT, Shop

state, thread, message = sys.argv[1:]
shop, saved = Shop(Path(state)), Path(state, f"{thread}.json")
agent = Agent("openai-chat:gpt-5", instructions=PROMPT)


@agent.tool_plain
def find_order(order: str) -> str:
    """Look an order up."""
    return shop.find(order)


@agent.tool_plain
def issue_refund(order: str, euros: float) -> str:
    """Pay money back."""
    return shop.refund(order, euros, key=f"{thread}:{order}")


history = ModelMessagesTypeAdapter.validate_json(saved.read_bytes()) if saved.exists() else []
result = agent.run_sync(message, message_history=history)
saved.write_bytes(result.all_messages_json())
print(result.output)
