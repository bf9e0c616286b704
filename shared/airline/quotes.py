"""Pricing a change of flight."""

import hashlib
import json
from datetime import date
from sqlite3 import Connection
from typing import Any, NamedTuple

from .lookups import find_booking, find_rule
from .money import to_json
from .problems import Problem


class Quote(NamedTuple):
    quote_id: str
    thread: str
    pnr: str
    version: int
    flight_id: str
    day: str
    departure: str
    penalty_cents: int
    difference_cents: int
    source: str

    @property
    def total_cents(self) -> int:
        return self.penalty_cents + self.difference_cents

    def result(self) -> dict[str, Any]:
        return {
            "quote_id": self.quote_id,
            "pnr": self.pnr,
            "flight_id": self.flight_id,
            "fecha": self.day,
            "salida": self.departure,
            "penalty_usd": to_json(self.penalty_cents),
            "fare_difference_usd": to_json(self.difference_cents),
            "total_usd": to_json(self.total_cents),
            "fuente": self.source,
        }


def price(db: Connection, thread: str, pnr: str, flight_id: str, today: date) -> Quote:
    """The same change at the same total has the same id, so a model that forgets can ask again."""
    booking = find_booking(db, pnr)
    rule = find_rule(db, booking["fare_class"], booking["route_type"])
    if not rule["changeable"]:
        raise Problem("not_changeable", rule["fare_class"], rule["source"])
    flight = db.execute("SELECT * FROM flights WHERE flight_id = ?", (flight_id,)).fetchone()
    if flight is None:
        raise Problem("unknown_flight", flight_id)
    if flight_id == booking["flight_id"]:
        raise Problem("same_flight", flight_id)
    if (flight["origin"], flight["destination"]) != (booking["origin"], booking["destination"]):
        raise Problem("wrong_route", flight_id, booking["origin"], booking["destination"])
    if (earliest := min(flight["day"], booking["day"])) < today.isoformat():
        raise Problem("past_date", earliest, today)
    if not flight["seats"]:
        raise Problem("no_seat", flight_id)
    penalty = rule["penalty_cents"]
    difference = max(0, flight["price_cents"] - booking["paid_cents"])
    change = (thread, pnr, booking["version"], flight_id)
    digest = hashlib.sha256(json.dumps([*change, penalty + difference]).encode()).hexdigest()
    when = (flight["day"], flight["departure"])
    return Quote(f"Q-{digest[:12]}", *change, *when, penalty, difference, rule["source"])


def save(db: Connection, quote: Quote) -> None:
    db.execute("INSERT OR IGNORE INTO quotes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", quote)


def find(db: Connection, thread: str, quote_id: str | None) -> Quote | None:
    """Another thread's quote is as unknown as one that was never made."""
    row = db.execute(
        "SELECT * FROM quotes WHERE quote_id = ? AND thread = ?", (quote_id, thread)
    ).fetchone()
    return Quote(*row) if row else None


def holds(db: Connection, quote: Quote, today: date) -> bool:
    """Whether the price, the seat and the booking are still as quoted."""
    try:
        return price(db, quote.thread, quote.pnr, quote.flight_id, today) == quote
    except Problem:
        return False
