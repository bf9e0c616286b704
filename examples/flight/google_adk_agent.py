# /// script
# requires-python = ">=3.11"
# dependencies = ["google-adk==2.17.1", "anthropic==2.25.0"]
# ///
r"""A flight change with Google's ADK: an `LlmAgent` in a `Runner`, with tool confirmation.

With a key:
    ANTHROPIC_API_KEY=your-key uv run google_adk_agent.py
With no key, run the first line in another terminal. Leave out `echo y |` to answer for yourself.
    compare serve --script flight --port 8400
    echo y | ANTHROPIC_BASE_URL=http://127.0.0.1:8400 ANTHROPIC_API_KEY=none \
        uv run google_adk_agent.py
"""

import asyncio
import os
import sys

from google.adk.agents import LlmAgent, RunConfig
from google.adk.apps import App
from google.adk.events import Event
from google.adk.models.anthropic_llm import AnthropicLlm
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.adk.tools import FunctionTool
from google.genai.types import Content, FunctionCall, FunctionResponse, Part, UserContent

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


def review(request: FunctionCall) -> Part:
    call = (request.args or {})["originalFunctionCall"]
    verdict = {"confirmed": confirm(f"{call['name']} {call.get('args')}")}
    response = FunctionResponse(id=request.id, name=request.name, response=verdict)
    return Part(function_response=response)


model = AnthropicLlm(model="claude-haiku-4-5", max_tokens=1024)
agent = LlmAgent(
    name="assistant",
    model=model,
    instruction=PROMPT,
    tools=[get_booking, find_flights, FunctionTool(pay_for_change, require_confirmation=True)],
)
app = App(name="flights", root_agent=agent)
runner = Runner(app=app, session_service=InMemorySessionService(), auto_create_session=True)


async def run(thread: str, given: Content) -> list[Event]:
    config = RunConfig(max_llm_calls=10)
    stream = runner.run_async(
        user_id="passenger", session_id=thread, new_message=given, run_config=config
    )
    events = [event async for event in stream]
    if failure := next((event for event in events if event.error_code), None):
        raise RuntimeError(f"{failure.error_code}: {failure.error_message}")
    return events


async def answer(thread: str, message: str) -> str:
    events = await run(thread, UserContent(message))
    while True:
        calls = [call for event in events for call in event.get_function_calls()]
        decisions = [review(call) for call in calls if call.name == "adk_request_confirmation"]
        if not decisions:
            reply = events[-1].content or Content()
            return "".join(part.text or "" for part in reply.parts or [])
        events = await run(thread, Content(role="user", parts=decisions))


async def main() -> None:
    for message in MESSAGES:
        print("Passenger:", message)
        print("Agent:", await answer("thread-1", message))


if __name__ == "__main__":
    asyncio.run(main())
