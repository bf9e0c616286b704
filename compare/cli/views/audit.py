"""An audit trail as one table an impl."""

import json
from collections.abc import Sequence

from rich import box
from rich.table import Column, Table

from compare.core.evidence.messages import JsonObject
from compare.core.system.terminal import out, plain


def print_events(events: Sequence[JsonObject]) -> None:
    if not events:
        out.print("No events: nothing has been quoted yet.")
    for impl in dict.fromkeys(event["impl"] for event in events):
        columns = (Column(name, overflow="fold") for name in ("UTC", "thread", "event", "detail"))
        table = Table(*columns, title=plain(impl), title_justify="left", box=box.SIMPLE_HEAD)
        for event in (event for event in events if event["impl"] == impl):
            detail = " ".join(f"{key}={_word(value)}" for key, value in event["detail"].items())
            when = event["at"][:19].replace("T", " ")
            table.add_row(*map(plain, (when, event["thread"], event["event"], detail)))
        out.print(table)


def _word(value: object) -> str:
    """Quoted unless it is one word, so that a model's text cannot pass for another field."""
    is_word = isinstance(value, str) and value.replace("-", "").replace("_", "").isalnum()
    return str(value) if is_word else json.dumps(value, ensure_ascii=False)
