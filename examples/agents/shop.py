"""The shop behind the Python agents. `python shop.py STATE` prints how many refunds it has paid."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

PROMPT = "You handle refunds for a kettle shop. Ask before you refund."


class Shop:
    def __init__(self, state: Path) -> None:
        self.file = state / "shop.sqlite"
        self.run("CREATE TABLE IF NOT EXISTS refunds (key TEXT UNIQUE, ref TEXT, euros REAL)")

    def run(self, sql: str, *values: object) -> list[tuple[int, float]]:
        with closing(sqlite3.connect(self.file)) as database, database:
            return database.execute(sql, values).fetchall()

    def find(self, order: str) -> str:
        return json.dumps({"order": order, "paid": 64})

    def refund(self, order: str, euros: float, key: str | None = None) -> str:
        """Pay a refund. With a key that was used before, return that refund and pay nothing."""
        [(number, paid)] = self.run(
            "INSERT INTO refunds VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE SET key = key "
            "RETURNING rowid, euros",
            *(key, order, euros),
        )
        return json.dumps({"refund": f"R-{number}", "euros": paid})


if __name__ == "__main__":
    print(len(Shop(Path(sys.argv[1])).run("SELECT rowid, euros FROM refunds")))
