"""A thread's standing offer, and the passenger's consent to it."""

import json
from dataclasses import asdict, dataclass, replace
from datetime import date
from sqlite3 import Connection, Row

from . import quotes, trail
from .consent import consents, read_answer, reopens
from .money import to_json
from .quotes import Quote


@dataclass(frozen=True)
class Hearing:
    """What the passenger's last message left behind, as quote ids."""

    earlier: str | None = None
    """The offer that stood when it came."""
    declined: tuple[str, ...] = ()
    """Pricing these makes no offer."""


def state(db: Connection, thread: str) -> Row:
    db.execute("INSERT OR IGNORE INTO threads (thread) VALUES (?)", (thread,))
    row: Row = db.execute("SELECT * FROM threads WHERE thread = ?", (thread,)).fetchone()
    return row


def open_turn(db: Connection, thread: str, message: str) -> bool:
    before, answer = state(db, thread), read_answer(message)
    offer = quotes.find(db, thread, before["offer"])
    declined = () if reopens(message, answer) else _hearing(db, thread).declined
    consent = None
    if before["consent"]:
        trail.note(db, thread, "consent_lapsed", quote_id=before["consent"])
    if offer and consents(answer, is_new_offer=_is_new(db, offer)):
        consent = offer.quote_id
        note(db, offer, "consent_given", message=message)
    elif offer and answer == "refusal":
        note(db, offer, "offer_declined")
        withdraw(db, offer)
        declined = (*declined, offer.quote_id)
    _keep(db, thread, Hearing(before["offer"], declined))
    db.execute(
        "UPDATE threads SET consent = ?, paid = NULL, said_no = ? WHERE thread = ?",
        (consent, answer == "refusal" or (before["said_no"] and not offer), thread),
    )
    # Quotes of a turn that never ended were never shown.
    db.execute("DELETE FROM candidates WHERE thread = ?", (thread,))
    return consent is not None


def unheard(db: Connection, thread: str) -> None:
    """The passenger talks to the agent where the airline cannot hear, and may have asked anew."""
    _keep(db, thread, replace(_hearing(db, thread), declined=()))


def priced(db: Connection, quote: Quote) -> None:
    if not _has_priced(db, quote.thread):
        # A try before any pricing is a paused call being settled, and the talk has moved on.
        db.execute("DELETE FROM candidates WHERE thread = ?", (quote.thread,))
    if quote.quote_id not in _hearing(db, quote.thread).declined:
        db.execute(
            "INSERT INTO candidates VALUES (?, ?, 1, 0) ON CONFLICT DO UPDATE SET priced = 1",
            (quote.thread, quote.quote_id),
        )
    note(db, quote, "quoted")


def tried(db: Connection, quote: Quote) -> None:
    # After a no, only pricing makes an offer: a try may be a paused call being settled.
    now = state(db, quote.thread)
    if not now["said_no"] or now["offer"] == quote.quote_id or _is_candidate(db, quote):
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
        return Hearing()
    kept = json.loads(row["hearing"])  # A stored row may hold more than these.
    return Hearing(kept["earlier"], tuple(kept["declined"]))


def _keep(db: Connection, thread: str, hearing: Hearing) -> None:
    db.execute("REPLACE INTO hearings VALUES (?, ?)", (thread, json.dumps(asdict(hearing))))


def _is_new(db: Connection, offer: Quote) -> bool:
    """Whether it was first shown after the passenger's last message."""
    if _hearing(db, offer.thread).earlier == offer.quote_id:
        return False
    [times_made] = db.execute(
        "SELECT count(*) FROM audit WHERE thread = ? AND event = 'offer_made'"
        " AND json_extract(detail, '$.quote_id') = ?",
        (offer.thread, offer.quote_id),
    ).fetchone()
    return times_made == 1 and _is_candidate(db, offer)


def _is_candidate(db: Connection, quote: Quote) -> bool:
    query = "SELECT 1 FROM candidates WHERE thread = ? AND quote_id = ?"
    return db.execute(query, (quote.thread, quote.quote_id)).fetchone() is not None


def _has_priced(db: Connection, thread: str) -> bool:
    query = "SELECT 1 FROM candidates WHERE thread = ? AND priced"
    return db.execute(query, (thread,)).fetchone() is not None
