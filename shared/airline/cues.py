"""Signs, anywhere in a message, that the passenger backs out or speaks of something else.

Every function takes folded text. Seeing a refusal that is not there costs a new offer, and missing
one may cost money, so the patterns are wide.
"""

import re

from shared.airline.terms import WEEKDAYS


def _any(alternatives: str) -> re.Pattern[str]:
    """Whole words. Lines are alternatives too."""
    listed = "|".join(line.strip() for line in alternatives.strip().splitlines())
    return re.compile(rf"\b(?:{listed})\b")


SECOND_THOUGHTS = _any(r"""
    (?:ive |i have |i |weve |we )?changed? (?:of |my |our )(?:minds?|heart)|on second thoughts?
    (?:he |hemos )?cambi\w+ de (?:opinion|idea|parecer)|pensandolo (?:bien|mejor)
    (?:me )?lo (?:he pensado|pense) mejor|(?:ive |i )reconsidered|having second thoughts
""")
_BACKS_OUT = _any(r"""
    never ?mind|nvm|forget (?:it|that|this|about|the)|scra(?:tch|p)|disregard|call (?:it|this) off
    (?:ill|i will|i|well|gonna|to|hard|a) pass|^pass|skip (?:it|that|this|the change)
    drop (?:it|the)|declin(?:e|ing)|refus\w+|reject\w*|withdraw\w*|revoke|retract|abort|undo
    (?<!non )(?<!a )(?<!it )stop|back(?:ing)? out|take (?:it|that) back
    (?:count me|im|opt|opting) out|against (?:it|the|chang\w+)|hold off|no deal
    (?:keep|keeping|stick|sticking|stay|staying) (?:\w+ ){0,3}(?:flight|booking|ticket|date|plans?)
    (?:keep|keeping|leave|leaving) (?:it|things|everything|what|mine|the \d\w*)|stay(?:ing)? put
    stick(?:ing)? (?:with|to)|stay(?:ing)? (?:with|on)
    leave (?:my|the) (?:flight|booking|reservation)|as (?:it is|is|it was|planned|booked|they are)
    the way it (?:is|was)|unchanged|what i (?:have|had)
    (?:too|so|very|way|bit|pretty|really|thats|its|is) (?:expensive|pricey|steep|high|dear|costly)
    too (?:much|rich)|rip ?off|robbery|scam|outrageous|ridiculous
    (?:over|out of|beyond) my \w*budget
    (?:im|i am|were|we are) (?:good|fine|ok|okay|all set)(?! with| to)|(?:an)?other (?:time|airline)
    (?:dont|do not) (?:want|need) (?:it|that|this)|no l[oa] (?:quiero|necesito|hagas?)|elsewhere
    somewhere else|maybe (?:later|next time)|after all|anymore|no longer|no thanks?
    (?:dont|do not|not|never|wont) (?:\w+ ){0,3}(?:chang\w+|charg\w+|pay|book|proceed|bother|move)
    olvid(?:a|e|en|emos)(?:lo|te|se)?|dej(?:a|e|en|emos)(?:lo|la|melo)|lo dej(?:o|amos|are)|^deja
    dej\w+ (?:asi|todo|el vuelo|mi \w+|la reserva|las cosas)|desist\w+|rechaz[oa]\w*(?<!rechazada)
    anul\w+|declino|retiro|retract\w+|descart\w+|renuncio|deten\w*|arrepi?ent\w+
    (?:echo|marcha) (?:para )?atras|^(?:yo |mejor )?paso(?! a| el| por)|mejor paso
    me (?:quedo|quedare)|nos quedamos|quedarme|me bajo|manten\w+|conserv\w+|sigo con
    como (?:esta|estaba|estan)$|como estaba|tal cual|asi (?:esta|estoy) bien|(?:esta|estoy) bien asi
    asi nomas|(?:lo|el) que (?:ya )?(?:tengo|tenia)|otra (?:ocasion|aerolinea|vez sera)
    (?:muy|demasiado|tan|que|re|super|es|esta|sale) car[oa]|carisimo|demasiado|es mucho
    mucha (?:plata|lana)|mucho dinero|un robo|estafa|abuso|presupuesto
    ni (?:hablar|loco|loca|modo|de \w+|en \w+|ahi)|sera para
    no (?:\w+ ){0,3}(?:cambi\w+|cobr\w+|pag\w+|proced\w+)|no gracias|mejor no|ya no|sin cambios?
    (?:vuelo|fecha|reserva|pasaje) (?:original|actual)
    (?:original|current|existing|old) (?:flight|date|booking|one)
    cancel(?:a|e|o|ar|en|alo|elo|arlo|ado|emos|led|ed)?
    thanks? (?:you )?(?:anyway|though)|gracias (?:igual|igualmente|de todos modos|de todas \w+)
    (?:is|thats|its) a lot$|more than i|mas de lo que|fuera de mi|se me va de|me equivoque|mistake
    wrong (?:booking|flight|date|day)|(?:found|bought|booked) (?:another|a cheaper|a better|one)
    (?:compre|encontre|consegui) (?:otro|uno)|as scheduled|the (?:original|old one)|el original
    drop (?:this|that)|(?:remove|delete|quita|borra|elimina) (?:it|that|eso|the offer|la oferta)
    (?:prefiero|prefer) (?:mi|my) (?:vuelo|flight)|el mio|mejor (?:despues|luego|me espero)
    (?:mejor|veo|dejo) (?:para )?otro dia|en otro momento|dejar(?:lo|la)|por ahora$|for now$
    (?:take|taking) the (?:train|bus)|(?:voy|ir|ire) en (?:bus|tren|auto|coche|carro|autobus)
""")
_NEGATION = _any(r"""
    no+|nop|nope|nah*|naw|nel|nones|nanay|negativo|negative|nada|nunca|jamas|tampoco|ni|ningun[oa]?
    not|never|neither|nothing|none|cannot|(?:do|does|did|ca|wo|would|should|could|is|ai|are)nt
""")
_NO_REFUSAL = _any(r"""
    no (?:lo )?(?:se|sabia|entiendo|entendi|recuerdo|me acuerdo|estoy segur[oa]|hay problema)
    (?:dont|do not|didnt) (?:know|understand|remember|get it)|not (?:sure|certain)
    no (?:problem|worries)|de nada|no mas|why not|por que no|(?:or|o) no|or not|no rush
    havent decided|no (?:me )?he decidido
""")
_SIDE_TOPIC = _any(r"""
    luggage|baggage|bags?|suitcases?|backpack|carry|kg|kilos?|seats?|window|aisle|legroom|meals?
    food|vegetarian|wi ?fi|pets?|cats?|dogs?|lounge|terminal|gate|check ?in|passport|visa|miles
    wheelchair|equipajes?|maletas?|valijas?|mochila|asientos?|ventan\w+|pasillo|comidas?|mascotas?
    gat[oa]|perr[oa]|sala|puerta|pasaporte|millas|silla|name|nombre|apellido|e?mail|correo|invoice
    factura|phone|telefono
""")
_QUESTION = _any(r"""
    ^(?:how|what|whats|when|where|which|who|why)
    ^(?:can|could|does|is|are|will) (?:i|you|it|the|there|that)|^do (?:i|you)
    ^(?:y |pero )?(?:cuant[oa]s?|cuando|donde|cual|puedo|hay|a que)
""")
_FIGURE = _any(rf"""
    \w*\d\w*|{"|".join(WEEKDAYS)}|tomorrow|today|manana|hoy|tarde|noche|temprano|mananas
    (?<!good )(?:morning|afternoon|evening|night)s?|earlier|later one|cheape\w+|barat[oa]
""")
_CHANGE = _any(r"""
    cambi\w+|mover\w*|muev\w+|reprogram\w+|reagend\w+|cotiz\w+|precio|oferta|cuest\w+|primero
    anterior|chang\w+|move|switch|rebook|reschedule|quote|price|offer|cost|first one|previous
    other one|el otro|(?:lo|la) (?:quiero|tomo)|want it|take it|book it|do it|hazlo|hagalo
""")
_SMALL_TALK = _any(r"""
    pensar\w*|pensando|pienso$|consult\w+|pregunt\w+|hablando|hablarlo|espera|espere|moment\w*
    segundo|minuto|revis\w+|a ver|(?:me|to|ill|will) (?:think|ask|check|see|talk)|thinking|think so
    wait|hold on|hang on|second|sec|minute|guess$|guess so|^maybe$|^perhaps$|^quizas?$|^tal vez$
    no se|not sure|dont know|tarjeta|card|^(?:y )?si|si$|yes$|confirm\w*|correct|^hola \w+$
""")
_PLEASANTRY = _any(r"""
    h?m+|eh|um|uh|hola|hello|hi|buen[oa]s (?:dias|tardes|noches)|good (?:morning|afternoon|evening)
    (?:muchas )?gracias|thanks|thank you|please|por favor|ok|okay|vale|bueno|sorry|perdon
""")
_ASKS_THE_RULE = _any(r"(?:can i|if i|to|puedo|si|para) cancel\w*(?! (?:the change|el cambio))")
_REFUSING_SIGNS = re.compile("[👎❌🚫⛔🙅✖🛑❎]")
_SENTENCE = re.compile(r"¿?[^.!?¿;\n]+\??")
_JOINT = re.compile(r"[,:()–—…]| - | (?:but|pero|and|y|so|asi que) ")


