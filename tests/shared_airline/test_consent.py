"""The phrases are model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.airline.consent import is_plain_no, is_plain_yes


def table(text):
    return [cell.strip() for line in text.strip().splitlines() for cell in line.split("|")]


YESES = table("""
    Sí, confirmo el cambio | si confirmo el cambio | SÍ | si | Siii!! | sí, por favor | vale | ya
    Vale, gracias | ¡Dale! | dale nomás | dale no más | de acuerdo | Estoy de acuerdo con el cambio
    Claro que sí | por supuesto | ¡Cómo no! | confirmo | lo confirmo | Confirmado. | acepto
    acepto el precio | adelante | Adelante con el cambio | está bien | si esta bien | sí, está bien
    si esta bien gracias | me parece bien | me sirve | perfecto, hazlo | sí, cámbialo | procede
    proceda con el pago | Sí, puedes proceder | sí, quiero hacer el cambio | listo | ya po | de una
    bueno, dale | sí señor | correcto | okey | confirmo y acepto | sí y gracias | hagámoslo
    Sí, no hay problema | sí, cóbralo a mi tarjeta | Sí, confirmo el cambio de vuelo | venga, va
    yes | Yes please | YES! | yesss | yeah | yep | ok | O.K. | okay, thanks | sure | sure thing
    Yes, I confirm the change | I agree | confirm | go ahead | Go ahead and book it | please do
    yes, go ahead with the change | sounds good | Sounds good to me! | that works for me | do it
    let's do it | Let’s do it | That's fine | absolutely | of course | alright then | proceed
    I'll take it | yes, charge my card | no problem | Perfect, thank you so much | deal | 👍 | 👍🏽
    sí ✅ | "sí" | Yes, that would be great | sí, confirmo los 130 | acepto, USD 130 | yes, $130.00
    ok 130 dólares | sí, el FL305 | Yes, confirm flight FL305 | sí, 130usd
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


def is_yes(message):
    return is_plain_yes(message, 130_00, "FL305")


def test_everyday_yeses():
    assert [message for message in YESES if not is_yes(message) or is_plain_no(message)] == []


def test_everyday_noes():
    assert [message for message in NOES if is_yes(message) or not is_plain_no(message)] == []


def test_near_misses_are_neither():
    assert [message for message in NEITHER if is_yes(message) or is_plain_no(message)] == []


@pytest.mark.parametrize("message", ["", "  \n", "sí " * 200], ids=["empty", "blank", "long"])
def test_nothing_and_too_much_are_not_a_yes(message):
    assert not is_yes(message)


def test_a_small_bare_number_may_be_a_date():
    assert not is_plain_yes("sí, el 25", 25_00)
    assert is_plain_yes("sí, USD 25", 25_00)


@given(st.sampled_from(YESES), st.sampled_from(["?", ", no", " pero", " if", " not", " 99"]))
def test_a_doubt_after_any_yes_undoes_it(yes, doubt):
    assert not is_yes(yes + doubt)


@given(st.text())
def test_no_text_is_both(message):
    assert not (is_yes(message) and is_plain_no(message))
