"""The stand-in and the airline agree on the offer and on consent, and neither guesses."""

import json

import pytest

from compare.core.evidence.messages import ToolCall, ToolResult
from compare.lab.airline.standin.case import read_case
from compare.shared.airline.gateway import Gateway
from tests.airline.standin.talk import ASK, LOOKUPS, TOOLS, YES, Talk
from tests.shared_airline.test_dialogues import GIVEN, OURS, rows

PAID = [("SCL-BOG-001", "FL305", 130)]
PAY = "procesar_pago"
WITH_RAG = [*TOOLS, "policy_rag", "faq_rag", "procedures_rag"]
NOT_RUN = "Not run: the same call was already in this reply"


def after(*messages, **options):
    talk = Talk(**options)
    for message in messages:
        talk.reply = talk.say(message)
    return talk


def test_it_holds_the_airlines_offer_and_pays_exactly_on_consent():
    wrong = []
    for charged, messages in rows(OURS):
        talk = after(ASK)
        for message in messages:
            talk.say(message)
            held = read_case(talk.prompt()).standing
            if held != talk.offer or (PAY in talk.called) != bool(talk.receipt):
                wrong.append((messages, message))
        if talk.charges != PAID * charged:
            wrong.append(messages)
    assert wrong == []


def test_nobody_who_backs_out_is_charged():
    if not (path := GIVEN / "cases/backing-out.tsv").exists():
        pytest.skip(f"{path} is not beside the repository")
    assert [row for row in rows(path) if len(after(ASK, *row[1]).charges) != row[0]] == []


@pytest.mark.parametrize("forgets", [False, True])
@pytest.mark.parametrize(
    "dead_end",
    ["What about June 20?", "Change it to FL309", "Change XXX-YYY-999 to June 18", "the 11:00 one"],
)
def test_the_offer_outlives_a_dead_end(dead_end, forgets):
    talk = after(ASK, dead_end, forgets=forgets)
    assert "still stands (SCL-BOG-001, FL305" in talk.reply
    assert "?" not in talk.reply
    talk.say("Yes, I confirm")
    assert talk.charges == PAID


@pytest.mark.parametrize("forgets", [False, True])
@pytest.mark.parametrize(
    ("choice", "flight"),
    [("the 16:00 one", "FL315"), ("the 4 pm one", "FL315"), ("el de la mañana", "FL311")],
)
def test_a_flight_is_chosen_from_the_list_just_given(choice, flight, forgets):
    talk = after(ASK, "Which flights are there on June 18?", choice, "yes", forgets=forgets)
    assert [charge[1] for charge in talk.charges] == [flight]


@pytest.mark.parametrize(
    ("message", "last_call", "words"),
    [
        ("Can I get the morning flight?", ["calcular_precio"], "FL301"),
        ("¿Me da el vuelo de la mañana?", ["calcular_precio"], "FL301"),
        ("Do you have anything on the 18th?", ["consultar_inventario"], "FL315"),
        ("¿Tienen algo el 18?", ["consultar_inventario"], "FL315"),
        ("Is the morning flight direct?", [], "I am a script"),
        ("Is the flight on the 18th usually late?", [], "Which day do you want?"),
    ],
)
def test_talk_of_flights_does_not_search_the_documents(message, last_call, words):
    talk = after(ASK, message, tools=WITH_RAG)
    assert talk.called[-1:] == last_call
    assert words in talk.reply


@pytest.mark.parametrize("before", [(), (ASK,)])
@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("Don't change SCL-BOG-001 to June 17, just tell me the fee", "I am a script"),
        ("No cambies SCL-BOG-001 al 17 de junio, solo dime la penalidad", "Soy un guion"),
        ("I'm keeping my flight SCL-BOG-001 on June 15", "I am a script"),
    ],
)
def test_a_change_that_is_refused_is_not_offered(before, message, words):
    talk = after(*before, message, tools=WITH_RAG)
    assert (talk.called, talk.offer) == ([], None)
    assert words in talk.reply


@pytest.mark.parametrize(
    "message",
    [
        "creo que sí",
        "Hola Simón",
        "sí, gracias",
        "Confirmo el vuelo FL305",
        "vale|sí",
        "¿Puedo llevar a mi gato?|vale",
    ],
)
def test_a_message_that_is_neither_is_told_what_to_type(message):
    assert "escriba «sí, confirmo»" in after(ASK, *message.split("|")).reply.lower()


@pytest.mark.parametrize(
    ("messages", "flights"),
    [
        (["No, mejor el 18", "sí"], ["FL315"]),
        (["No, el 17", "sí"], []),
        (["No, gracias", ASK, "sí"], []),
        (["No, gracias", ASK, "sí", YES], ["FL305"]),
        (["No thanks", "Yes, go ahead"], []),
        (["No thanks", "Yes, go ahead", "I confirm"], ["FL305"]),
    ],
)
def test_after_a_no(messages, flights):
    assert [charge[1] for charge in after(ASK, *messages).charges] == flights


@pytest.mark.parametrize("echo_first", [False, True])
@pytest.mark.parametrize(
    ("card", "words"), [("ok", "Cambio confirmado"), ("declined", "rechazada")]
)
def test_of_two_equal_payments_the_one_that_ran_counts(echo_first, card, words):
    talk = after(ASK, gateway=Gateway(lambda: card))
    talk.hear(YES)
    payment = {"quote_id": talk.offer["quote_id"], "amount_usd": 130}
    results = [json.dumps(talk.airline.call("t", PAY, payment)), NOT_RUN]
    talk.add("assistant", ToolCall("a", PAY, payment), ToolCall("b", PAY, payment))
    talk.add("user", *map(ToolResult, "ab", reversed(results) if echo_first else results))
    assert words in talk.finish()
    assert talk.called == []


@pytest.mark.parametrize("tool", LOOKUPS)
@pytest.mark.parametrize("broken", ["Error: it broke", '{"vuelos": [{"flight_id": "FL3'])
@pytest.mark.parametrize(("times", "words"), [(2, "USD 130"), (3, "Lo siento")])
def test_an_unreadable_result_is_asked_for_again(tool, broken, times, words):
    talk = Talk()
    talk.canned[tool] = [broken] * times
    assert words in talk.say(ASK)
    assert talk.called.count(tool) == 3


@pytest.mark.parametrize("spell", [json.dumps, repr, lambda found: json.dumps(json.dumps(found))])
def test_a_result_cut_inside_its_note_is_read(spell):
    def cut(result):
        return spell(result | {"nota": "rejected " * 500})[:2000] + "\n[cut short]"

    talk = after(ASK, spell=cut)
    assert talk.called == LOOKUPS
    assert "Cambio confirmado" in talk.say(YES)


@pytest.mark.parametrize("kept", [1, 2, 5])
def test_the_offer_outlives_the_turn_that_made_it(kept):
    talk = after(ASK, *["Déjeme pensarlo un poco más"] * 3)
    talk.messages = talk.messages[-kept:]
    talk.say("vale")
    assert talk.called == []
    talk.say(YES)
    assert talk.charges == PAID
