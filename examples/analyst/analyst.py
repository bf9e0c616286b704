# /// script
# requires-python = ">=3.11"
# dependencies = ["openai==3.77.0", "pandas==3.1.2"]
# ///
r"""Answers questions about a sales database. The model writes SQL that only reads, and no Python.

With no key, start the stand-in model in one terminal, and the agent in another:

    compare serve --script recording.json --port 8400
    OPENAI_BASE_URL=http://127.0.0.1:8400/v1 OPENAI_API_KEY=none uv run analyst.py \
        "Chart our revenue by region." "Delete the sales of the West."

With a key in OPENAI_API_KEY:

    uv run analyst.py "Which product sold best in each quarter?"
"""

import argparse
import hashlib
import json
import sqlite3
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import sales
from chart import bar_chart
from openai import OpenAI, OpenAIError
from pydantic import TypeAdapter

PROMPT = (
    "You answer questions about an SQLite database, which you can only read. Give no figure that "
    "a query did not return. The tables are:\n"
)
SCHEMA = "SELECT sql FROM sqlite_schema WHERE type IN ('table', 'view')"
MOST_STEPS = 10
SHOWN_ROWS = 20


def show(text: str) -> None:
    print("".join(c for c in text if c.isprintable() or c == "\n"))


class Analyst:
    def __init__(self, client: OpenAI, model: str, database: Path, out: Path) -> None:
        self.client, self.model, self.database, self.out = client, model, database, out
        self.tools: dict[str, Callable[..., object]] = {
            "run_sql": self.run_sql,
            "draw_chart": self.draw_chart,
        }
        schema = "\n".join(sql for (sql,) in sales.query(database, SCHEMA)[1])
        self.messages: list[Any] = [{"role": "system", "content": PROMPT + schema}]

    def run_sql(self, sql: str) -> object:
        """Run one SELECT. Returns its first rows, and a summary of the numbers in all of them."""
        show(f"SQL: {sql}")
        columns, rows = sales.query(self.database, sql)
        frame = pd.DataFrame(rows, columns=columns)
        numbers = frame.select_dtypes("number")
        summary = "" if numbers.empty else numbers.describe().round(2).to_string()
        first = frame.head(SHOWN_ROWS).to_string(index=False, max_colwidth=80)
        show(f"{first}\n{summary}")
        return {"rows": len(frame), "first_rows": first, "summary": summary}

    def draw_chart(self, title: str, sql: str) -> object:
        """Save a bar chart of a SELECT that returns two columns: a label and a number."""
        svg = bar_chart(title, sales.query(self.database, sql)[1])
        # The model has no say in the path, and a call that is repeated makes no second file.
        file = self.out / f"chart-{hashlib.sha256(svg).hexdigest()[:8]}.svg"
        file.write_bytes(svg)
        show(f"Chart: {file}")
        return {"chart": file.name}

    def specs(self) -> list[Any]:
        specs = (
            {"name": name, "description": f.__doc__, "parameters": TypeAdapter(f).json_schema()}
            for name, f in self.tools.items()
        )
        return [{"type": "function", "function": spec} for spec in specs]

    def run(self, call: Any) -> dict[str, str]:
        try:
            tool = TypeAdapter[object](self.tools[call.function.name])
            result = tool.validate_json(call.function.arguments)
        except (KeyError, ValueError) as error:
            show(f"Refused: {error}")
            result = {"error": repr(error)}
        return {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)}

    def answer(self, question: str) -> str:
        self.messages.append({"role": "user", "content": question})
        for _ in range(MOST_STEPS):
            [choice] = self.client.chat.completions.create(
                model=self.model, messages=self.messages, tools=self.specs()
            ).choices
            reply = choice.message
            if choice.finish_reason == "length" or not (reply.content or reply.tool_calls):
                raise RuntimeError("the model's reply was cut off or empty")
            self.messages += [reply.to_dict(), *map(self.run, reply.tool_calls or [])]
            if not reply.tool_calls:
                return str(reply.content)
        raise RuntimeError(f"the model did not finish in {MOST_STEPS} steps")


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description="Ask questions about a database.")
    parser.add_argument("questions", nargs="+", metavar="QUESTION", help="one for each turn")
    parser.add_argument("--database", type=Path, help="an SQLite file, in place of the sample")
    parser.add_argument("--out", type=Path, default=Path("out"), help="the folder for charts")
    parser.add_argument("--model", default="gpt-5-mini")
    given = parser.parse_args(arguments)
    with OpenAI(timeout=60) as client:
        given.out.mkdir(parents=True, exist_ok=True)
        database = given.database or sales.sample(given.out / "sales.sqlite")
        analyst = Analyst(client, given.model, database, given.out)
        for question in given.questions:
            show(analyst.answer(question))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (OpenAIError, RuntimeError) as error:
        sys.exit(f"No answer: {error} (the top of analyst.py says how to reach a model)")
    except (OSError, sqlite3.Error, ValueError) as error:
        sys.exit(f"A file cannot be used: {error} (check --database and --out)")
