"""What an offer says, and where a message repeats it."""

import re
from datetime import date
from typing import NamedTuple

from .money import to_cents
from .spellings import MONTHS, fold

WEEKDAYS = (
    "lunes|monday",
    "martes|tuesday",
    "miercoles|wednesday",
    "jueves|thursday",
    "viernes|friday",
    "sabado|saturday",
    "domingo|sunday",
)
_MONTH = "|".join(MONTHS)
_TH = "(?:st|nd|rd|th)?"
_AMOUNT = re.compile(
    r"(?<![\w.,:/-])(?:usd ?\$?|us\$ ?|u\$s ?|\$ ?)?(\d+(?:[.,]\d\d)?)"
    r"(?: ?\$| ?(?:usd|dolares|dollars?|bucks)\b|\b)(?![:/-]\d)"
)
_OLD_DAY = re.compile(
    rf"\b(?:del|from(?: the)?) (?:(?:{_MONTH}) )?\d\d?{_TH}(?: (?:de |of )?(?:{_MONTH}))?"
    r"(?= (?:al|to)(?: the)? +DETAIL)"
)


class Terms(NamedTuple):
    total_cents: int | None = None
    flight_id: str = ""
    pnr: str = ""
    day: str = ""
    departure: str = ""


def mark(folded: str, terms: Terms) -> str:
    """The text with AMOUNT and DETAIL for the offer's own figures. Any other stays as it is."""

    def amount(found: re.Match[str]) -> str:
        may_be_a_day = found[0].isdecimal() and len(found[0]) < 3 and int(found[0]) <= 31
        cents = to_cents(found[1].replace(",", "."))
        same = cents is not None and cents == terms.total_cents and not may_be_a_day
        return "AMOUNT" if same else found[0]

    details = [re.escape(fold(code)) for code in (terms.pnr, terms.flight_id) if code]
    if split := re.fullmatch(r"([a-z]+)(\d+)", fold(terms.flight_id)):
        details.append(f"{split[1]}[ -]{split[2]}")
    if re.fullmatch(r"\d\d:\d\d", terms.departure):
        details += _hours(terms.departure)
    if terms.day:
        details += _days(date.fromisoformat(terms.day))
    if details:
        folded = re.sub(rf"(?<![\w$])(?:{'|'.join(details)})(?!\w)", "DETAIL", folded)
    return _AMOUNT.sub(amount, _OLD_DAY.sub("", folded))


def _hours(departure: str) -> list[str]:
    hour, minute = map(int, departure.split(":"))
    twelve, half = hour % 12 or 12, "a" if hour < 12 else "p"
    minutes = f"[:.]{minute:02}"
    part = "afternoon|la tarde" if hour < 19 else "evening|la noche"
    return [
        rf"{twelve}(?:{minutes}){'' if minute else '?'} ?{half}\.?m",
        rf"(?:0?{hour}|{twelve}){minutes}(?: ?(?:h|hs|hrs|horas))?",
        "(?<!good )(?:" + ("morning|la manana" if hour < 12 else part) + ")",
    ]


def _days(day: date) -> list[str]:
    month = "|".join(name for name, number in MONTHS.items() if number == day.month)
    number, year = f"0?{day.day}{_TH}", rf"(?:,? (?:del? )?{day.year})?"
    return [
        day.isoformat(),
        rf"(?:0?{day.day}/0?{day.month}|0?{day.month}/0?{day.day})(?:/{day.year})?",
        rf"{number} (?:de |of )?(?:{month}){year}",
        rf"(?:{month}) (?:the )?{number}{year}",
        rf"(?:(?<=el )|(?<=al )|(?<=dia )|(?<=the )){number}(?![.,:]\d)",
        rf"(?:{WEEKDAYS[day.weekday()]})(?: {number}(?: (?:de |of )?(?:{month}))?)?",
    ]
