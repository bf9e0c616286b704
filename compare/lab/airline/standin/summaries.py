"""The summariser's role."""

from dataclasses import asdict

from compare.lab.airline.standin.case import Case
from compare.lab.airline.standin.recollection import SUMMARY_MARK
from compare.shared.memory import redact

_VALUE_CHARS = 40


def summarise(case: Case) -> str:
    """One line of fixed fields, so it stays bounded and holds nothing else that was said."""
    intent = case.wish.intent
    # While another change is being looked for, that is what the summary must keep.
    offer = (case.offer if intent == "change" else case.standing) or {}
    state = None
    if case.changing and intent == "yes" and case.agreed is case.offer:
        state = "agreed"
    elif case.changing and not offer:
        state = "asked"
    fields = {
        "language": case.language,
        "pnr": offer.get("pnr", case.pnr),
        "fecha": offer.get("fecha", case.day),
        "flight_id": offer.get("flight_id", case.flight),
        "hours": case.hours and "-".join(case.hours),
        "quote_id": offer.get("quote_id"),
        "total_usd": offer.get("total_usd"),
        "receipt_id": (case.receipt or {}).get("receipt_id"),
        "state": state,
    }
    if case.when and not case.day:  # A summariser is not told today's date.
        fields |= asdict(case.when)
    kept = (f"{key}={str(v)[:_VALUE_CHARS]}" for key, v in fields.items() if v is not None)
    return redact(f"{SUMMARY_MARK} {'; '.join(kept)} |")
