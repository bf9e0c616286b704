"""The audit trail: what happened, written in the transaction that made it happen."""

import json
from datetime import UTC, datetime
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from .database import reading


def note(db: Connection, thread: str, event: str, **detail: object) -> None:
    db.execute(
        "INSERT INTO audit (at, thread, event, detail) VALUES (?, ?, ?, ?)",
        (datetime.now(UTC).isoformat(timespec="milliseconds"), thread, event, json.dumps(detail)),
    )


def events(db: Connection) -> list[dict[str, Any]]:
    rows = db.execute("SELECT * FROM audit ORDER BY id")
    return [{**row, "detail": json.loads(row["detail"])} for row in rows]


def read_trail(path: Path) -> list[dict[str, Any]]:
    with reading(path) as db:
        return events(db)
