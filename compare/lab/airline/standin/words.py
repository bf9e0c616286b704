"""What one message of the passenger's asks for."""

import re
from dataclasses import dataclass
from typing import Literal

from compare.lab.airline.standin.dates import When, wanted_date
from compare.lab.airline.standin.hours import Hours, hours_in, shift_in
from compare.shared.airline import cues, spellings
from compare.shared.airline.consent import read_answer
from compare.shared.memory import redact

Language = Literal["es", "en"]
Intent = Literal["yes", "no", "change", "flights", "question", "preference", "politeness", "other"]

_SHORT_CHARS = 40
_READ_CHARS = 1000
"""Of each end of a long message."""


def _any(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{alternatives})\b")


_ENGLISH = _any(
    "i|my|the|to|is|are|you|your|yes|please|flights?|change|booking|what|how|can|it|and|of|on|for"
    "|thanks|thank|hello|hi|instead|move|sure|do|there|june|july|tomorrow|[a-z]{3,6}day"
)
_SPANISH = _any(
    "mi|el|la|los|las|de|del|al|que|es|si|por|para|vuelos?|cambi[a-z]+|reserva|quiero|gracias"
    "|hola|mejor|un|una|y|en|puedo|hay|vale|confirmo|prefiero|manana"
)
_CHANGE = _any(
    "cambi[a-z]+|mover[a-z]*|muev[a-z]+|pasar[a-z]*|pasa[ml][a-z]+|adelant[a-z]+|atrasar|posponer"
    "|reprogram[a-z]+|reagend[a-z]+|modific[a-z]+|volar|viajar|mejor|prefiero|preferiria"
    "|chang(?:e|ed|ing)|move|switch|rebook|reschedule|postpone|fly|instead|rather|prefer|make it"
)
_TRIP = _any("vuelo|reserva|pasaje|billete|boleto|fecha|flight|booking|reservation|ticket|date")
_PREFERS = _any("prefiero(?! no)|siempre (?:viajo|vuelo)|i (?:always|usually|prefer(?! not))")
_FLIGHTS = _any(
    "hay (?:algun |otros? )?vuelos?|que vuelos|vuelos (?:hay|disponibles)|tienen vuelos"
    "|(?:any|which|what|available) flights|there (?:a |any )?flights?|flights are"
)
_ANYTHING = _any(
    "anything(?! but| except)|something|availab[a-z]+|options|(?:have|got) (?:a |any )?flights?"
    "|what do you have"
    "|(?:hay|tienen?|tienes|queda) (?:algo|alguno|cupos?|lugar)|disponib[a-z]+|opciones|que hay"
)
_WANTS = _any(
    "get|take|have the|want|need|like|give|book|put me|go|leave|travel|hoping|about"
    "|quiero|quisiera|necesito|tomar|tomo|dame|deme|dar|das?|ponme|gustaria|ir|irme|salir"
)
_FILLER = _any(
    "y|e|o|el|la|al|del?|dia|para|por|favor|vuelo|entonces|pues|no|si|pero|que|tal|es|sea|quiero"
    "|confirmo|confirm|gracias|ok|vale|and|or|the|to|on|for|flight|one|then|please|yes|but|what|how|about|try|it"
    "|at|a|las|is|s|i|ll|take|want|thanks|next|this|proximo|este|new|date|nueva|fecha|[a-z]{3,6}day"
    "|lets?|do|go|with|say|we|can|could|you|actually|maybe|works?|better|would|be|me|in|not|d|like"
    "|give|put|have|need|just|anything|except|hagamos|vamos|con|probemos|pongamos|ponme|dame|quedo"
    "|sirve|conviene|viene|bien|en|vez|lugar|de|menos|bueno|puede|ser|un|uno|hay|there|get"
    "|lunes|martes|miercoles|jueves|viernes|sabado|domingo"
)
_KNOWN = re.compile(
    "|".join(words.pattern for words in (_CHANGE, _TRIP, _WANTS, _FILLER)) + r"|\b(?:m[iy]|of)\b"
)
_NEGATION = re.compile(r"\b(?:no(?!,)|not|except|menos|anything but)\b")
_PUTS_OFF = _any(
    "sleep on|decide|think (?:about it|it over)|let you know|get back to you"
    "|decidir[a-z]*|decido|pensarlo|lo pienso|[lt]e aviso|consultarlo"
)
_GIVES_UP = _any(
    "no (?:quiero|deseo|voy a) (?:cambiar|mover)[a-z]*|sin cambiar[a-z]*|without changing"
    "|no (?:me )?(?:l[oa] )?(?:cambies?|cambien|muevas?|hagas?|reserves?)"
    "|(?:not|don.?t|never|won.?t) (?:(?:want|need|going) to |actually )?"
    "(?:chang(?:e|ing)|move|switch|rebook|book|reschedule)"
)
_SOUNDS_WILLING = _any("yes|yeah|yep|ok|okay|sure|go ahead|si|vale|dale|claro|(?:i )?confirmo?")
"""Such a message is told that nothing was charged. It never pays."""
_DASHES = re.compile("[\u2010-\u2015\u2212]")
_INDEXES = {
    "procedures_rag": _any(
        "reclam[a-z]+|perdi[a-z]*|extravi[a-z]+|danad[ao]|correg[a-z]+|correccion|asistencia"
        "|silla de ruedas|procedimiento|pasos|claims?|complaint|lost|damaged|misspel[a-z]+"
        "|assistance|wheelchair|procedure|steps|(?:mi|el|my|the) (?:nombre|apellido|name) (?:on|en)"
    ),
    "policy_rag": _any(
        "equipajes?|maletas?|kilos|reembols[a-z]+|devolucion|mascotas?|perro|gato|asientos?"
        "|politica|reglas?|penalidad|multa|cancelar|baggage|luggage|bags?|suitcases?|carry-on"
        "|refund[a-z]*|pets?|dog|cat|seats?|policy|rules?|penalty|fees?|cancel"
    ),
    "faq_rag": _any(
        "check[ -]?in|documentos?|pasaporte|visa|wi-?fi|comidas?|bordo|embarque|tarjetas?|cuotas"
        "|(?:medios|formas) de pago|aeropuerto|millas|documents?|passport|meals?|food|board"
        "|boarding|cards?|payment methods?|airport|miles"
    ),
}
_ASKS = re.compile(r"[?¿]|^(?:como|cuant|que|puedo|necesito|quiero|perdi|how|what|can|i )")
_TOKEN = re.compile(r"(?<![\w/:-])[A-Za-z0-9]+(?:[-_][A-Za-z0-9]+)*(?![\w/])")
_FLIGHT = re.compile(r"(?:[A-Z]{2}|[A-Z]\d|\d[A-Z])-?\d{1,4}")
_NO_CODE = re.compile(r"[QR]-[0-9A-F]+|\d+(?:ST|ND|RD|TH|KG|AM|PM|USD)|USD\d+|\d\d?-?[A-Z]{3}-?\d*")
_NAMES_BOOKING = re.compile(
    r"\b(?:reserva|pnr|codigo|localizador|booking|reservation|code|reference)(?: es| is)?[:# ]+$"
)
_NAMES_OWN_FLIGHT = re.compile(r"\b(?:(?:mi|my) (?:vuelo|flight)|from(?: flight)?|del) $")
_NAMES_UNWANTED = re.compile(
    r"\b(?:instead of|rather than|not|no el|en (?:vez|lugar) del?)(?: flight| vuelo)? $"
)
_ROUTE = re.compile(r"\b(?!USD)([A-Z]{3})(?: a | to | ?[-→] ?)([A-Z]{3})\b(?!-)")


