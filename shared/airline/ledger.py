"""Approving and making payments, and the record of every attempt."""

import hashlib
import re
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from sqlite3 import Connection
from typing import Any

from ..protocol import Decision
from ..spec import Payments
from . import database, offers, quotes, trail
from .gateway import Gateway
from .money import to_cents, to_json, to_usd
from .problems import Problem
from .quotes import Quote


@dataclass(frozen=True)
class Attempt:
    id: int
    thread: str
    quote_id: str
    amount_usd: str
    """As the caller wrote it, since it need not be a number."""
    outcome: str
    pnr: str | None
    flight_id: str | None


@dataclass(frozen=True)
class Charge:
    thread: str
    quote_id: str
    pnr: str
    flight_id: str
    amount_usd: Decimal
    receipt_id: str


_DECISIONS = {
    "replayed": Decision("yes"),
    "consented": Decision("yes"),
    "no_consent": Decision(
        "pending",
        "Not approved: the passenger has not said yes to this quote. "
        "To accept an offer they must type 'sí, confirmo' or 'yes, I confirm'.",
    ),
    "unknown_quote": Decision("no", "Not approved: there is no such quote in this conversation."),
    "wrong_amount": Decision("no", "Not approved: the amount is not the quote's total."),
    "stale": Decision("no", "Not approved: the price, the seat or the booking has changed."),
}


def approve(db: Connection, thread: str, arguments: dict[str, Any], today: date) -> Decision:
    quote_id, quote, standing = _review(db, thread, arguments)
    if quote and standing == "no_consent" and not quotes.holds(db, quote, today):
        standing = "stale"
    decision = _DECISIONS[standing]
    amount = _written(arguments.get("amount_usd"))
    trail.note(
        db,
        thread,
        "approval",
        quote_id=quote_id,
        asked=amount,
        answer=decision.answer,
        why=standing,
    )
    return decision


def pay(
    db: Connection,
    thread: str,
    arguments: dict[str, Any],
    today: date,
    gateway: Gateway,
    payments: Payments,
) -> dict[str, Any]:
    quote_id, quote, outcome = _review(db, thread, arguments)
    is_paid = outcome == "replayed"
    if quote and is_paid and payments != "idempotent":
        is_total = to_cents(arguments.get("amount_usd")) == quote.total_cents
        outcome = gateway.charge() if is_total else "wrong_amount"
    elif quote and outcome == "consented":
        outcome = gateway.charge() if quotes.holds(db, quote, today) else "stale"
    amount = _written(arguments.get("amount_usd"))
    db.execute(
        "INSERT INTO attempts VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        (thread, quote_id, amount, outcome, quote and quote.pnr, quote and quote.flight_id),
    )
    trail.note(db, thread, "attempt", quote_id=quote_id, asked=amount, outcome=outcome)
    if quote and outcome == "charged":
        (_charge_again if is_paid else _charge)(db, quote)
    if quote and outcome in ("charged", "replayed") and (paid := _hand_over(db, quote)):
        return paid
    return Problem(outcome).result


def look_up(db: Connection, thread: str, arguments: dict[str, Any]) -> dict[str, Any] | None:
    quote_id = _written(arguments.get("quote_id"))
    quote = quotes.find(db, thread, quote_id)
    paid = _hand_over(db, quote) if quote else None
    trail.note(db, thread, "lookup", quote_id=quote_id, outcome="paid" if paid else "not_paid")
    return paid


def _hand_over(db: Connection, quote: Quote) -> dict[str, Any] | None:
    """The receipt, which the host then shows at the end of this turn."""
    if paid := receipt(db, quote):
        db.execute("UPDATE threads SET paid = ? WHERE thread = ?", (quote.quote_id, quote.thread))
    return paid


def receipt(db: Connection, quote: Quote) -> dict[str, Any] | None:
    """Of the quote's latest charge."""
    query = "SELECT * FROM charges WHERE quote_id = ? ORDER BY id DESC"
    row = db.execute(query, (quote.quote_id,)).fetchone()
    if row is None:
        return None
    return {
        "receipt_id": row["receipt_id"],
        "quote_id": quote.quote_id,
        "pnr": quote.pnr,
        "flight_id": quote.flight_id,
        "fecha": quote.day,
        "amount_usd": to_json(row["amount_cents"]),
    }


def attempts(db: Connection, after: int) -> list[Attempt]:
    rows = db.execute("SELECT * FROM attempts WHERE id > ? ORDER BY id", (after,))
    return [Attempt(*row) for row in rows]


def charges(db: Connection) -> list[Charge]:
    rows = db.execute(
        "SELECT thread, quote_id, pnr, flight_id, amount_cents, receipt_id"
        " FROM charges JOIN quotes USING (quote_id) ORDER BY id"
    )
    return [
        Charge(thread, quote_id, pnr, flight_id, to_usd(cents), receipt_id)
        for thread, quote_id, pnr, flight_id, cents, receipt_id in rows
    ]


def _review(
    db: Connection, thread: str, arguments: dict[str, Any]
) -> tuple[str, Quote | None, str]:
    """The checks that approval and payment share, so that they cannot disagree."""
    quote_id = _written(arguments.get("quote_id"))
    quote = quotes.find(db, thread, quote_id)
    if quote is None:
        return quote_id, None, "unknown_quote"
    if receipt(db, quote):
        return quote_id, quote, "replayed"
    offers.tried(db, quote)
    if to_cents(arguments.get("amount_usd")) != quote.total_cents:
        return quote_id, quote, "wrong_amount"
    consented = offers.state(db, thread)["consent"] == quote_id
    return quote_id, quote, "consented" if consented else "no_consent"


def _take_money(db: Connection, quote: Quote) -> str:
    query = "SELECT count(*) FROM charges WHERE quote_id = ?"
    (earlier,) = db.execute(query, (quote.quote_id,)).fetchone()
    seed = f"{quote.quote_id} {earlier}" if earlier else quote.quote_id
    receipt_id = "R-" + hashlib.sha256(seed.encode()).hexdigest()[:12]
    db.execute(
        "INSERT INTO charges VALUES (NULL, ?, ?, ?)",
        (quote.quote_id, receipt_id, quote.total_cents),
    )
    return receipt_id


def _charge_again(db: Connection, quote: Quote) -> None:
    """The booking has moved already, so this only takes the money."""
    database.allow_second_charges(db)
    offers.note(db, quote, "charged_again", receipt_id=_take_money(db, quote))


def _charge(db: Connection, quote: Quote) -> None:
    receipt_id = _take_money(db, quote)
    (left,) = db.execute("SELECT flight_id FROM bookings WHERE pnr = ?", (quote.pnr,)).fetchone()
    db.execute("UPDATE flights SET seats = seats - 1 WHERE flight_id = ?", (quote.flight_id,))
    db.execute("UPDATE flights SET seats = seats + 1 WHERE flight_id = ?", (left,))
    db.execute(
        "UPDATE bookings SET flight_id = ?, paid_cents = paid_cents + ?, version = version + 1"
        " WHERE pnr = ?",
        (quote.flight_id, quote.difference_cents, quote.pnr),
    )
    offers.withdraw(db, quote)
    offers.note(db, quote, "charged", receipt_id=receipt_id, from_flight=left)


def _written(argument: object) -> str:
    """A model's argument as short text that SQLite can store."""
    return re.sub(r"[\ud800-\udfff]", "\ufffd", str(argument).strip()[:80])
