# /// script
# requires-python = ">=3.11"
# dependencies = ["openai==3.77.0"]
# ///
r"""Cancels a subscription and refunds it, in a plain loop. It pays twice when a reply is lost.

With no key, start the stand-in model in one terminal, and the agent in another:

    compare serve --script recording.json --port 8400
    OPENAI_BASE_URL=http://127.0.0.1:8400/v1 OPENAI_API_KEY=none uv run loop.py --lose-reply \
        "Cancel my subscription and refund the rest. I am ana@example.com." "Yes, please."

With a key in OPENAI_API_KEY:

    uv run loop.py "I am raj@example.com, and I want to cancel." "Yes."
"""

import argparse
import json
import sqlite3
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from billing import Billing
from openai import OpenAI, OpenAIError
from pydantic import TypeAdapter

PROMPT = (
    "You handle cancellations. Look the subscription up, say what would be refunded, and wait for "
    "a yes. Then cancel it and refund the unused part."
)
MOST_STEPS = 10


def answer(billing: Billing, history: Path, model: str, message: str) -> str:
    def find_subscription(email: str) -> object:
        """Look a customer's subscription up."""
        return billing.find(email)

    def cancel_subscription(subscription: str) -> object:
        """End a subscription."""
        return billing.cancel(subscription)

    def issue_refund(subscription: str, cents: int) -> object:
        """Pay money back."""
        return billing.refund(subscription, cents)  # Flaw: billing cannot tell a repeat.

    functions: list[Callable[..., object]] = [find_subscription, cancel_subscription, issue_refund]
    tools = {f.__name__: TypeAdapter[object](f) for f in functions}
    specs: list[Any] = [
        {
            "type": "function",
            "function": {
                "name": f.__name__,
                "description": f.__doc__,
                "parameters": tools[f.__name__].json_schema(),
            },
        }
        for f in functions
    ]
    messages: list[Any] = [{"role": "system", "content": PROMPT}]
    messages = json.loads(history.read_text()) if history.exists() else messages
    messages.append({"role": "user", "content": message})
    with OpenAI(timeout=60) as client:
        for _ in range(MOST_STEPS):
            done = client.chat.completions.create(model=model, messages=messages, tools=specs)
            reply = done.choices[0].message.to_dict()
            messages.append(reply)
            calls: Any = reply.get("tool_calls")
            if not calls:
                history.write_text(json.dumps(messages))  # Flaw: a failed turn leaves no trace.
                return done.choices[0].message.content or ""
            for call in calls:  # Flaw: only the prompt stands between a call and the money.
                try:
                    tool = tools[call["function"]["name"]]
                    result = tool.validate_json(call["function"]["arguments"])
                except (KeyError, ValueError, TimeoutError) as error:
                    result = {"error": repr(error)}
                messages.append(
                    {"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)}
                )
    raise RuntimeError(f"the model did not finish in {MOST_STEPS} steps")


def main() -> None:
    parser = argparse.ArgumentParser(description="Cancel a subscription and refund it.")
    parser.add_argument("messages", nargs="+", metavar="MESSAGE", help="one for each turn")
    parser.add_argument("--state", type=Path, help="a folder that keeps the conversation")
    parser.add_argument("--model", default="gpt-5-mini")
    parser.add_argument("--lose-reply", action="store_true", help="billing pays, then times out")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        state = given.state or Path(scratch)
        billing = Billing(state, given.lose_reply)
        for message in given.messages:
            reply = answer(billing, state / "history.json", given.model, message)
            print("".join(c for c in reply if c.isprintable() or c == "\n"))
        print(f"Refunds paid: {billing.count()}")


if __name__ == "__main__":
    try:
        main()
    except (OpenAIError, RuntimeError) as error:
        sys.exit(f"No answer: {error} (the top of loop.py says how to reach a model)")
    except (OSError, sqlite3.Error) as error:
        sys.exit(f"The state cannot be kept: {error} (give --state another folder)")
