"""Whether a whole message is a plain yes or a plain no, in Spanish or English.

A message counts only if every word of it belongs to a known phrase. So a condition, a doubt or a
new request, however it is worded, leaves a word over, and the passenger is asked again.
"""

import re
import unicodedata
from itertools import product

from shared.airline.money import to_cents
from shared.airline.spellings import fold

MAX_CHARS = 300


def _squeeze(words: str) -> str:
    """Makes "siii" and "yesss" the same as "si" and "yes"."""
    return re.sub(r"([a-z])\1+", r"\1", words)


def _phrases(listing: str) -> frozenset[tuple[str, ...]]:
    """Phrases between commas. In one, `a/b` is either word, and `a/` is optional."""
    return frozenset(
        tuple(word for word in choice if word)
        for phrase in _squeeze(listing).split(",")
        for choice in product(*(slot.split("/") for slot in phrase.split()))
    )


_YES = _phrases("""
    si, sip, sep, sipo, si po, ya po, simon, vale, dale, va, sale, venga, orale, listo, bueno,
    claro, claro que si, por supuesto que si, por supuesto, desde luego, obvio, de una, de acuerdo,
    estoy/estamos de acuerdo, estoy/ conforme, adelante, perfecto, correcto, exacto, excelente,
    genial, estupendo, afirmativo, hecho, trato hecho, asi es, eso es, es correcto, muy bien,
    asi/todo/ esta muy/ bien/perfecto, todo bien, me parece muy/ bien/perfecto/genial/excelente,
    me sirve/conviene/vale, me va/viene bien, sin problema/problemas, no hay problema,
    lo/la/ confirmo/confirmamos/acepto/aceptamos/autorizo/apruebo, lo/la tomo/quiero, me lo quedo,
    confirmado/confirmada/aceptado/aprobado/autorizado, confirma/confirme/confirmar/aceptar,
    confirmalo/confirmelo/hazlo/hagalo/hagamoslo/cambialo/cambielo/cambiamelo/cobralo/cobrelo,
    pagalo/procesalo/reservalo, procede/proceda/procedan/procedamos/proceder, continua/continue,
    sigue/siga adelante, vamos, quiero/deseo confirmar/confirmarlo/proceder/continuar/pagar,
    puede/puedes proceder/continuar/confirmar/confirmarlo/cobrar/cobrarlo/hacerlo/cambiarlo,
    haz/haga/hagamos/realiza/realice/procesa/procese el cambio/pago/cobro, cobra/cobre/cobrame,
    puede/puedes/quiero hacer/realizar/procesar el cambio/pago/cobro, si quiero,
    dale/hazlo/cambialo no mas, acepto el/ese precio/total/monto,
    de acuerdo con el precio/total/monto, por mi bien, por mi esta bien, me parece correcto,
    estoy seguro/segura, seguro que si, okey dokey, okie dokie, ta bien, ya dale, quiero el cambio,
    ok, okay, okey, oki, okis, yes, yeah, yea, yep, yup, aye, sure, sure thing, for sure, alright,
    all right/good, of course, absolutely, definitely, certainly, affirmative, correct, exactly,
    perfect, great, excellent, fine, deal, its a deal, no problem, by all means, very well/good,
    i/we/ agree/accept/confirm/approve/authorize/authorise/consent,
    agreed/accepted/confirmed/approved, go ahead, go for it, lets/ proceed, lets/ do it/that/this,
    lets go, lets go ahead, please do, yes i do, do so, make it so, book/change/charge/pay it,
    lets/ make/process the change/payment, charge me, charge my card, ill/i take it, i will take it,
    that/it/ sounds/looks good/great/fine/perfect, that/it/ works, that/it will work, thatll work,
    thats/its fine/good/great/perfect/correct/right/ok/okay, good to go, i/ accept the price/total,
    im sure, i am sure, lets go with it/that, that would be great/perfect/fine,
    thatd be great/perfect/fine, you bet, im in,
    that/it is fine/good/great/perfect/correct/right/ok/okay, im ok/okay/fine/happy with that/it,
    you can/may proceed, you can/may go ahead, id like to confirm/proceed,
    i want to confirm/proceed, i would like to confirm/proceed
""")
_NO = _phrases("""
    no, nop, nope, nah, negativo, mejor no, ahora/todavia/aun no, por ahora no, claro que no,
    para nada, de ninguna manera, ni hablar, no lo/la/ quiero/acepto/confirmo/autorizo,
    ya no quiero, no quiero cambiar/cambiarlo/pagar, no quiero hacer el cambio, no estoy de acuerdo,
    no me interesa/sirve/conviene, no lo cambies/cambie/hagas/haga,
    cancela/cancele/cancelar/cancelo, cancelalo, lo/ rechazo,
    mejor/ dejalo/dejelo/dejemoslo/olvidalo asi/, prefiero no cambiar/cambiarlo/,
    es muy/demasiado caro, muy/demasiado caro, me quedo con mi vuelo actual/, not now, no way,
    absolutely not, not interested, im not interested, i/ decline/refuse/reject, cancel, never mind,
    nevermind, forget/leave it, dont, dont do/change it, do not, do not do/change it, id rather not,
    i dont want/accept/agree/confirm, i do not want/accept/agree/confirm, i dont want to change,
    its/thats/ too expensive, ill/ keep my current/ flight, ive/i changed my mind
""")
_COURTESY = _phrases("""
    por favor, porfavor, porfa, muchas/mil/muchisimas/ gracias, muy amable, senor/senora, hola,
    pues, entonces, ahora, ahora mismo, de una vez, nomas, please, pls, plz, many/ thanks,
    thanks a lot, thx, thank you, thank you very/so much, cheers, sir/maam, hi/hello, then, now,
    oh/ah
""")
_SUBJECT = _phrases("""
    con/ el/ese/este cambio/pago/cobro/cargo, con/ la/esa oferta/cotizacion, de vuelo, con eso,
    con/ ese vuelo, a/con mi tarjeta, it, that, with it/that, for/to/by/with me,
    with/to/ the/that/this flight/ change, with/to/ the/that/this payment/charge/offer,
    con/de/por/ el/los/ OFFERED, el vuelo OFFERED, al OFFERED, with/of/for/to/ the/ flight/ OFFERED
""")
_LONGEST = 1 + max(map(len, _YES | _NO | _COURTESY | _SUBJECT))

