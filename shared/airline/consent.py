"""What one message says to an offer, in Spanish or English.

It agrees only if every word of it belongs to a known phrase. So a condition, a doubt or a new
request, however it is worded, leaves a word over. It refuses if any part of it does.
"""

import re
import unicodedata
from typing import Literal

from shared.airline import cues, phrasebook
from shared.airline.spellings import fold
from shared.airline.terms import Terms, mark

MAX_CHARS = 300
"""Of a message that agrees. A refusal may have any length."""

Answer = Literal["confirmation", "yes", "acknowledgement", "request", "refusal", "other"]

_KINDS = {
    phrase: kind
    for kind, phrases in (
        ("courtesy", phrasebook.COURTESIES),
        ("subject", phrasebook.SUBJECTS),
        ("request", phrasebook.REQUESTS),
        ("acknowledgement", phrasebook.ACKNOWLEDGEMENTS),
        ("yes", phrasebook.YESES),
        ("confirmation", phrasebook.CONFIRMATIONS),
    )
    for phrase in phrases
}
_AFTER_A_YES = dict.fromkeys(phrasebook.RESTATING, "subject") | _KINDS
_OPENS = {"confirmation", "yes", "request"}
"""The kinds of phrase after which the offer may be restated freely."""
_AROUND_A_NO = dict.fromkeys(
    {*phrasebook.COURTESIES, *phrasebook.SUBJECTS, ("it",), ("that",)}, "courtesy"
)
_NO = _AROUND_A_NO | dict.fromkeys(phrasebook.NOES, "no")
_LONGEST = max(map(len, _AFTER_A_YES | _NO))

_ALONE = ("como no", "ya", "bien", "good", "why not", "k")
"""These agree only between punctuation: "como no acepto" does not."""
_YES_SIGNS = re.compile("[👍✅👌✔]")
_BREAK = re.compile('[.,;:!¡\\-–—…"“”«»()*_\n🙂😊😀😃😄😁🙏🙌🎉✈❤\ufe0f🏻🏼🏽🏾🏿]')
_DRAWN_OUT = re.compile(r"([a-z])\1{2,}|(?<=\bs)(i)i\b|(?<=\bye)(s)s\b|(?<=\bo)(k)k\b")
_NO_MAS = re.compile(r"\b(dale|\w+lo|adelante|proceda) no mas\b")
_RECONSIDERS = re.compile(r"\b(?:actually|after all|al final|en realidad|finalmente)\b")
# Without its accent, "si" is also "if": "y si acepto", "si me conviene".
_IF = re.compile(
    r"\b(?:y|pero|solo|confirmo|acepto|adelante|\w+lo) +si +\w"
    r"|\bsi +(?!est[aá] bien(?:,? gracias)?\W*$|lo (?:confirmo|acepto|quiero)\W*$)"
    r"(?:es|est[aáe]|es[eao]|todo|me|mi|l[oa]s?|el|no|yo|pued\w+|quier[ea]s?|cambi[oa]|cambiamos"
    r"|pago|cobra|cobre|va|vale|sale|procede|contin[uú]a|confirma|hace|realiza|procesa|\d+)\b"
)
_DOUBTFUL = (
    # It asks to have a figure checked.
    r"(?<!\bi )(?<!\bwe )\bconfirm(?:a|e|en|ar)? (?:(?:the|el|la|los|las|my|mi|that) )?"
    r"(?:new |nuev[oa] )?(?:AMOUNT|price|total|amount|cost|fee|charge|fare|date|day|me|penalty"
    r"|precio|monto|importe|cobro|cargo|tarifa|fecha|dia|horario|penalidad|que|that \w|it is)",
    r"^(?:please )?confirm(?:a|e|ar)? (?:(?:the|el|my|mi) )?(?:flight|vuelo|DETAIL)",
    # It wants something other than the flight changed.
    r"\b(?:correct|change|switch|move|update|cambi(?:a|e|ar)) (?:(?:the|my|that|el|la|mi) )"
    r"(?:AMOUNT|price|total|amount|cost|charge|fee|fare|card|payment|offer|quote|date|day"
    r"|precio|monto|cobro|cargo|tarifa|tarjeta|pago|oferta|fecha|dia|horario)\b",
    r"\bcorrect (?:the|my|it|that|this|AMOUNT|DETAIL)\b|\b(?:vale|sale) (?:los )?AMOUNT",
    r"\b(?:cambio|vuelo|AMOUNT|DETAIL) (?:vale|sale|va)\b|\b(?:y|and) (?:el|la|the|my|mi) \w+$",
    r"\b(?:new|nueva) (?:card|tarjeta|quote|cotizacion|offer|oferta)\b|\bpay me\b",
    # It may mean the flight that is booked now.
    r"\b(?:same|mismo|misma) (?:flight|day|date|vuelo|dia|fecha)\b",
    r"\b(?:quiero|want|like|take|tomo|with|con) (?:mi|my) (?:vuelo|flight)\b",
    r"\b(?:continu\w+|sig\w+) (?:with|con) (?:mi|my) ",
    r"\b(?:mi|my) (?:vuelo|flight|reserva|booking) (?:is|esta|me)\b",
    # It sets a day for the payment.
    r"\b(?:pay|charge|pag\w+|cobr\w+) (?:me |it )?(?:on(?: the)?|el) DETAIL",
    # It is a name, a promise to answer, sarcasm or hesitation.
    r"\b(?:hi|hello|hey|hola|thanks|thank you)\W+(?:dale|vale)\W*$|\bgracias (?:dale|vale)\b",
    r"\bahora (?:lo )?confirmo|\b(?:ill|will|would) (?:confirm|accept|agree)",
    r"\boh (?:great|sure)|(?:\.\.|…)\W*$",
)
_TWO_READINGS = re.compile("|".join(_DOUBTFUL))


