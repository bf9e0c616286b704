"""The summariser's role."""

from compare.standin.case import Case
from compare.standin.recollection import SUMMARY_MARK
from compare.wire.messages import Prompt, Text
from shared.memory import SUMMARY_PROMPT, redact

_VALUE_CHARS = 40


def wants_summary(prompt: Prompt) -> bool:
    parts = (part for message in prompt.messages for part in message.parts)
    return SUMMARY_PROMPT in prompt.system or any(
        isinstance(part, Text) and SUMMARY_PROMPT in part.text for part in parts
    )


def summarise(case: Case) -> str:
    """One line of fixed fields, so it stays bounded and holds nothing else that was said."""
    offer, intent = case.offer or {}, case.wish.intent
    state = None
    if case.changing and intent == "yes" and case.agreed is case.offer:
        state = "agreed"
    elif case.changing and not offer:
        state = "asked"
    fields = {
        "language": case.language,
        "pnr": case.pnr,
        "fecha": case.day,
        "flight_id": case.flight,
        "quote_id": offer.get("quote_id"),
        "total_usd": offer.get("total_usd"),
        "receipt_id": (case.receipt or {}).get("receipt_id"),
        "state": state,
    }
    kept = (f"{key}={str(v)[:_VALUE_CHARS]}" for key, v in fields.items() if v is not None)
    return redact(f"{SUMMARY_MARK} {'; '.join(kept)} |")