@dataclass(frozen=True)
class Wish:
    text: str
    intent: Intent
    language: Language | None = None
    pnr: str | None = None
    flight: str | None = None
    when: When | None = None
    hours: Hours | None = None
    shift: int = 0
    """-1 for an earlier flight than the one offered, and 1 for a later one."""
    route: tuple[str, str] | None = None
    index: str | None = None
    """The retrieval tool that suits a question."""
    lasting: bool = False
    """It states a preference that outlasts this change."""
    whole: str = ""
    """The message as the airline heard it. `text` may be shortened."""
    doubtful: bool = False
    """It names a day or a flight among words that may rule it out: "the 17th is too early"."""

    @property
    def is_specific(self) -> bool:
        return bool(self.pnr or self.when or self.flight or self.hours or self.shift)


def fold(text: str) -> str:
    """Lower case, with no accents and single spaces."""
    return " ".join(spellings.fold(text).split())


def language_of(folded: str) -> Language | None:
    lead = len(_ENGLISH.findall(folded)) - len(_SPANISH.findall(folded))
    return None if lead == 0 else "en" if lead > 0 else "es"


def _codes(text: str, about_a_trip: bool) -> tuple[str | None, str | None, str]:
    """The booking code, the flight asked for, and the text without them."""
    pnr = own_flight = None
    flights: set[str] = set()
    rest, done = [], 0
    for found in _TOKEN.finditer(text):
        word, code = found[0], found[0].upper()
        if word.isalpha() and (word != code or len(word) not in range(5, 9)):
            continue
        before = fold(text[max(0, found.start() - 24) : found.start()]) + " "
        mixed = any(c.isdigit() for c in code) and any(c.isalpha() for c in code)
        if _NAMES_BOOKING.search(before) and len(code) >= 4 and (mixed or word == code):
            pnr = code
        elif _NO_CODE.fullmatch(code):
            continue
        elif _FLIGHT.fullmatch(code) and len(code) >= 4:
            if _NAMES_OWN_FLIGHT.search(before):
                own_flight = code
            elif not _NAMES_UNWANTED.search(before):
                flights.add(code)
        elif mixed and len(code) >= 5 and (word == code or about_a_trip or code.count("-") > 1):
            pnr = code
        elif word.isalpha() and len(word) == 6 and not text.isupper() and about_a_trip:
            own_flight = code
        else:
            continue
        rest.append(text[done : found.start()])
        done = found.end()
    # Six characters after "my flight" may be a booking code that only looks like a flight.
    if pnr is None and own_flight and len(own_flight) == 6:
        pnr = own_flight
    return pnr, flights.pop() if len(flights) == 1 else None, " ".join([*rest, text[done:]])


