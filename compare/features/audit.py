"""The audit trails of a `--state` folder."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.table import Column, Table

from compare.state import AIRLINE, thread_name
from compare.terminal import out, plain
from shared.airline.trail import read_trail
from shared.errors import InputError


def read_events(state: Path, impls: Sequence[str], thread: str | None) -> list[dict[str, Any]]:
    files = {path.parent.name: path for path in sorted(state.glob(f"*/{AIRLINE}"))}
    if not files:
        raise InputError(f"{state} holds no airline; give --state the folder that a run used")
    by_folded_name = {name.lower(): name for name in files}
    asked = {Path(impl).resolve().name.lower() for impl in impls}
    if unknown := sorted(asked - {"all", *by_folded_name}):
        raise InputError(f"{state} has nothing for {unknown[0]}; choose from {', '.join(files)}")
    events = [
        {"impl": name, **event}
        for name, path in files.items()
        if not asked or asked & {"all", name.lower()}
        for event in read_trail(path)
    ]
    if thread is None:
        return events
    chosen = [event for event in events if event["thread"] in (thread_name(thread), thread)]
    if events and not chosen:
        raise InputError(f"no events on thread {thread!r}; drop --thread to see every thread")
    return chosen


def print_events(events: Sequence[dict[str, Any]]) -> None:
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
