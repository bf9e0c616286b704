"""Values as people write them. Each reader raises ValueError with the cause and the remedy."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, time
from decimal import Decimal
from functools import lru_cache

from shared.airline.money import MAX_USD, to_cents

MAX_TEXT_CHARS = 200
MAX_SEATS = 100_000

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
_WEEKDAY = re.compile(
    r"^(lunes|martes|miercoles|jueves|viernes|sabado|domingo|(mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|mon|tue|wed|thu|fri|sat|sun)\b"
)
_TIME_OF_DAY = re.compile(r"[t ]\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m)? ?(z|[+-]\d\d:?\d\d)?$")
_HOUR = re.compile(r"(\d\d?)(?:[:.h]?(\d\d)(?::00)?)? ?(?:([ap])\.? ?m\.?|h|hrs?\.?)?")
_TRUTH = dict.fromkeys(("true", "si", "yes", "verdadero", "1"), True) | dict.fromkeys(
    ("false", "no", "falso", "0"), False
)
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
    number = _number(value) if isinstance(value, str) else value
    if (type(number) is int or isinstance(number, Decimal)) and _is_count(number):
        return int(number)
    raise ValueError(f"is not a number of seats; write a whole number from 0 to {MAX_SEATS}")


def _is_count(number: int | Decimal) -> bool:
    return 0 <= number <= MAX_SEATS and number == int(number)


def _number(value: str) -> Decimal | None:
    digits = re.sub(r"usd|us\$|\$|[\s'’]", "", text(value).lower())
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
        raise ValueError("is ambiguous (thousands or decimals); write it as in 1234 or 1234.50")
    for thousands, point in (",.", ".,"):
        if re.fullmatch(rf"(\d+|\d{{1,3}}([{thousands}]\d{{3}})+)([{point}]\d+)?", digits):
            if digits.startswith("0" + thousands):
                continue
            return Decimal(digits.replace(thousands, "").replace(point, "."))
    return None


def day(value: object) -> date:
    return _day(text(str(value) if type(value) is int else value))


@lru_cache(maxsize=4096)
def _day(written: str) -> date:
    bare = _WEEKDAY.sub("", _TIME_OF_DAY.sub("", fold(written)))
    bare = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", bare)
    parts = [
        part
        for part in re.findall(r"\d+|[^\W\d]+", bare)
        if part not in ("de", "del", "of", "st", "nd", "rd", "th")
    ]
    numbers = [int(part) for part in parts if part.isdecimal()]
    months = [MONTHS[part] for part in parts if part in MONTHS]
    years = [number for number in numbers if 1900 <= number <= 9999]
    rest = [number for number in numbers if number not in years]
    orders: list[list[int]] = []
    if len(parts) == 3 == len(numbers) + len(months) and len(months) < 2:
        if not years:
            raise ValueError("is ambiguous (no four-digit year); write it as YYYY-MM-DD")
        if len(years) == 1:
            orders = [months + rest] if months or numbers[0] in years else [rest, rest[::-1]]
    readings = set()
    for month, day_of_month in orders:
        with suppress(ValueError, OverflowError):
            readings.add(date(years[0], month, day_of_month))
    if len(readings) > 1:
        first, second = sorted(readings)
        raise ValueError(f"is ambiguous ({first} or {second}); write it as YYYY-MM-DD")
    if not readings:
        raise ValueError("is not a date; write it as YYYY-MM-DD")
    return readings.pop()


def hour(value: object) -> str:
    """A time of day, as HH:MM."""
    if match := _HOUR.fullmatch(fold(text(value))):
        hours, minutes, half = int(match[1]), int(match[2] or 0), match[3]
        if half and 1 <= hours <= 12:
            hours = hours % 12 + (12 if half == "p" else 0)
        with suppress(ValueError):
            return time(hours, minutes).isoformat("minutes")
    raise ValueError("is not a time of day; write it as HH:MM")
