"""The airline's rules of consent, applied to what a request shows of the conversation."""

from functools import lru_cache

from compare.lab.airline.standin.dates import iso
from compare.lab.airline.standin.outcomes import Facts
from compare.shared.airline.consent import Answer, read_answer
from compare.shared.airline.hearing import Hearing
from compare.shared.airline.money import to_cents
from compare.shared.airline.terms import Terms


def terms_of(offer: Facts | None) -> Terms:
    if not offer:
        return Terms()
    return Terms(
        to_cents(offer["total_usd"]),
        str(offer["flight_id"]),
        str(offer.get("pnr") or ""),
        str(iso(offer.get("fecha")) or ""),
        str(offer.get("salida") or ""),
    )


def key_of(terms: Terms) -> str:
    """Not the quote's id, which is lost when only the words of an offer are left."""
    return f"{terms.pnr} {terms.flight_id} {terms.total_cents}"


@lru_cache(maxsize=512)  # Every request repeats the thread's earlier messages.
def listen(
    last: Hearing, message: str, terms: Terms, *, stands: bool
) -> tuple[Answer, bool, Hearing]:
    """What the message says, whether it consents, and what it allows in its turn."""
    answer, key = read_answer(message, terms), key_of(terms)
    consent = stands and last.consents(answer, key)
    return answer, consent, last.next(message, answer, key if stands else None)
