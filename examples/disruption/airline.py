"""The airline's database. `python3 airline.py STATE` counts the seats that were given out.

Temporal runs a step at least once. That it counts only once is the work of the constraints here.
"""

import os
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Any

FLIGHTS = [("CM204", "13:10", 120), ("CM208", "17:45", 108), ("CM212", "21:30", 84)]
WISHES = ["as early as possible", "not after 20:00", "any flight today"]
SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS seats (flight TEXT, seat TEXT, leaves TEXT, PRIMARY KEY (flight, seat));
CREATE TABLE IF NOT EXISTS passengers (
    passenger TEXT PRIMARY KEY, wish TEXT, opened REAL, closed REAL, notice TEXT);
CREATE TABLE IF NOT EXISTS bookings (
    passenger TEXT PRIMARY KEY, flight TEXT, seat TEXT, worker INT, UNIQUE (flight, seat));
"""
FREE = "FROM seats LEFT JOIN bookings USING (flight, seat) WHERE passenger IS NULL"


class Airline:
    def __init__(self, state: Path) -> None:
        self.file = state / "airline.sqlite"

    def cancel_flight(self, passengers: int) -> None:
        """Strands that many passengers. Doing it again changes nothing."""
        seats = [
            (flight, f"{n // 6 + 1:02}{'ABCDEF'[n % 6]}", leaves)
            for flight, leaves, size in FLIGHTS
            for n in range(size)
        ]
        stranded = [(f"P-{n:03}", WISHES[n % len(WISHES)]) for n in range(1, passengers + 1)]
        with closing(sqlite3.connect(self.file)) as database, database:
            database.executescript(SCHEMA)
            database.executemany("INSERT OR IGNORE INTO seats VALUES (?, ?, ?)", seats)
            database.executemany(
                "INSERT OR IGNORE INTO passengers (passenger, wish) VALUES (?, ?)", stranded
            )

    def waiting(self) -> list[str]:
        """Those who have no seat yet, or have not been told of it."""
        rows = self._run(
            "SELECT passenger FROM passengers LEFT JOIN bookings USING (passenger) "
            "WHERE seat IS NULL OR closed IS NULL ORDER BY passenger"
        )
        return [row["passenger"] for row in rows]

    def open_case(self, passenger: str) -> dict[str, Any]:
        """Returns what an agent needs to begin, which saves each a model request."""
        sql = "UPDATE passengers SET opened = ?, closed = NULL WHERE passenger = ? RETURNING wish"
        return self._run(sql, time.time(), passenger)[0] | {"flights": self.flights()}

    def flights(self) -> list[dict[str, Any]]:
        return self._run(
            "SELECT flight, leaves, count(*) - count(passenger) AS free "
            "FROM seats LEFT JOIN bookings USING (flight, seat) GROUP BY flight ORDER BY leaves"
        )

    def rebook(self, passenger: str, flights: list[str]) -> dict[str, Any]:
        """A seat on the first of the flights that has one. Whoever has a seat keeps that one."""
        for flight in flights:
            # One statement finds the seat and takes it, so no other worker can come between.
            self._run(
                f"INSERT INTO bookings SELECT ?, flight, seat, ? {FREE} AND flight = ? "
                "ORDER BY seat LIMIT 1 ON CONFLICT (passenger) DO NOTHING",
                *(passenger, os.getpid(), flight),
            )
            if booking := self._booking(passenger):
                return booking
        return {"error": "none of those flights has a free seat", "flights": self.flights()}

    def close_case(self, passenger: str, words: str) -> None:
        """The seat in a notice comes from the database, whatever the model has claimed."""
        notice = "We could not rebook you. Please come to the service desk."
        if booking := self._booking(passenger):
            notice = f"Flight {booking['flight']}, seat {booking['seat']}. {words}".strip()
        sql = "UPDATE passengers SET closed = ?, notice = ? WHERE passenger = ?"
        self._run(sql, time.time(), notice, passenger)

    def count(self) -> int:
        return int(self._run("SELECT count(*) AS seats FROM bookings")[0]["seats"])

    def totals(self) -> dict[str, Any]:
        return self._run(
            "SELECT count(*) AS passengers, count(seat) AS rebooked, "
            "count(DISTINCT flight || seat) AS seats, count(notice) AS told "
            "FROM passengers LEFT JOIN bookings USING (passenger)"
        )[0]

    def busiest_worker(self) -> int:
        """The process that has booked the most seats."""
        sql = "SELECT worker FROM bookings GROUP BY worker ORDER BY count(*) DESC"
        return int(self._run(sql)[0]["worker"])

    def _booking(self, passenger: str) -> dict[str, Any] | None:
        rows = self._run("SELECT flight, seat FROM bookings WHERE passenger = ?", passenger)
        return rows[0] if rows else None

    def _run(self, sql: str, *values: object) -> list[dict[str, Any]]:
        with closing(sqlite3.connect(self.file, timeout=30)) as database, database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(sql, values)]


if __name__ == "__main__":
    airline = Airline(Path(sys.argv[1]))
    print(airline.count() if airline.file.exists() else 0)
