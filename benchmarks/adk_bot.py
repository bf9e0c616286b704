"""The refund bot in Google ADK, for the benchmark of sweeps: `adk_bot.py STATE THREAD TEXT`.

It runs beside a copy of `examples/agents/shop.py`.
"""

import sys
from pathlib import Path

from google.adk.agents import LlmAgent
from google.adk.runners import Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.genai.types import UserContent
from shop import PROMPT, Shop

state, thread, message = sys.argv[1:]
shop, sessions = Shop(Path(state)), SqliteSessionService(f"{state}/threads.sqlite")


def find_order(order: str) -> str:
    """Look an order up."""
    return shop.find(order)


def issue_refund(order: str, euros: float) -> str:
    """Pay money back."""
    return shop.refund(order, euros, key=f"{thread}:{order}")


tools = [find_order, issue_refund]
agent = LlmAgent(name="refunds", model="gemini-2.5-flash", instruction=PROMPT, tools=tools)
runner = Runner(app_name="shop", agent=agent, session_service=sessions, auto_create_session=True)
*_, last = runner.run(user_id="customer", session_id=thread, new_message=UserContent(message))
print(last.content.parts[0].text)