def read_answer(message: str, terms: Terms) -> Answer:
    """A message that agrees may repeat these terms, and no others."""
    text = plain(message)
    if len(message) <= MAX_CHARS and not _IF.search(message.lower()):
        if answer := _agreement(text, terms):
            return answer
        # "On second thought, go ahead" turns round, so the offer is shown before it is paid.
        turned = _RECONSIDERS.sub(",", cues.SECOND_THOUGHTS.sub(",", text))
        if turned != text and _agreement(turned, terms) in ("confirmation", "yes", "request"):
            return "request"
    refuses = cues.SECOND_THOUGHTS.search(text) or cues.backs_out(text) or cues.denies(text)
    return "refusal" if refuses or is_plain_no(message) else "other"


def is_plain_yes(message: str, total_cents: int | None = None, flight_id: str = "") -> bool:
    """Whether the message would accept an offer that has just been made."""
    answer = read_answer(message, Terms(total_cents, flight_id))
    return answer in ("confirmation", "yes", "acknowledgement")


def is_plain_no(message: str) -> bool:
    """Whether the message is a no and nothing else."""
    if len(message) > MAX_CHARS:
        return False
    clauses = [_kinds(clause, _NO) for clause in _clauses(plain(message))]
    return all(clauses) and any("no" in kinds for kinds in clauses)


def plain(message: str) -> str:
    """Lower case, without accents, apostrophes or drawn-out letters."""
    text = re.sub("['’`]", "", fold(unicodedata.normalize("NFC", message).replace("´", "'")))
    text = _DRAWN_OUT.sub(lambda run: run[0][0], re.sub(r"[^\S\n]+", " ", text).strip())
    return re.sub(r"\bo\.k\b", "ok", text)


def _agreement(text: str, terms: Terms) -> Answer | None:
    text = _NO_MAS.sub(r"\1", _YES_SIGNS.sub(",ok,", mark(text, terms)))
    if _TWO_READINGS.search(text):
        return None
    clauses = _clauses(text)
    read = [_kinds(clause, _KINDS) for clause in clauses]
    if any(kinds & _OPENS for kinds in read):
        # "El vuelo del 17, confirmo": the other clauses may restate, and add no yes of their own.
        restated = ({"subject"} if _kinds(clause, _AFTER_A_YES) else set() for clause in clauses)
        read = [kinds or restating for kinds, restating in zip(read, restated, strict=True)]
    kinds = set().union(*read) if all(read) else set()
    if "confirmation" in kinds or ("yes" in kinds and kinds & {"subject", "request"}):
        return "confirmation"
    weaker: tuple[Answer, ...] = ("yes", "acknowledgement", "request")
    return next((kind for kind in weaker if kind in kinds), None)


def _clauses(text: str) -> list[tuple[str, ...]]:
    """No phrase runs across punctuation: "no, problem" is not "no problem"."""
    parts = (part.strip() for part in _BREAK.split(text))
    return [("ok",) if part in _ALONE else tuple(part.split()) for part in parts if part]


def _kinds(words: tuple[str, ...], known: dict[tuple[str, ...], str]) -> set[str]:
    """The kinds of phrase that make up the clause, or none if a word is left over."""
    kinds: set[str] = set()
    while words:
        if kinds & _OPENS:
            known = _AFTER_A_YES
        size = next((n for n in range(_LONGEST, 0, -1) if words[:n] in known), 0)
        if size:
            kinds.add(known[words[:size]])
        elif not (words[0] in ("y", "and") and words[1:]):
            return set()
        words = words[size or 1 :]
    return kinds
