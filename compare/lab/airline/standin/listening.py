"""The airline's rules of consent, applied to what a request shows of the conversation."""

from functools import lru_cache

from compare.lab.airline.standin.outcomes import Facts
from compare.shared.airline.consent import read_answer
from compare.shared.airline.money import to_cents

answer_in = lru_cache(maxsize=512)(read_answer)  # Every request repeats the earlier messages.


def key_of(offer: Facts) -> str:
    """Not the quote's id, which is lost when only the words of an offer are left."""
    return f"{offer.get('pnr') or ''} {offer['flight_id']} {to_cents(offer['total_usd'])}"
