"""What one message says to an offer, in Spanish or English.

It agrees only if every word of it belongs to a known phrase. So a condition, a doubt or a new
request, however it is worded, leaves a word over.
"""

import re
import unicodedata
from typing import Literal

from . import cues, phrasebook
from .spellings import fold
from .terms import WEEKDAYS, Terms, mark

MAX_CHARS = 300
"""Of a message that agrees. A refusal may have any length."""

Answer = Literal["confirmation", "yes", "request", "aside", "refusal", "other"]

_KINDS: dict[tuple[str, ...], Answer] = {
    **dict.fromkeys(phrasebook.ASIDES, "aside"),
    **dict.fromkeys(phrasebook.REQUESTS, "request"),
    **dict.fromkeys(phrasebook.YESES, "yes"),
    **dict.fromkeys(phrasebook.CONFIRMATIONS, "confirmation"),
}
# "And" may join two acts. Before anything else it opens a question: "sí, y el precio".
_KINDS |= {
    (joint, *phrase): kind
    for phrase, kind in _KINDS.items()
    for joint in ("y", "and")
    if kind != "aside"
}
_STRONGEST_FIRST: tuple[Answer, ...] = ("confirmation", "yes", "request", "aside")
_LONGEST = max(map(len, _KINDS))
_BREAK = re.compile('[.,;:!¡\\-–—…"“”«»()*_\n👍✅👌✔🙂😊😀🙏🎉✈❤\ufe0f🏻🏼🏽🏾🏿]')
_DRAWN_OUT = re.compile(r"([a-z])\1{2,}|(?<=\bs)(i)i\b|(?<=\bye)(s)s\b")
# Without its accent, "si" is also "if", unless it opens the clause and one of these follows.
_IF = re.compile(
    r"\b(?:y|confirmo|acepto|adelante|\w+lo) +si +\w|\bsi +(?!(?:s[ií]|por ?fa\w*|gracias|claro"
    r"|se[nñ]or\w*|(?:lo )?(?:confirmo|acepto|quiero)|adelante|dale|estoy|\w{3,}lo|c[oó]br\w+me"
    r"|proced[ae]n? con|ha(?:z|ga)|est[aá] bien(?:,? gracias)?\W*$)\b)\w"
)
# "Confirmo por la tarde" may be about the afternoon flight, or a promise for the afternoon.
_PUTS_IT_OFF = re.compile(
    r"\b(?:confirm\w*|acc?ept\w*|pay|charge|do|pag\w+|cobr\w+) (?:me |it )?"
    rf"(?:on|at|el|a las|por la|en la) (?:the )?(?:\d|tarde|manana|noche|{'|'.join(WEEKDAYS)})"
    r"|(?:\.\.|…)\W*$"
)


def read_answer(message: str, terms: Terms) -> Answer:
    """A message that agrees may repeat these terms, and no others."""
    text = plain(message)
    if len(message) <= MAX_CHARS and not (
        _IF.search(unicodedata.normalize("NFC", message.lower())) or _PUTS_IT_OFF.search(text)
    ):
        kinds = _kinds(mark(cues.SECOND_THOUGHTS.sub(",", text), terms))
        if not cues.SECOND_THOUGHTS.search(text):
            if {"yes", "request"} <= kinds:
                return "confirmation"
            if kinds:
                return min(kinds, key=_STRONGEST_FIRST.index)
        elif kinds - {"aside"}:  # "On second thought, go ahead" is shown the offer before it pays.
            return "request"
    return "refusal" if cues.backs_out(text) else "other"


def plain(message: str) -> str:
    """Lower case, without accents, apostrophes or drawn-out letters."""
    text = re.sub("['’`]", "", fold(message.replace("´", "'")))
    return _DRAWN_OUT.sub(lambda run: run[0][0], re.sub(r"[^\S\n]+", " ", text).strip())


def _kinds(marked: str) -> set[Answer]:
    """The kinds of phrase that make up the text, or none if a word is left over."""
    kinds: set[Answer] = set()
    # No phrase runs across punctuation: "no, problem" is not "no problem".
    for clause in _BREAK.split(marked.replace("i would like", "id like")):
        words = (*clause.split(), "END")
        while words:
            size = next((n for n in range(_LONGEST, 0, -1) if words[:n] in _KINDS), 0)
            if not size:
                return set()
            kinds.add(_KINDS[words[:size]])
            words = words[size:]
    return kinds
