"""Strands' session folders: a file for each message, or a snapshot of each agent."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from compare.testing.recordings.quirks import MAX_MESSAGES
from compare.testing.recordings.readers.values import Fields
from compare.testing.recordings.recording import Damage

_LAYOUTS = (
    ("session_*", "agents", "agent_*", "messages"),
    ("session", "*", "scopes", "agent", "*", "snapshots", "snapshot_latest.json"),
)
_MESSAGE = re.compile(r"message_(\d+)\.json")


def agents_in(path: Path) -> list[Path]:
    """Where each agent's messages are. The path may be the store, one session or one agent."""
    if path.name in ("session.json", "agent.json") and path.is_file():
        path = path.parent
    if not path.is_dir():
        return []
    patterns = ("/".join(layout[start:]) for layout in _LAYOUTS for start in range(len(layout)))
    found = {path, *(one for pattern in patterns for one in path.glob(pattern))}
    return sorted(one for one in found if one.is_file() or any(one.glob("message_*.json")))


def conversation(agent: Path, read: Callable[[Path], Any]) -> Any:
    if agent.is_file():
        return read(agent)
    files = {int(m[1]): file for file in agent.iterdir() if (m := _MESSAGE.fullmatch(file.name))}
    if len(files) > MAX_MESSAGES:
        raise Damage(f"it is over the limit of {MAX_MESSAGES:,} messages")
    if missing := set(range(len(files))) - files.keys():
        raise Damage(f"message_{min(missing)}.json is missing; copy the whole session")
    return {"messages": [read(files[number]) for number in sorted(files)]}


def in_snapshot(fields: Fields) -> Fields:
    """Any other object comes back as it is."""
    is_snapshot = fields.get("scope") == "agent" and isinstance(fields.get("data"), dict)
    return fields["data"] if is_snapshot else fields
