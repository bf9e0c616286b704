"""The days that a written date may mean, in Spanish or English."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from dateutil import parser

_WEEKDAYS = ("lunes", "martes", "miercoles", "jueves", "viernes", "sabado", "domingo")
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 8))
"""The parser fills a missing part from its default, so a whole date reads the same with both."""


def readings(written: str, months: Mapping[str, int], day_first: bool | None) -> list[date]:
    """`written` is in lower case, without accents. A time of day after the date is ignored."""

    class Words(parser.parserinfo):
        JUMP = [*parser.parserinfo.JUMP, "de", "del", *_WEEKDAYS]  # noqa: RUF012
        MONTHS: Any = [  # noqa: RUF012
            tuple(name for name in months if months[name] == number) for number in range(1, 13)
        ]

        def convertyear(self, year: int, century_specified: bool = False) -> int:
            return year if century_specified or year > 99 else 2000 + year

    bare = re.sub(r"\b(\d\d?:\d\d(:\d\d)?) ?([ap])\.? ?m\.?", r"\1\3m", written)
    has_month = any(word in months for word in re.findall("[a-z]+", bare))
    # With a month's name the day comes before the year, as in an airline's 15JUN26.
    if not has_month and re.match(r"\D*(\d\d?([-/. ]+\d\d?){2}|\d{6})(?!\d)", bare):
        raise ValueError("is ambiguous (no four-digit year); write it as YYYY-MM-DD")
    if re.match(r"\D*\d{4}", bare):
        day_first = False
    found = set()
    for order in (False, True) if day_first is None else (day_first,):
        with suppress(ValueError, ArithmeticError):
            one, other = (
                parser.parse(bare, Words(), default=default, dayfirst=order, ignoretz=True).date()
                for default in _DEFAULTS
            )
            if one == other and one.year >= 1900:
                found.add(one)
    return sorted(found)
