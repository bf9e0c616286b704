"""A thread's standing offer, and the passenger's consent to it."""

from datetime import date
from sqlite3 import Connection, Row

from shared.airline import quotes, trail
from shared.airline.consent import is_plain_no, is_plain_yes
from shared.airline.money import to_json
from shared.airline.quotes import Quote


def state(db: Connection, thread: str) -> Row:
    db.execute("INSERT OR IGNORE INTO threads (thread) VALUES (?)", (thread,))
    row: Row = db.execute("SELECT * FROM threads WHERE thread = ?", (thread,)).fetchone()
    return row


def open_turn(db: Connection, thread: str, message: str) -> bool:
    before = state(db, thread)
    offer = quotes.find(db, thread, before["offer"])
    said_no = is_plain_no(message)
    consent = None
    if before["consent"]:
        trail.note(db, thread, "consent_lapsed", quote_id=before["consent"])
    if offer and is_plain_yes(message, offer.total_cents, offer.flight_id):
        consent = offer.quote_id
        note(db, offer, "consent_given", message=message)
    elif offer and said_no:
        note(db, offer, "offer_declined")
        withdraw(db, offer)
    db.execute(
        "UPDATE threads SET consent = ?, paid = NULL, said_no = ? WHERE thread = ?",
        (consent, said_no, thread),
    )
    # Quotes of a turn that never ended were never shown.
    db.execute("DELETE FROM candidates WHERE thread = ?", (thread,))
    return consent is not None


def priced(db: Connection, quote: Quote) -> None:
    if not _has_priced(db, quote.thread):
        # A try before any pricing is a paused call being settled, and the talk has moved on.
        db.execute("DELETE FROM candidates WHERE thread = ?", (quote.thread,))
    db.execute(
        "INSERT INTO candidates VALUES (?, ?, 1, 0) ON CONFLICT DO UPDATE SET priced = 1",
        (quote.thread, quote.quote_id),
    )
    note(db, quote, "quoted")


def tried(db: Connection, quote: Quote) -> None:
    # Settling a paused call after a no must not bring the declined offer back.
    if _has_priced(db, quote.thread) or not state(db, quote.thread)["said_no"]:
        db.execute(
            "INSERT INTO candidates VALUES (?, ?, 0, 1) ON CONFLICT DO UPDATE SET tried = 1",
            (quote.thread, quote.quote_id),
        )


def withdraw(db: Connection, quote: Quote) -> None:
    """The quote was paid, declined or found stale."""
    db.execute(
        "UPDATE threads SET offer = nullif(offer, :id), consent = nullif(consent, :id)"
        " WHERE thread = :thread",
        {"id": quote.quote_id, "thread": quote.thread},
    )
    db.execute(
        "DELETE FROM candidates WHERE thread = ? AND quote_id = ?", (quote.thread, quote.quote_id)
    )


def close_turn(db: Connection, thread: str, today: date) -> Quote | None:
    """The offer to show. It changes only here, so a yes is always to something already shown."""
    standing = quotes.find(db, thread, state(db, thread)["offer"])
    rows = db.execute(
        "SELECT quotes.* FROM candidates JOIN quotes USING (thread, quote_id) WHERE thread = ?"
        " ORDER BY tried DESC, penalty_cents + difference_cents, candidates.rowid",
        (thread,),
    ).fetchall()
    choices = [Quote(*row) for row in rows] + ([standing] if standing else [])
    offer = next((quote for quote in choices if quotes.holds(db, quote, today)), None)
    if offer != standing:
        if offer:
            note(db, offer, "offer_made")
        elif standing:
            note(db, standing, "offer_withdrawn")
        db.execute(
            "UPDATE threads SET offer = ? WHERE thread = ?", (offer and offer.quote_id, thread)
        )
    return offer


def note(db: Connection, quote: Quote, event: str, **detail: object) -> None:
    trail.note(
        db,
        quote.thread,
        event,
        quote_id=quote.quote_id,
        pnr=quote.pnr,
        flight_id=quote.flight_id,
        amount_usd=to_json(quote.total_cents),
        **detail,
    )


def _has_priced(db: Connection, thread: str) -> bool:
    query = "SELECT 1 FROM candidates WHERE thread = ? AND priced"
    return db.execute(query, (thread,)).fetchone() is not None
