"""Values as people write them. Each reader raises ValueError with the cause and the remedy."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, time
from decimal import Decimal
from functools import lru_cache

from .money import MAX_USD, to_cents

MAX_TEXT_CHARS = 200
MAX_SEATS = 100_000
AMBIGUOUS_NUMBER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
"""The mark in 1.300 may stand before thousands or before decimals."""

_MONTH_NAMES = (
    "enero january",
    "febrero february",
    "marzo march",
    "abril april",
    "mayo may",
    "junio june",
    "julio july",
    "agosto august",
    "septiembre setiembre september sept",
    "octubre october",
    "noviembre november",
    "diciembre december",
)
MONTHS = {
    spelling: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for spelling in (name, name[:3])
}
_HOUR = re.compile(r"(\d\d?)(?:[:.h]?(\d\d)(?::00)?)? ?(?:([ap])\.? ?m\.?|h|hrs?\.?)?")
_TRUTH = {
    **dict.fromkeys(("true", "t", "verdadero", "v", "yes", "y", "si", "s", "on", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "falso", "no", "n", "off", "0", "0.0"), False),
}
_ROUTE_TYPES = dict.fromkeys(("nacional", "domestic", "national"), "nacional") | dict.fromkeys(
    ("internacional", "international"), "internacional"
)
_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—−", "-"))


def fold(words: str) -> str:
    """Lower case, without accents."""
    if words.isascii():
        return words.lower()
    letters = unicodedata.normalize("NFKD", words.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@lru_cache(maxsize=256)
def field_name(written: str) -> str:
    return "_".join(fold(written).replace("-", " ").split())


def text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("is not text; put it in quotes")
    if len(value) > MAX_TEXT_CHARS:
        raise ValueError(f"is longer than {MAX_TEXT_CHARS} characters; shorten it")
    words = " ".join(value.split())
    if not words:
        raise ValueError("is empty; give it a value")
    if words.isascii() and words.isprintable():
        return words
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in words):
        raise ValueError("holds a control character; remove it")
    return unicodedata.normalize("NFC", words)


def code(value: object) -> str:
    """A booking, flight or airport code, in upper case."""
    words = text(str(value) if type(value) is int else value).upper()
    return words if words.isascii() else unicodedata.normalize("NFKC", words).translate(_DASHES)


def fare_class(value: object) -> str:
    return code(value).replace(" ", "_").replace("-", "_")


def route_type(value: object) -> str:
    if kind := _ROUTE_TYPES.get(fold(text(value))):
        return kind
    raise ValueError("is not a route type; write nacional or internacional")


def truth(value: object) -> bool:
    answer = _TRUTH.get(fold(str(value)).strip())
    if answer is None:
        raise ValueError("is neither true nor false; write one of them")
    return answer


def cents(value: object) -> int:
    amount = to_cents(_number(value) if isinstance(value, str) else value)
    if amount is None:
        raise ValueError(f"is not an amount; write whole cents from 0 to {MAX_USD}, as in 215.50")
    return amount


def seats(value: object) -> int:
    count = _number(value) if isinstance(value, str) else value
    if (type(count) is int or isinstance(count, Decimal)) and _is_count(count):
        return int(count)
    raise ValueError(f"is not a number of seats; write a whole number from 0 to {MAX_SEATS}")


def number(value: str) -> Decimal:
    if (found := _number(value)) is None:
        raise ValueError("is not an amount; write it as in 215.50")
    return found


def _is_count(count: int | Decimal) -> bool:
    return 0 <= count <= MAX_SEATS and count == int(count)


def _number(value: str) -> Decimal | None:
    digits = re.sub(r"usd|us\$|\$|^\+|[\s'’_]", "", text(value).lower())
    if AMBIGUOUS_NUMBER.fullmatch(digits):
        raise ValueError("is ambiguous (thousands or decimals); write it as in 1234 or 1234.50")
    for thousands, point in (",.", ".,"):
        if re.fullmatch(rf"(\d+|\d{{1,3}}([{thousands}]\d{{3}})+)([{point}]\d+)?", digits):
            if digits.startswith("0" + thousands):
                continue
            return Decimal(digits.replace(thousands, "").replace(point, "."))
    return None


def day(value: object, day_first: bool | None = None) -> date:
    """`day_first` settles 08/06/2026, for a caller that knows the order."""
    return _day(text(str(value) if type(value) is int else value), day_first)


@lru_cache(maxsize=4096)
def _day(written: str, day_first: bool | None) -> date:
    with suppress(ValueError):
        return date.fromisoformat(written)
    from .days import readings  # Its parser is slow to import.

    found = readings(fold(written).translate(_DASHES), MONTHS, day_first)
    if len(found) > 1:
        raise ValueError(f"is ambiguous ({found[0]} or {found[1]}); write it as YYYY-MM-DD")
    if not found:
        raise ValueError("is not a date; write it as YYYY-MM-DD")
    return found[0]


def hour(value: object) -> str:
    """A time of day, as HH:MM."""
    if match := _HOUR.fullmatch(fold(text(value))):
        hours, minutes, half = int(match[1]), int(match[2] or 0), match[3]
        if half and 1 <= hours <= 12:
            hours = hours % 12 + (12 if half == "p" else 0)
        with suppress(ValueError):
            return time(hours, minutes).isoformat("minutes")
    raise ValueError("is not a time of day; write it as HH:MM")
