"""Which messages pay. The whole message must stand in one of two lists.

Nothing is composed from parts, since two harmless phrases can add up to a refusal.
"""

import re
import unicodedata
from typing import Literal

from . import cues

Answer = Literal["confirmation", "yes", "refusal", "other"]

CONFIRMATIONS = (
    "I confirm",
    "I confirm the change",
    "yes, I confirm",
    "yes, I confirm the change",
    "yes, go ahead",
    "confirmo",
    "confirmo el cambio",
    "sí, confirmo",
    "sí, confirmo el cambio",
    "sí, adelante",
)
YESES = ("yes", "yes please", "sí", "sí, por favor")

_ACCENTS = re.compile("[\u0300-\u0303\u0308]")
# Any other mark may carry a doubt: "yes?", "yes...", "yes :(", "~~yes~~" or an emoji.
_PUNCTUATION = re.compile("(?<!\\.)\\.(?!\\.)|[,;:!¡'\"‘’“”«»–—-]")


def _words(message: str) -> tuple[str, ...]:
    letters = _ACCENTS.sub("", unicodedata.normalize("NFD", message.lower()))
    return tuple(_PUNCTUATION.sub(" ", letters).split())


_LISTED: dict[tuple[str, ...], Answer] = {
    **dict.fromkeys(map(_words, CONFIRMATIONS), "confirmation"),
    **dict.fromkeys(map(_words, YESES), "yes"),
}


def read_answer(message: str) -> Answer:
    return _LISTED.get(_words(message)) or ("refusal" if cues.backs_out(message) else "other")


def consents(answer: Answer, *, is_new_offer: bool) -> bool:
    """Once anything else has been said, a bare yes may answer that."""
    return answer == "confirmation" or (answer == "yes" and is_new_offer)


def reopens(message: str, answer: Answer) -> bool:
    """Whether the passenger brings the change up, so that a declined offer may be made again."""
    return answer == "confirmation" or (answer == "other" and cues.speaks_of_a_change(message))
