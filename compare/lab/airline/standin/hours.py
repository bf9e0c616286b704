"""Times of day as passengers ask for them. Text arrives folded (see `words`)."""

import re
from typing import NamedTuple


class Hours(NamedTuple):
    """Departures from `start` up to, and not including, `end`. It may run past midnight."""

    start: str
    end: str

    def suit(self, departure: object) -> bool:
        after, before = self.start <= str(departure), str(departure) < self.end
        return after and before if self.start < self.end else after or before

    @property
    def are_one_time(self) -> bool:
        return self.end == f"{self.start}:59"


ANY_HOUR = Hours("", "24")
PARTS = {"morning": Hours("", "12"), "afternoon": Hours("12", "19"), "evening": Hours("19", "24")}

_MENTION = re.compile(
    r"\b(?:(?P<morning>(?<!mi vuelo )(?<!vez )(?<!lugar )(?:de|la) manana|mananas|temprano"
    r"|matutinos?|mornings?|early)"
    r"|(?P<afternoon>(?:de|la) tarde|tardes(?<!buenas tardes)|afternoons?)"
    r"|(?P<evening>(?:de|la) noche|nocturnos?|evenings?|night)"
    r"|(?P<any>mas barato|cheapest|any ?time|cualquier hora(?:rio)?)"
    r"|(?:las )?(?P<hour>[01]?\d|2[0-3])(?::(?P<minute>[0-5]\d)|(?= ?[ap]\.?m\b))"
    r"(?: ?(?P<half>[ap])\.?m)?)\b"
)
_GREETING = re.compile(r"\b(?:good (?:morning|afternoon|evening|night)|hasta manana|see you \w+)\b")
_SMALL_WORDS = r"(?: (?:the|an?|in|at|one|flight|el|del?|por|en|uno?|vuelo))* $"
_UNWANTED = re.compile(
    rf"\b(?:instead of|rather than|not|anything but|except|en (?:vez|lugar)|no|menos){_SMALL_WORDS}"
)
_FLOWN_NOW = re.compile(rf"\b(?:from|my|mi){_SMALL_WORDS}")
_SHIFT = re.compile(
    r"\b(?:(?:an? )?(?P<a>earlier|later) (?:flight|one|time)|(?:some|any)thing (?P<b>earlier|later)"
    r"|(?:uno|vuelo|algo|salir) mas (?P<c>temprano|tarde))\b"
)


def hours_in(folded: str) -> tuple[Hours | None, str]:
    """The time of day asked for, and the text without its times."""
    folded = _GREETING.sub(" ", folded)
    wanted, others = [], []
    for found in _MENTION.finditer(folded):
        hours, before = _read(found), folded[max(0, found.start() - 40) : found.start()]
        if _UNWANTED.search(before):
            others.append(Hours("" if hours.end == "24" else hours.end, hours.start or "24"))
        elif not _FLOWN_NOW.search(before):
            wanted.append(hours)
    # "The cheapest morning flight, at 8:30": the narrowest wish counts.
    wanted.sort(key=lambda hours: (not hours.are_one_time, hours == ANY_HOUR))
    return next(iter(wanted + others), None), _MENTION.sub(" ", folded)


def shift_in(folded: str) -> tuple[int, str]:
    """-1 for an earlier flight, 1 for a later one or else 0, and the text without that wish."""
    if not (found := _SHIFT.search(folded)):
        return 0, folded
    later = (found["a"] or found["b"] or found["c"]) in ("later", "tarde")
    return 1 if later else -1, _SHIFT.sub(" ", folded)


def beside(departure: str, shift: int) -> Hours:
    return Hours(f"{departure}:59", "24") if shift > 0 else Hours("", departure)


def _read(found: re.Match[str]) -> Hours:
    if not found["hour"]:
        return PARTS.get(found.lastgroup or "", ANY_HOUR)
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"] == "p")
    time = f"{hour:02}:{found['minute'] or '00'}"
    return Hours(time, f"{time}:59")
