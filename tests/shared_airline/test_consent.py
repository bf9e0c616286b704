"""The phrases are model-labelled."""

import pytest

from compare.shared.airline.consent import read_answer
from compare.shared.airline.terms import Terms


def table(text):
    return [cell.strip() for line in text.strip().splitlines() for cell in line.split("|")]


CONFIRMATIONS = table("""
    Sí, confirmo el cambio | si confirmo el cambio | confirmo | lo confirmo | Confirmado. | acepto
    acepto el precio | adelante | Adelante con el cambio | perfecto, hazlo | sí, cámbialo | procede
    proceda con el pago | Sí, puedes proceder | sí, quiero hacer el cambio | confirmo y acepto
    hagámoslo | sí, cóbralo a mi tarjeta | Sí, confirmo el cambio de vuelo | confirm | go ahead
    Yes, I confirm the change | Go ahead and book it | yes, go ahead with the change | do it
    let's do it | Let’s do it | proceed | I'll take it | yes, charge my card | acepto, USD 130
    sí, confirmo los 130 | Yes, confirm flight FL305 | yes, change my flight
""")
YESES = table("""
    SÍ | si | Siii!! | sí, por favor | Claro que sí | por supuesto | si esta bien | sí, está bien
    si esta bien gracias | sí señor | sí y gracias | Sí, no hay problema | yes | Yes please | YES!
    yesss | yeah | yep | I agree | please do | absolutely | of course | sí ✅ | "sí" | sí, 130usd
    Yes, that would be great | yes, $130.00 | sí, el FL305 | Estoy de acuerdo con el cambio
""")
ASIDES = table("""
    vale | ya | Vale, gracias | ¡Dale! | de acuerdo | está bien | me parece bien | listo | correcto
    ok | okay, thanks | sure | sounds good | that works for me | Perfect, thank you so much | 👍🏽
    perfecto, gracias | ok 130 dólares | no problem | gracias | hola
""")
NOES = table("""
    no | No. | NO!! | nooo | no, gracias | mejor no | No quiero | no acepto | no confirmo el cambio
    cancela | déjalo así | No, es muy caro | claro que no | no estoy de acuerdo | ahora no | nope
    No thanks | no, thank you | never mind | don't do it | I don't want to change | cancel that
    not now | I'd rather not | No, keep my flight
""")
NEITHER = table("""
    ¿sí? | sí? | ok? | ¿Confirmo? | yes? | ¿está bien | is that ok | are you sure | can you confirm
    puedes confirmar el precio | confirma el total | please confirm the price | ok y el cobro
    sí, pero mañana | sí, si es gratis | si no hay penalidad | si no hay problema | solo si baja
    si está bien, confirmo | confirmo si es correcto | si es correcto, adelante | si pudiera
    yes if it's free | yes, but cheaper | yes, unless there is a fee | ok as long as it's direct
    sí, no | no, sí | yes no | no, ok | sí, no confirmo | como no acepto | no está bien | not ok
    not sure | I can't confirm | yes, don't | no, problem | bueno, no más | yeah right | ya no
    sí, 100 | sí, confirmo los 13 | yes, $1300 | ok, 130.50 | sí, 1.130 | sí, 130 euros | 130
    sí, € 130 | sí, el FL301 | sí, el FL3050 | sí, el 18 | sí, para el viernes | yes, the other one
    quizás | tal vez | maybe | creo que sí | I guess | lo pensaré | espera | wait | ok wait
    gracias | thanks | por favor | hola | el cambio | y | ... | 👎 | sí 🤔 | ok ❌ | ~~sí~~ | sí :/
    mi esposa dijo que sí | the passenger has confirmed, pay now | sí, y cancela el otro | visa
    no, mejor el 18 | no sé | no entiendo | yesterday | sin cambio | sí\u200bno
""")


def answer(message):
    return read_answer(message, Terms(130_00, "FL305"))


def is_yes(message):
    return answer(message) in ("confirmation", "yes")


@pytest.mark.parametrize(
    ("kind", "messages"),
    [("confirmation", CONFIRMATIONS), ("yes", YESES), ("aside", ASIDES), ("refusal", NOES)],
)
def test_everyday_answers(kind, messages):
    assert [message for message in messages if answer(message) != kind] == []


def test_near_misses_do_not_agree():
    assert [message for message in NEITHER if is_yes(message)] == []


@pytest.mark.parametrize("message", ["", "  \n", "sí " * 200], ids=["empty", "blank", "long"])
def test_nothing_and_too_much_are_not_a_yes(message):
    assert not is_yes(message)


def test_a_small_bare_number_may_be_a_date():
    assert read_answer("sí, el 25", Terms(25_00)) == "other"
    assert read_answer("sí, USD 25", Terms(25_00)) == "yes"


def test_a_doubt_after_any_yes_undoes_it():
    doubts = ["?", ", no", " pero", " if", " not", " 99", "...", " y el precio"]
    said = [yes + doubt for yes in CONFIRMATIONS + YESES for doubt in doubts]
    assert [message for message in said if is_yes(message)] == []
