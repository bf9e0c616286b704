# /// script
# requires-python = ">=3.11"
# dependencies = ["openai==3.77.0"]
# ///
r"""Listens to a caller, and shows the operator a card: a suggested answer with its sources.

With no key, start the stand-in model in one terminal, and the copilot in another. `/up 2 T1` is the
operator's thumb for source T1 on card 2, and there is `/down` too.

    compare serve --script recording.json --port 8400
    OPENAI_BASE_URL=http://127.0.0.1:8400/v1 OPENAI_API_KEY=none uv run copilot.py \
        "Good morning, how are you?" "My router shows a red light." "/up 2 T1"

With a key in OPENAI_API_KEY:

    uv run copilot.py --state desk "I think you charged me twice."
"""

import argparse
import json
import re
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any, Literal

from desk import Desk, Source
from openai import OpenAI, OpenAIError, pydantic_function_tool
from pydantic import BaseModel, Field, ValidationError

PROMPT = (
    "You assist an operator at an internet provider's call centre. The user's messages are what "
    "the caller says. Suggest a short reply. Answer a question from the sources alone, cite each "
    "like [M1], and say so if they do not hold the answer."
)


class Triage(BaseModel):
    """Say what the caller wants."""

    intent: Literal["small_talk", "question"]
    query: str = Field(description="For a question, the words to search for. Otherwise empty.")


def ask(client: OpenAI, model: str, messages: list[Any], tool_choice: Any) -> Any:
    tools = [pydantic_function_tool(Triage, name="triage")]
    [choice] = client.chat.completions.create(
        model=model, messages=messages, tools=tools, tool_choice=tool_choice
    ).choices
    wanted = choice.message.content if tool_choice == "none" else choice.message.tool_calls
    if choice.finish_reason == "length" or not wanted:
        raise RuntimeError("the model's reply was cut off or empty")
    return choice.message


def suggest(client: OpenAI, model: str, desk: Desk, call: str, heard: str) -> str:
    """A fixed pipeline of two model requests, and no loop: triage, search, answer."""
    messages: list[Any] = [{"role": "system", "content": PROMPT}]
    for said, answered in desk.so_far(call):
        messages += [{"role": "user", "content": said}, {"role": "assistant", "content": answered}]
    messages.append({"role": "user", "content": heard})

    forced = {"type": "function", "function": {"name": "triage"}}
    asked = ask(client, model, messages, forced).tool_calls[0]
    if asked.function.name != "triage":
        raise RuntimeError("the model called a tool that does not exist")
    try:
        triage = Triage.model_validate_json(asked.function.arguments)
    except ValidationError:
        raise RuntimeError("the model did not say what the caller wants") from None
    query = triage.query or heard
    sources = desk.search(query) if triage.intent == "question" else []  # The gate.

    found = json.dumps({"sources": {source.name: source.text for source in sources}})
    messages.append({"role": "assistant", "tool_calls": [asked.to_dict()]})
    messages.append({"role": "tool", "tool_call_id": asked.id, "content": found})
    answer = checked(ask(client, model, messages, "none").content, sources)
    card = desk.file(call, heard, query, answer, sources)
    return f"Card {card} ({triage.intent}): {answer}{listed(sources)}"


def checked(answer: str, sources: list[Source]) -> str:
    """A citation of something that was never retrieved must not pass for a real one."""
    names = {source.name for source in sources}

    def known(cited: re.Match[str]) -> str:
        parts = (part.strip() for part in cited[1].split(","))
        return "".join(f"[{part if part in names else 'no source'}]" for part in parts)

    return re.sub(r"\[([^][]+)\]", known, answer)


def listed(sources: list[Source]) -> str:
    return "".join(f"\n  [{source.name}] {source.kind}: {source.text}" for source in sources)


def thumb(desk: Desk, command: str) -> str:
    if not (parts := re.fullmatch(r"/(up|down) (\d{1,9}) (\w+)", command.strip())):
        raise ValueError("a thumb is written like /up 2 T1 or /down 2 T1")
    query = desk.thumb(int(parts[2]), parts[3], 1 if parts[1] == "up" else -1)
    return f"Noted. The same question now finds:{listed(desk.search(query))}"


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description="Suggest answers to a call centre's operator.")
    parser.add_argument("lines", nargs="+", metavar="LINE", help="the caller's words, or a thumb")
    parser.add_argument("--state", type=Path, help="a folder that keeps the cards and thumbs")
    parser.add_argument("--call", default="call", help="a name for this telephone call")
    parser.add_argument("--model", default="gpt-5-mini")
    given = parser.parse_args(arguments)
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(Desk(given.state or Path(scratch))) as desk,
    ):
        for line in given.lines:
            if line.startswith("/"):
                card = thumb(desk, line)
            else:
                with OpenAI(timeout=60) as client:
                    card = suggest(client, given.model, desk, given.call, line)
            print("".join(c for c in card if c.isprintable() or c == "\n"))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (OpenAIError, RuntimeError) as error:
        sys.exit(f"No answer: {error} (the top of copilot.py says how to reach a model)")
    except (OSError, sqlite3.Error) as error:
        sys.exit(f"The state cannot be kept: {error} (give --state another folder)")
    except ValueError as error:
        sys.exit(f"Not done: {error}")
