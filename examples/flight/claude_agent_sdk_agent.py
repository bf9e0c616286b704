# /// script
# requires-python = ">=3.11"
# dependencies = ["claude-agent-sdk==0.2.205"]
# ///
r"""A flight change with the Claude Agent SDK: Claude Code runs the loop, and calls back to ask.

With a key:
    ANTHROPIC_API_KEY=your-key uv run claude_agent_sdk_agent.py
With no key, run the first line in another terminal. Leave out `echo y |` to answer for yourself.
    compare serve --script flight --port 8400
    echo y | ANTHROPIC_BASE_URL=http://127.0.0.1:8400 ANTHROPIC_API_KEY=none \
        uv run claude_agent_sdk_agent.py
"""

import asyncio
import os
import sys
import tempfile
from dataclasses import replace
from typing import Any

import claude_agent_sdk as sdk

if not os.environ.get("ANTHROPIC_API_KEY"):
    sys.exit("ANTHROPIC_API_KEY is not set. The top of this file says how to run with no key.")

PROMPT = "You change flights. Look up the booking, quote the price, and pay only after a yes."
MESSAGES = ["Please move booking ABC123 to Friday morning.", "Yes, go ahead."]
BOOKINGS = {"ABC123": "ABC123 is on flight CM101, Bogota to Lima, on Thursday at 09:00."}
FLIGHTS = {"CM205": ("Friday", "08:30", 130), "CM207": ("Friday", "19:10", 90)}


def text(words: str) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": words}]}


@sdk.tool("get_booking", "Look up a booking.", {"reference": str})
async def get_booking(args: dict[str, Any]) -> dict[str, Any]:
    return text(BOOKINGS.get(args["reference"], "Error: there is no such booking."))


@sdk.tool("find_flights", "List a weekday's flights, with the price of changing.", {"day": str})
async def find_flights(args: dict[str, Any]) -> dict[str, Any]:
    day = args["day"]
    found = [f"{f} at {at} for USD {usd}" for f, (on, at, usd) in FLIGHTS.items() if on == day]
    return text(f"On {day}: {'; '.join(found) or 'no flights'}")


@sdk.tool("pay_for_change", "Charge, and rebook.", {"reference": str, "flight": str, "usd": int})
async def pay_for_change(args: dict[str, Any]) -> dict[str, Any]:
    """Charge the passenger's card, and move the booking to the flight."""
    reference, flight, usd = args["reference"], args["flight"], args["usd"]
    if reference not in BOOKINGS or flight not in FLIGHTS or usd != FLIGHTS[flight][2]:
        return text("Error: the booking, the flight or the price is wrong.")
    print(f"Charged USD {usd}.")
    return text(f"{reference} is now on {flight}. Receipt R-1.")


def confirm(call: object) -> bool:
    """Ask the person, not the model. Anything but a yes is a no, and so is the end of input."""
    print(f"Allow {call}? [y/N]", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


async def review(name: str, args: dict[str, Any], _: object) -> sdk.PermissionResult:
    name = name.removeprefix("mcp__desk__")
    if name in ("get_booking", "find_flights") or confirm(f"{name} {args}"):
        return sdk.PermissionResultAllow()
    return sdk.PermissionResultDeny(message="The passenger rejected this payment.")


tools = [get_booking, find_flights, pay_for_change]
home = tempfile.TemporaryDirectory()  # Claude Code keeps sessions on disk, by default in ~/.claude.
options = sdk.ClaudeAgentOptions(
    model="claude-haiku-4-5",
    system_prompt=PROMPT,
    mcp_servers={"desk": sdk.create_sdk_mcp_server("desk", tools=tools)},
    tools=[],  # By default the model also gets a shell, your files and the web.
    permission_mode="default",
    can_use_tool=review,
    max_turns=10,
    setting_sources=[],  # A rule in a settings file could allow the payment unasked.
    env={"CLAUDE_CONFIG_DIR": home.name, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
)
sessions: dict[str, str] = {}


async def answer(thread: str, message: str) -> str:
    # With `verbatim_prompts` left off, a passenger's "/command" or "@file" would be obeyed.
    resumed = replace(options, resume=sessions.get(thread), verbatim_prompts=True)
    async with sdk.ClaudeSDKClient(resumed) as client:
        await client.query(message)
        *_, result = [event async for event in client.receive_response()]
    if not isinstance(result, sdk.ResultMessage) or result.is_error:
        raise RuntimeError(f"the turn failed: {result}")
    sessions[thread] = result.session_id
    return result.result or ""


async def main() -> None:
    for message in MESSAGES:
        print("Passenger:", message)
        print("Agent:", await answer("thread-1", message))


if __name__ == "__main__":
    asyncio.run(main())