def understand(message: str) -> Wish:
    text = _DASHES.sub("-", message.strip())
    if len(text) > 2 * _READ_CHARS:
        text = f"{text[:_READ_CHARS]} {text[-_READ_CHARS:]}"
    folded = fold(text)
    if "pasaporte" in folded or "passport" in folded:
        text = redact(text)  # Its number would pass for a booking code.
    language = language_of(folded)
    answer = read_answer(message)
    if answer in ("confirmation", "yes"):
        return Wish(text, "yes", language, whole=message.strip())

    changes, trip = bool(_CHANGE.search(folded)), bool(_TRIP.search(folded))
    pnr, flight, rest = _codes(text, changes or trip)
    shift, rest = shift_in(fold(rest))
    hours, rest = hours_in(rest)
    when, rest = wanted_date(rest, english=language == "en")
    index = next((name for name, topic in _INDEXES.items() if topic.search(folded)), None)
    terse = not re.search("[a-z]", _FILLER.sub(" ", rest))
    unknown = re.search("[a-z]", _KNOWN.sub(" ", rest)) or (when and _NEGATION.search(rest))
    lasting = bool(_PREFERS.search(folded)) and not (flight or (when and not pnr))

    intent: Intent = "other"
    # "Is the morning flight direct?" names a flight, and does not ask for it.
    wants = trip and not index and bool(_WANTS.search(folded) or "?" not in folded)
    browses = (when or hours) and not (index or changes) and _ANYTHING.search(folded)
    if _PUTS_OFF.search(folded) and not pnr:  # "I'll decide in the morning" names no flight.
        return Wish(text, intent, language, whole=message.strip())
    if shift and not index:
        intent = "change"
    elif (_FLIGHTS.search(folded) and not (changes and pnr)) or browses:
        intent = "flights"
    elif _GIVES_UP.search(folded) or (
        (when or flight or pnr) and not (changes or index) and cues.gives_up(text)
    ):
        intent = "no"
    elif (when or flight) and (changes or pnr or terse or wants):
        intent = "change"
    elif lasting and not pnr:
        intent = "preference"
    elif index and _ASKS.search(folded):
        intent = "question"
    elif pnr or (changes and trip) or (hours and (changes or terse or wants)):
        intent = "change"
    elif answer == "refusal" and len(text) <= _SHORT_CHARS:
        intent = "no"
    elif answer == "other" and _SOUNDS_WILLING.match(folded):
        intent = "politeness"
    route = _ROUTE.search(text)
    ends = (route[1], route[2]) if route else None
    return Wish(
        text,
        intent,
        language,
        pnr,
        flight,
        when,
        hours,
        shift,
        ends,
        index,
        lasting,
        message.strip(),
        bool((when or flight) and not pnr and unknown),
    )