def _clauses(text: str) -> list[tuple[str, bool]]:
    """The words of each clause, and whether it is a question."""
    found = []
    for sentence in _SENTENCE.findall(text):
        clauses = [" ".join(re.findall(r"\w+", part)) for part in _JOINT.split(sentence)]
        for n, words in enumerate(clauses, 1):
            marked = sentence.startswith("¿") or (sentence.endswith("?") and n == len(clauses))
            found.append((words, marked or bool(_QUESTION.search(words))))
    return found


def backs_out(text: str) -> bool:
    """It gives up the change in so many words."""
    return bool(_REFUSING_SIGNS.search(text)) or any(
        _BACKS_OUT.search(_without_doubts(words, asks)) for words, asks in _clauses(text)
    )


def _without_doubts(words: str, asks: bool) -> str:
    words = _NO_REFUSAL.sub("-", words)
    if not asks:
        return words
    # "Can I keep my seat on that flight?" and "can I cancel later?" only ask.
    return "" if _SIDE_TOPIC.search(words) else _ASKS_THE_RULE.sub("-", words)


def denies(text: str) -> bool:
    """It says no to something, and that is not luggage or the like."""
    return any(
        _NEGATION.search(_NO_REFUSAL.sub("-", words))
        and not (_SIDE_TOPIC.search(words) or (asks and " " in words))
        for words, asks in _clauses(text)
    )


def names_a_flight(text: str) -> bool:
    """By its code, its booking, its day or its hour."""
    return any(
        _FIGURE.search(words) and not _SIDE_TOPIC.search(words) for words, _ in _clauses(text)
    )


def speaks_of_a_change(text: str) -> bool:
    return names_a_flight(text) or bool(_CHANGE.search(text) and not _SIDE_TOPIC.search(text))


def is_harmless(text: str) -> bool:
    """It is known for something other than a refusal: a question, a pause or a side topic."""
    said = [(words, asks) for words, asks in _clauses(text) if _PLEASANTRY.sub("", words).strip()]
    return all(
        asks or _SIDE_TOPIC.search(words) or _SMALL_TALK.search(words) for words, asks in said[-1:]
    )
