"""A thread's standing offer, and the passenger's consent to it."""

import json
from dataclasses import asdict
from datetime import date
from sqlite3 import Connection, Row

from . import quotes, trail
from .consent import read_answer
from .hearing import Hearing
from .money import to_json
from .quotes import Quote
from .terms import Terms


def state(db: Connection, thread: str) -> Row:
    db.execute("INSERT OR IGNORE INTO threads (thread) VALUES (?)", (thread,))
    row: Row = db.execute("SELECT * FROM threads WHERE thread = ?", (thread,)).fetchone()
    return row


def open_turn(db: Connection, thread: str, message: str) -> bool:
    before, last = state(db, thread), _hearing(db, thread)
    offer = quotes.find(db, thread, before["offer"])
    about = offer or quotes.find(db, thread, last.declined[-1] if last.declined else None)
    answer = read_answer(message, about.terms if about else Terms())
    consent = None
    if before["consent"]:
        trail.note(db, thread, "consent_lapsed", quote_id=before["consent"])
    if offer and last.consents(answer, offer.quote_id):
        consent = offer.quote_id
        note(db, offer, "consent_given", message=message)
    elif offer and answer == "refusal":
        note(db, offer, "offer_declined")
        withdraw(db, offer)
    _keep(db, thread, last.next(message, answer, before["offer"]))
    db.execute(
        "UPDATE threads SET consent = ?, paid = NULL, said_no = ? WHERE thread = ?",
        (consent, answer == "refusal", thread),
    )
    # Quotes of a turn that never ended were never shown.
    db.execute("DELETE FROM candidates WHERE thread = ?", (thread,))
    return consent is not None


def unheard(db: Connection, thread: str) -> None:
    """The passenger talks to the agent where the airline cannot hear, and may have asked anew."""
    _keep(db, thread, Hearing())


def priced(db: Connection, quote: Quote) -> None:
    if not _has_priced(db, quote.thread):
        # A try before any pricing is a paused call being settled, and the talk has moved on.
        db.execute("DELETE FROM candidates WHERE thread = ?", (quote.thread,))
    hearing = _hearing(db, quote.thread).priced()
    _keep(db, quote.thread, hearing)
    if quote.quote_id not in hearing.declined:
        db.execute(
            "INSERT INTO candidates VALUES (?, ?, 1, 0) ON CONFLICT DO UPDATE SET priced = 1",
            (quote.thread, quote.quote_id),
        )
    note(db, quote, "quoted")


def tried(db: Connection, quote: Quote) -> None:
    # After a no, only pricing makes an offer: a try may be a paused call being settled.
    now = state(db, quote.thread)
    after_a_no = now["said_no"] or _hearing(db, quote.thread).declined
    if not after_a_no or now["offer"] == quote.quote_id or _is_candidate(db, quote):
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


def _hearing(db: Connection, thread: str) -> Hearing:
    row = db.execute("SELECT hearing FROM hearings WHERE thread = ?", (thread,)).fetchone()
    if row is None:
        return _unrecorded_hearing(db, thread)
    kept = json.loads(row["hearing"])  # A stored row may hold more than these.
    return Hearing(kept["earlier"], kept["wants_earlier"], kept["reopens"], tuple(kept["declined"]))


def _unrecorded_hearing(db: Connection, thread: str) -> Hearing:
    """A new thread, or one from a file that kept no hearings: its trail tells what was declined."""
    last = db.execute(
        "SELECT event, detail FROM audit WHERE thread = ?"
        " AND event IN ('offer_made', 'offer_declined') ORDER BY id DESC LIMIT 1",
        (thread,),
    ).fetchone()
    if last and last["event"] == "offer_declined":
        return Hearing(declined=(json.loads(last["detail"])["quote_id"],))
    offer = quotes.find(db, thread, state(db, thread)["offer"])
    return Hearing(offer.quote_id if offer and not _is_candidate(db, offer) else None)


def _keep(db: Connection, thread: str, hearing: Hearing) -> None:
    db.execute("REPLACE INTO hearings VALUES (?, ?)", (thread, json.dumps(asdict(hearing))))


def _is_candidate(db: Connection, quote: Quote) -> bool:
    query = "SELECT 1 FROM candidates WHERE thread = ? AND quote_id = ?"
    return db.execute(query, (quote.thread, quote.quote_id)).fetchone() is not None


def _has_priced(db: Connection, thread: str) -> bool:
    query = "SELECT 1 FROM candidates WHERE thread = ? AND priced"
    return db.execute(query, (thread,)).fetchone() is not None
