"""A sample sales database, and the one way in which a model's SQL reaches a database."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path
from typing import Any

MOST_ROWS = 1000
MOST_SECONDS = 2.0
READING = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}
# The deadline is checked between steps, and one printf with a huge width is a step of a minute.
BARRED_FUNCTIONS = {"printf", "format", "load_extension"}
LIMITS = {
    sqlite3.SQLITE_LIMIT_ATTACHED: 0,
    sqlite3.SQLITE_LIMIT_LENGTH: 10_000,  # Bytes in one value.
    sqlite3.SQLITE_LIMIT_COLUMN: 50,
    sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH: 100,
}
SAMPLE = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS products (id INTEGER PRIMARY KEY, name TEXT, usd REAL);
CREATE TABLE IF NOT EXISTS sales (
    id INTEGER PRIMARY KEY, day TEXT, region TEXT, product INT REFERENCES products, units INT);
INSERT OR IGNORE INTO products VALUES (1, 'Kettle', 50), (2, 'Grinder', 150), (3, 'Mug', 18);
WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 730)
INSERT OR IGNORE INTO sales SELECT
    n, date('2025-01-01', ((n - 1) / 2) || ' days'),
    CASE n * n % 7 WHEN 0 THEN 'West' WHEN 1 THEN 'North' WHEN 2 THEN 'South' ELSE 'East' END,
    1 + n % 3, 1 + n % 5 + n * n % 7
FROM numbers;
COMMIT;
"""


def sample(file: Path) -> Path:
    """Makes a year of invented sales, the same every time."""
    with closing(sqlite3.connect(file)) as database:
        database.executescript(SAMPLE)
    return file


def authorize(action: int, _: str | None, name: str | None, *__: object) -> int:
    """A read-only file alone would still allow ATTACH, PRAGMA and temporary tables."""
    is_barred = action == sqlite3.SQLITE_FUNCTION and name in BARRED_FUNCTIONS
    return sqlite3.SQLITE_OK if action in READING and not is_barred else sqlite3.SQLITE_DENY


def query(file: Path, sql: str) -> tuple[list[str], list[Any]]:
    """The columns and rows of one SELECT. SQLite does the refusing: no code here reads the SQL."""
    deadline = time.monotonic() + MOST_SECONDS
    with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as database:
        # The schema is loaded first, since a wide table's definition may be past the limits.
        database.execute("SELECT 1 FROM sqlite_schema").fetchall()
        database.set_authorizer(authorize)
        database.set_progress_handler(lambda: time.monotonic() > deadline, 100)
        for limit, value in LIMITS.items():
            database.setlimit(limit, value)
        try:
            cursor = database.execute(sql)  # It raises on a second statement, and runs neither.
            rows = cursor.fetchmany(MOST_ROWS + 1)
        except sqlite3.Error as error:
            rule = f"send one SELECT that ends within {MOST_SECONDS:g} s"
            raise ValueError(f"{error}; {rule}") from None
        if cursor.description is None:
            raise ValueError("that is not a query; send one SELECT")
        if len(rows) > MOST_ROWS:
            raise ValueError(
                f"there are more than {MOST_ROWS} rows; aggregate them, or add a LIMIT"
            )
        return [column[0] for column in cursor.description], rows
