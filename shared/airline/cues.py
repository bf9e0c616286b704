"""Signs that the passenger backs out, which withdraws the offer.

No list of them is complete, and no charge rests on this one: a refusal that it misses leaves an
offer that only a confirmation pays.
"""

import re

from .spellings import fold


def _any(alternatives: str) -> re.Pattern[str]:
    """Whole words. Lines are alternatives too."""
    listed = "|".join(line.strip() for line in alternatives.strip().splitlines())
    return re.compile(rf"\b(?:{listed})\b", re.MULTILINE)


_SECOND_THOUGHTS = _any(r"""
    (?:ive |i )?changed my mind|on second thoughts?|cambie de (?:opinion|idea)|pensandolo \w+
""")
_ANYWHERE = _any(r"""
    never ?mind|nvm|forget (?:it|that|about|the)|scratch that|disregard|drop (?:it|the)|leave it
    (?:keep|keeping) (?:my|the) (?:original |current )?(?:flight|booking)|stick(?:ing)? with
    olvid(?:a|e|emos)lo|dej(?:a|e|emos|ar)lo|lo dejamos|desisto|me arrepenti
""")
_IN_A_STATEMENT = _any(r"""
    (?:dont|not|never|wont|cant) (?:\w+ ){0,2}(?:want|need\w*|chang\w+|charge|pay|afford|do|bother)
    no (?:\w+ ){0,2}(?:quiero|necesito|cambi\w+|cobr\w+|pag\w+|hagas?|interesa|alcanza|sirve)
    (?:dont|not|cant|no) (?:accept|agree|confirm|acepto|confirmo|estoy de acuerdo)|mejor no|ya no
    rather not|lets not|not (?:now|interested)|no way|no good|against it|hold off|thanks anyway
    (?:ill|i will) pass|declin(?:e|ing)|cancel(?:a|e|o|ar|alo)?|rechazo|^paso|, paso|ni hablar
    too (?:much|expensive|pricey)|(?:muy|demasiado) caro|carisimo|mas de lo que|more than i
    keep(?:ing)? (?:it|the \d+\w*)|leave my|as it is|the original|(?:vuelo|fecha) original
    me quedo con (?:mi|el mio)|nos quedamos|mantener|como estaba|me equivoque|compre otro
""")
_NO = re.compile(
    r"(?:^|[.,;!¡…] ?)(?:no|nope|nah|(?:por )?ahora no|claro que no)"
    r"(?: (?:thanks|thank you|gracias|por ahora)\b| ?(?:$|[.,;!…]))|[👎❌🚫]",
    re.MULTILINE,
)
_QUESTION = re.compile(r"¿[^.!?\n]{0,300}\??|[^.!?¿\n]{0,300}\?")
_CHANGE = _any(r"\w*\d\w*|cambi\w+|vuelo|oferta|reserva|chang\w+|move|flight|offer|book\w*")


def gives_up(message: str) -> bool:
    """It wants no change at all. "Can I cancel later?" only asks."""
    return _gives_up(_plain(message))


def backs_out(message: str) -> bool:
    """It does not want this offer. "No, the 18th" may want another."""
    text = _plain(message)
    return bool(_NO.search(text) or _SECOND_THOUGHTS.search(text)) or _gives_up(text)


def speaks_of_a_change(message: str) -> bool:
    return bool(_CHANGE.search(_plain(message)))


def _gives_up(text: str) -> bool:
    statements = _QUESTION.sub(".", text) if "?" in text or "¿" in text else text
    return bool(_ANYWHERE.search(text) or _IN_A_STATEMENT.search(statements))


def _plain(message: str) -> str:
    """Lower case, without accents, apostrophes or drawn-out letters."""
    text = re.sub("['’`]", "", fold(message.replace("´", "'")))
    return re.sub(r"([a-z])\1{2,}", r"\1", re.sub(r"[^\S\n]+", " ", text).strip())
