"""The audit trails of a `--state` folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from compare.lab.hosting.state import AIRLINE, thread_name
from compare.shared.airline.trail import read_trail
from compare.shared.errors import InputError


def airlines(state: Path, impls: Sequence[str]) -> dict[str, Path]:
    """The database of each impl asked for, by its name."""
    files = {path.parent.name: path for path in sorted(state.glob(f"*/{AIRLINE}"))}
    if not files:
        raise InputError(f"{state} holds no airline; give --state the folder that a run used")
    by_folded_name = {name.lower(): name for name in files}
    asked = {Path(impl).resolve().name.lower() for impl in impls}
    if unknown := sorted(asked - {"all", *by_folded_name}):
        raise InputError(f"{state} has nothing for {unknown[0]}; choose from {', '.join(files)}")
    return {
        name: path for name, path in files.items() if not asked or asked & {"all", name.lower()}
    }


def read_events(state: Path, impls: Sequence[str], thread: str | None) -> list[dict[str, Any]]:
    events = [
        {"impl": name, **event}
        for name, path in airlines(state, impls).items()
        for event in read_trail(path)
    ]
    if thread is None:
        return events
    chosen = [event for event in events if event["thread"] in (thread_name(thread), thread)]
    if events and not chosen:
        raise InputError(f"no events on thread {thread!r}; drop --thread to see every thread")
    return chosen
