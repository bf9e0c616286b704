"""The store and its rules for returns. `python3 store.py STATE` counts the returned items.

The rules are here, behind the tools, so nothing that a model says can get round them.
"""

import json
import re
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

LIMIT_CENTS = 200_00
YES = re.compile(r"(yes|i confirm|go ahead)([ ,.!]+(please|thanks|go ahead|do it))*[.!]*", re.I)
SCHEMA = """
CREATE TABLE IF NOT EXISTS items (
    item TEXT PRIMARY KEY, customer TEXT, order_id TEXT, name TEXT, cents INT, status TEXT);
CREATE TABLE IF NOT EXISTS returns (
    item TEXT PRIMARY KEY, confirmed INT, at TEXT DEFAULT CURRENT_TIMESTAMP);
-- An offer's stage goes from quoted to shown to confirmed.
CREATE TABLE IF NOT EXISTS offers (item TEXT PRIMARY KEY, customer TEXT, stage TEXT);
CREATE TABLE IF NOT EXISTS messages (customer TEXT, message TEXT);
INSERT OR IGNORE INTO items VALUES
    ('I-11', 'mia', 'O-501', 'Mug', 1800, 'delivered'),
    ('I-12', 'mia', 'O-501', 'Espresso machine', 34900, 'delivered'),
    ('I-21', 'mia', 'O-502', 'Grinder', 15000, 'delivered'),
    ('I-22', 'mia', 'O-502', 'Kettle', 5000, 'delivered'),
    ('I-31', 'mia', 'O-503', 'Scales', 4000, 'on its way'),
    ('I-41', 'leo', 'O-504', 'Milk frother', 20001, 'delivered');
"""
ITEMS = """
SELECT item, order_id, name, cents, iif(at IS NULL, status, 'returned') AS status
FROM items LEFT JOIN returns USING (item) WHERE customer = ? ORDER BY item
"""
UNCONFIRMED = """
SELECT total(cents) FROM returns JOIN items USING (item)
WHERE customer = ? AND NOT confirmed AND at > datetime('now', '-1 day')
"""


class Store:
    """One signed-in customer's view. The model never says who the customer is."""

    def __init__(self, state: Path, customer: str) -> None:
        state.mkdir(parents=True, exist_ok=True)
        self.file, self.customer = state / "store.sqlite", customer
        with closing(sqlite3.connect(self.file, timeout=30)) as database:
            database.executescript(SCHEMA)

    # The model's tools

    def list_orders(self) -> dict[str, Any]:
        """List everything that the customer has ordered."""
        with self._transaction() as database:
            return {"items": [dict(row) for row in database.execute(ITEMS, [self.customer])]}

    def quote_return(self, items: list[str]) -> dict[str, Any]:
        """Price a return, and learn whether the customer must confirm it."""
        with self._transaction() as database:
            return self._quote(database, items)

    def return_items(self, items: list[str]) -> dict[str, Any]:
        """Take items back, and refund them."""
        with self._transaction() as database:
            quote = self._quote(database, items)
            if quote["needs_confirmation"]:
                return {"error": "the customer must confirm this return first; ask, and wait"}
            confirmed = self._confirmed(database)
            for item in quote["items"]:
                row = (item, item in confirmed)
                database.execute("INSERT INTO returns (item, confirmed) VALUES (?, ?)", row)
                database.execute("DELETE FROM offers WHERE item = ?", [item])
        return {
            "returned": quote["items"],
            "refund_cents": quote["cents"],
            "already_returned": sorted(set(items) - set(quote["items"])),
        }

    # Consent, which the model cannot reach

    def question(self) -> str:
        """What a yes would agree to, in the store's own words, or nothing."""
        waiting = self._run(
            "SELECT name, cents FROM offers JOIN items USING (item, customer) "
            "WHERE customer = ? AND stage != 'confirmed' ORDER BY item"
        )
        names, cents = ", ".join(row[0] for row in waiting), sum(row[1] for row in waiting)
        return f"Type yes to return {names} for USD {cents / 100:.2f}." if waiting else ""

    def mark_shown(self) -> None:
        self._run("UPDATE offers SET stage = 'shown' WHERE customer = ? AND stage = 'quoted'")

    def hear(self, message: str) -> None:
        """A plain yes confirms what was shown. Any other message withdraws every offer."""
        if YES.fullmatch(message.strip()):
            self._run(
                "UPDATE offers SET stage = 'confirmed' WHERE customer = ? AND stage = 'shown'"
            )
        else:
            self._run("DELETE FROM offers WHERE customer = ?")

    # The conversation

    def history(self) -> list[Any]:
        rows = self._run("SELECT message FROM messages WHERE customer = ? ORDER BY rowid")
        return [json.loads(row[0]) for row in rows]

    def remember(self, *messages: object) -> None:
        with self._transaction() as database:
            rows = [(self.customer, json.dumps(message)) for message in messages]
            database.executemany("INSERT INTO messages VALUES (?, ?)", rows)

    def count(self) -> int:
        with self._transaction() as database:
            return len(database.execute("SELECT item FROM returns").fetchall())

    def _quote(self, database: sqlite3.Connection, items: list[str]) -> dict[str, Any]:
        owned = {row["item"]: row for row in database.execute(ITEMS, [self.customer])}
        for item in items:
            if item not in owned or owned[item]["status"] not in ("delivered", "returned"):
                raise ValueError(f"{item} was not delivered to this customer")
        fresh = sorted({item for item in items if owned[item]["status"] == "delivered"})
        cents = sum(owned[item]["cents"] for item in fresh)
        # The last day's unconfirmed returns count too, or a large one could be split up.
        [before] = database.execute(UNCONFIRMED, [self.customer]).fetchone()
        must_ask = before + cents > LIMIT_CENTS and not self._confirmed(database) >= set(fresh)
        if must_ask:
            offers = [(item, self.customer) for item in fresh]
            database.executemany("INSERT OR IGNORE INTO offers VALUES (?, ?, 'quoted')", offers)
        return {"items": fresh, "cents": cents, "needs_confirmation": must_ask}

    def _confirmed(self, database: sqlite3.Connection) -> set[str]:
        return {
            row[0] for row in database.execute("SELECT * FROM offers WHERE stage = 'confirmed'")
        }

    def _run(self, sql: str) -> list[sqlite3.Row]:
        with self._transaction() as database:
            return database.execute(sql, [self.customer]).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """Takes the write lock first, so that no other process acts between a check and a write."""
        with closing(sqlite3.connect(self.file, timeout=30)) as database, database:
            database.row_factory = sqlite3.Row
            database.execute("BEGIN IMMEDIATE")
            yield database


if __name__ == "__main__":
    print(Store(Path(sys.argv[1]), customer="").count())
