"""Dates as passengers write them, in Spanish and English. Text arrives folded (see `words`)."""

import re
from dataclasses import dataclass, replace
from datetime import date, timedelta

from compare.shared.airline.spellings import MONTHS

_WEEKDAYS = (
    "lunes|monday",
    "martes|tuesday",
    "miercoles|wednesday",
    "jueves|thursday",
    "viernes|friday",
    "sabado|saturday",
    "domingo|sunday",
)
_WEEKDAY = {name: n for n, names in enumerate(_WEEKDAYS) for name in names.split("|")}
_AHEAD = {
    "pasado manana": 2,
    "day after tomorrow": 2,
    "manana": 1,
    "tomorrow": 1,
    "hoy": 0,
    "today": 0,
}
_M, _W, _TH = "|".join(MONTHS), "|".join(_WEEKDAY), "(?:st|nd|rd|th|o|ro)?"
_SPELLED_DAYS = (
    "primero dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince "
    "dieciseis diecisiete dieciocho diecinueve veinte veintiuno veintidos veintitres veinticuatro "
    "veinticinco veintiseis veintisiete veintiocho veintinueve treinta treinta-y-uno",
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth twenty-first "
    "twenty-second twenty-third twenty-fourth twenty-fifth twenty-sixth twenty-seventh "
    "twenty-eighth twenty-ninth thirtieth thirty-first",
)
_DAY = {name: n for names in _SPELLED_DAYS for n, name in enumerate(names.split(), 1)}
_D = "|".join(sorted(_DAY, key=len, reverse=True)).replace("-", "[ -]")
# Only beside a month: "the first" and "los dos" are seldom dates.
_SPELLED = re.compile(rf"\b(?:({_D})(?= (?:de|of) (?:{_M})\b)|((?:{_M}) (?:the )?)({_D})\b)")
_NOT_A_DAY = r"(?![:.,]\d| ?(?:am|pm|h|hrs|kg|kilos?|usd|dolares|dollars)\b)"
_MENTION = re.compile(
    r"(?<![\w/-])(?:"
    r"(?P<iy>\d{4})[-/.](?P<im>\d\d?)[-/.](?P<id>\d\d?)"
    r"|(?P<a>\d\d?)(?:/|[-.](?=\d\d[-.]\d|\d\d\b(?! de )))(?P<b>\d\d?)(?:[-/.](?P<y>\d{4}|\d\d))?"
    rf"|(?P<d1>\d\d?){_TH}[ -]?(?:de |of )?(?P<m1>{_M})\b(?:[,.]?[ -](?:del? )?(?P<y1>20\d\d))?"
    rf"|(?P<m2>{_M})\.? (?:the )?(?P<d2>\d\d?){_TH}(?:,? (?P<y2>20\d\d))?"
    rf"|(?<!las )(?<!at )(?<!usd )(?P<bare>\d\d?){_TH}{_NOT_A_DAY}"
    rf"|(?P<weekday>{_W})(?!,? (?:the |el )?(?:\d|(?:{_M})\b))"
    rf"|(?P<ahead>{'|'.join(_AHEAD)})"
    r")\b"
)
_BEFORE_A_DAY = re.compile(rf"(?:^|\b(?:el|al|del|dia|the|to|on|from|for|{_W}),? )$")
_BEFORE_THE_OLD = re.compile(
    r"\b(?:from|instead of|rather than|not|en (?:vez|lugar) del?|no|desde"
    r"|(?:mi|my) (?:vuelo|reserva|pasaje|flight|booking|ticket) (?:del?|on|of))"
    rf" (?:(?:el|the|on|{_W}),? )*$"
)
# A date without a year that is only just past is a slip, not a wish for next year.
_JUST_PAST = timedelta(days=45)


@dataclass(frozen=True)
class When:
    """What was said of a date. With no field set, it could not be read without guessing."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    weekday: int | None = None
    days_ahead: int | None = None

    @classmethod
    def on(cls, day: date) -> "When":
        return cls(day.year, day.month, day.day)

    def resolve(self, today: date | None, booked: date | None) -> date | None:
        """The day meant, or None where the passenger has to be asked."""
        if self.days_ahead is not None:
            return today and today + timedelta(days=self.days_ahead)
        if self.weekday is not None:
            return today and today + timedelta(days=(self.weekday - today.weekday() - 1) % 7 + 1)
        if self.day is None:
            return None
        if self.year and self.month:
            return _day(self.year, self.month, self.day)
        anchor = booked or today
        if anchor is None:
            return None
        if self.month:
            days = [_day(anchor.year + step, self.month, self.day) for step in (-1, 0, 1)]
            earliest = (today or anchor) - _JUST_PAST
        else:
            months = (anchor.year * 12 + anchor.month - 1 + step for step in (-1, 0, 1))
            days = [_day(month // 12, month % 12 + 1, self.day) for month in months]
            earliest = today or date.min
        possible = [day for day in days if day and day >= earliest]
        return min(possible, key=lambda day: abs(day - anchor), default=None)


def _day(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


def iso(text: object) -> date | None:
    try:
        day = date.fromisoformat(str(text))
    except ValueError:
        return None
    return day if date.min.year < day.year < date.max.year else None


def _read(found: re.Match[str], english: bool) -> When:
    if found["iy"]:
        return When(int(found["iy"]), int(found["im"]), int(found["id"]))
    if found["a"]:
        day, month = int(found["a"]), int(found["b"])
        if month > 12:
            day, month = month, day
        elif english and day <= 12 and day != month:
            return When()
        return When(2000 + int(found["y"]) % 100 if found["y"] else None, month, day)
    if name := found["m1"] or found["m2"]:
        year = found["y1"] or found["y2"]
        return When(int(year) if year else None, MONTHS[name], int(found["d1"] or found["d2"]))
    if found["bare"]:
        return When(day=int(found["bare"]))
    if found["weekday"]:
        return When(weekday=_WEEKDAY[found["weekday"]])
    return When(days_ahead=_AHEAD[found["ahead"]])


def wanted_date(text: str, *, english: bool) -> tuple[When | None, str]:
    """The date to move to, and the text without its dates. Of two, it chooses neither."""
    text = _SPELLED.sub(lambda m: f"{m[2] or ''}{_DAY[(m[1] or m[3]).replace(' ', '-')]}", text)
    old: list[When] = []
    new: set[When] = set()
    another = False
    rest, done = [], 0
    for found in _MENTION.finditer(text):
        when, before = _read(found, english), text[done : found.start()]
        near, done = before[-40:], found.end()
        if found["bare"] and not found[0].endswith("th") and not _BEFORE_A_DAY.search(near):
            another |= 1 <= int(found["bare"]) <= 31  # No day alone, but "June 18 or 19" has two.
        elif marked := _BEFORE_THE_OLD.search(near):
            old.append(when)
            before = before.removesuffix(marked[0])
        elif near.endswith("del ") and text.startswith((" al ", " para el "), done):
            old.append(when)
        else:
            new.add(when)
        rest.append(before)
    if not (old or new):
        return None, text
    text = " ".join([*rest, text[done:]])
    if len(new) != 1 or another:
        return When() if new else None, text
    (when,) = new
    dated = next((other for other in old if other.month and other.day), None)
    if when.day and not when.month and dated and when.day > (dated.day or 0):
        when = replace(dated, day=when.day)
    return when, text
