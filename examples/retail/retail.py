# /// script
# requires-python = ">=3.11"
# dependencies = ["openai==3.77.0"]
# ///
r"""Orders and returns. A return over USD 200 needs the customer's yes, and none happens twice.

With no key, start the stand-in model in one terminal, and the agent in another:

    compare serve --script recording.json --port 8400
    OPENAI_BASE_URL=http://127.0.0.1:8400/v1 OPENAI_API_KEY=none uv run retail.py \
        "Take the mug back. And what would I get for the espresso machine?" "Yes, go ahead."

With a key in OPENAI_API_KEY:

    uv run retail.py --state shop "Where are my scales? And I want to return the grinder."
"""

import argparse
import json
import sqlite3
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from openai import OpenAI, OpenAIError
from pydantic import TypeAdapter
from store import Store

PROMPT = (
    "You help a shop's customer with orders and returns. Quote a return over USD 200 first, and "
    "wait for the customer to confirm it."
)
MOST_STEPS = 10

Tools = dict[str, Callable[..., object]]


def specs(tools: Tools) -> list[Any]:
    functions = (
        {"name": name, "description": tool.__doc__, "parameters": TypeAdapter(tool).json_schema()}
        for name, tool in tools.items()
    )
    return [{"type": "function", "function": function} for function in functions]


def run(tools: Tools, call: Any) -> dict[str, str]:
    """Checks the arguments against the tool's annotations. A mistake goes back to the model."""
    try:
        tool = TypeAdapter[object](tools[call.function.name])
        result = tool.validate_json(call.function.arguments)
    except (KeyError, ValueError) as error:
        result = {"error": repr(error)}
    return {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)}


def answer(client: OpenAI, model: str, store: Store, message: str) -> str:
    tools: Tools = {
        "list_orders": store.list_orders,
        "quote_return": store.quote_return,
        "return_items": store.return_items,
    }
    store.hear(message)
    # A turn is saved whole or not at all. Playing it again is safe, as the store repeats nothing.
    before = [{"role": "system", "content": PROMPT}, *store.history()]
    turn: list[Any] = [{"role": "user", "content": message}]
    for _ in range(MOST_STEPS):
        [choice] = client.chat.completions.create(
            model=model, messages=before + turn, tools=specs(tools)
        ).choices
        reply = choice.message
        if choice.finish_reason == "length" or not (reply.content or reply.tool_calls):
            raise RuntimeError("the model's reply was cut off or empty")
        turn += [reply.to_dict(), *(run(tools, call) for call in reply.tool_calls or [])]
        if not reply.tool_calls:
            store.remember(*turn)
            return f"{reply.content}\n{store.question()}".strip()
    raise RuntimeError(f"the model did not finish in {MOST_STEPS} steps")


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description="Ask about orders, and return things.")
    parser.add_argument("messages", nargs="+", metavar="MESSAGE", help="one for each turn")
    parser.add_argument("--state", type=Path, help="a folder that keeps the store")
    parser.add_argument("--customer", default="mia", choices=["mia", "leo"])
    parser.add_argument("--model", default="gpt-5-mini")
    given = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as scratch, OpenAI(timeout=60) as client:
        store = Store(given.state or Path(scratch), given.customer)
        for message in given.messages:
            reply = answer(client, given.model, store, message)
            print("".join(c for c in reply if c.isprintable() or c == "\n"), flush=True)
            store.mark_shown()
        print(f"Items returned: {store.count()}")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (OpenAIError, RuntimeError) as error:
        sys.exit(f"No answer: {error} (the top of retail.py says how to reach a model)")
    except (OSError, sqlite3.Error) as error:
        sys.exit(f"The state cannot be kept: {error} (give --state another folder)")
