"""Money is whole US cents inside, and a JSON number only on the way out."""

from decimal import Decimal, InvalidOperation

MAX_USD = 1_000_000
_CENT = Decimal("0.01")


def to_cents(amount: object) -> int | None:
    """The exact cents in an amount, or None if it is not whole cents from 0 to MAX_USD."""
    if isinstance(amount, bool) or not isinstance(amount, int | float | str | Decimal):
        return None
    try:
        # A float's shortest spelling is what its sender wrote; its binary value is not.
        exact = Decimal(repr(amount) if isinstance(amount, float) else amount)
        if not 0 <= exact <= MAX_USD or exact != exact.quantize(_CENT):
            return None
    except (InvalidOperation, ValueError):
        return None
    return int(exact * 100)


def to_usd(cents: int) -> Decimal:
    return Decimal(cents).scaleb(-2)


def to_json(cents: int) -> int | float:
    return cents / 100 if cents % 100 else cents // 100
