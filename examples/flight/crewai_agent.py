# /// script
# requires-python = ">=3.11,<3.14"
# dependencies = ["crewai[anthropic]==1.15.44", "anthropic==0.73.0"]
# ///
r"""A flight change with CrewAI: an `Agent` in a conversational `Flow`, and a hook on its tools.

With a key:
    ANTHROPIC_API_KEY=your-key uv run crewai_agent.py
With no key, run the first line in another terminal. Leave out `echo y |` to answer for yourself.
    compare serve --script flight --port 8400
    echo y | ANTHROPIC_BASE_URL=http://127.0.0.1:8400 ANTHROPIC_API_KEY=none \
        uv run crewai_agent.py
"""

import os
import sys
from typing import Any

# CrewAI reads these as it is imported. Without them it connects to its maker and to PyPI.
os.environ.update(CREWAI_DISABLE_TELEMETRY="true", CREWAI_DISABLE_VERSION_CHECK="true")
os.environ.update(CREWAI_TRACING_ENABLED="false")

from crewai import LLM, Agent
from crewai.flow import ConversationConfig, ConversationState, Flow, listen
from crewai.hooks import HookAborted, InterceptionPoint, ToolCallHookContext
from crewai.hooks.dispatch import scoped_hooks
from crewai.tools import tool
from crewai_core.printer import set_suppress_console_output

if not os.environ.get("ANTHROPIC_API_KEY"):
    sys.exit("ANTHROPIC_API_KEY is not set. The top of this file says how to run with no key.")

PROMPT = "You change flights. Look up the booking, quote the price, and pay only after a yes."
MESSAGES = ["Please move booking ABC123 to Friday morning.", "Yes, go ahead."]
BOOKINGS = {"ABC123": "ABC123 is on flight CM101, Bogota to Lima, on Thursday at 09:00."}
FLIGHTS = {"CM205": ("Friday", "08:30", 130), "CM207": ("Friday", "19:10", 90)}


@tool
def get_booking(reference: str) -> str:
    """Look up a booking."""
    return BOOKINGS.get(reference, "Error: there is no such booking.")


@tool
def find_flights(day: str) -> str:
    """List the flights on a day of the week, with the price of changing to each."""
    found = [f"{f} at {at} for USD {usd}" for f, (on, at, usd) in FLIGHTS.items() if on == day]
    return f"On {day}: {'; '.join(found) or 'no flights'}"


@tool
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


def gate(call: ToolCallHookContext) -> None:
    if call.tool_name == "pay_for_change" and not confirm(f"{call.tool_name} {call.tool_input}"):
        raise HookAborted("The passenger rejected this payment.")


set_suppress_console_output(True)  # Or every step is drawn as a panel.
llm = LLM("anthropic/claude-haiku-4-5", max_tokens=1024)
agent = Agent(
    role="Airline assistant",
    goal="Change the passenger's flight.",
    backstory=PROMPT,
    llm=llm,
    max_iter=9,  # One more model call then asks for a final answer.
    tools=[get_booking, find_flights, pay_for_change],
)


@ConversationConfig(trace_scope="turn")
class Chat(Flow[ConversationState]):
    def route_turn(self, context: dict[str, Any]) -> str:
        return "agent"

    @listen("agent")
    def reply(self) -> str:
        text = str(agent.kickoff(self.conversation_messages))
        self.append_assistant_message(text)
        return text


chats: dict[str, Chat] = {}  # A flow holds one conversation.


def answer(thread: str, message: str) -> str:
    chat = chats[thread] = chats.get(thread) or Chat()
    with scoped_hooks({InterceptionPoint.PRE_TOOL_CALL: [gate]}):
        return str(chat.handle_turn(message, session_id=thread))


if __name__ == "__main__":
    for message in MESSAGES:
        print("Passenger:", message)
        print("Agent:", answer("thread-1", message))