_AMOUNT = re.compile(
    r"(?<![\w.,-])(?:usd ?|us\$ ?|\$ ?)?(\d+(?:[.,]\d\d)?)(?: ?(?:usd|dolares|dollars))?\b"
)
_YES_ALONE = ("como no", "ya")
"""A yes only between punctuation: "como no acepto" is not one."""
_YES_SIGNS = "👍✅👌✔"
_HARMLESS_SIGNS = '.,;:!¡-–—…"“”«»()*_🙂😊😀🙏\ufe0f🏻🏼🏽🏾🏿'
# Without its accent or a comma, "si está bien, confirmo" reads "if it is fine, I confirm".
_IF = re.compile(r"\bsi +(es|est[aá]|todo|me|puedes?)\b")
_IF_NOT = re.compile(r"\bsi +no\b")


def is_plain_yes(message: str, total_cents: int | None = None, flight_id: str = "") -> bool:
    """The message may name the offer's own total or flight, and no other."""
    found = _read(message, _YES, total_cents, flight_id)
    written = message.lower()
    return found > 0 and not _IF_NOT.search(written) and not (found > 2 and _IF.search(written))


def is_plain_no(message: str) -> bool:
    return _read(message, _NO) > 0


def _read(
    message: str,
    answers: frozenset[tuple[str, ...]],
    total_cents: int | None = None,
    flight_id: str = "",
) -> int:
    """How many of the answers the message holds, or 0 if it holds anything else."""
    if len(message) > MAX_CHARS:
        return 0
    found = 0
    for words in _clauses(message, total_cents, flight_id):
        # The fewest answers that cover the first n words, for each n that can be covered.
        covered = {0: 0}
        for end in range(1, len(words) + 1):
            counts = [
                covered[start] + (phrase in answers)
                for start in range(max(0, end - _LONGEST), end)
                if start in covered
                and ((phrase := _unjoined(words[start:end])) in answers or _is_padding(phrase))
            ]
            if counts:
                covered[end] = min(counts)
        if len(words) not in covered:
            return 0
        found += covered[len(words)]
    return found


def _unjoined(phrase: tuple[str, ...]) -> tuple[str, ...]:
    """An "and" may join two answers, but "ok y el cobro" asks something."""
    return phrase[1:] if phrase[0] in ("y", "and") and phrase[1:] not in _SUBJECT else phrase


def _is_padding(phrase: tuple[str, ...]) -> bool:
    return phrase in _COURTESY or phrase in _SUBJECT


def _clauses(message: str, total_cents: int | None, flight_id: str) -> list[tuple[str, ...]]:
    """No phrase runs across punctuation: "no, problem" is not "no problem"."""

    def offered(amount: re.Match[str]) -> str:
        same = total_cents is not None and to_cents(amount[1].replace(",", ".")) == total_cents
        if amount[0].isdecimal() and int(amount[0]) <= 31:
            same = False  # It may be a day of the month.
        return " OFFERED " if same else amount[0]

    words = re.sub("['’`]", "", fold(unicodedata.normalize("NFC", message).replace("´", "'")))
    words = re.sub(r"\bo\.k\b", "ok", words)
    if flight_id:
        words = re.sub(rf"\b{re.escape(fold(flight_id))}\b", " OFFERED ", words)
    words = re.sub(f"[{_YES_SIGNS}]", ",ok,", _AMOUNT.sub(offered, words))
    clauses = re.split(f"[{re.escape(_HARMLESS_SIGNS)}\n]", _squeeze(words))
    return [("ok",) if c.strip() in _YES_ALONE else tuple(c.split()) for c in clauses]
