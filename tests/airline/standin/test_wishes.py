"""A wish holds until it is changed, and the stand-in says when it cannot be met."""

import pytest

from compare.core.evidence.messages import Text
from compare.lab.airline.standin.case import read_case
from compare.lab.airline.standin.summaries import summarise
from tests.airline.standin.talk import ASK
from tests.airline.standin.test_standing_offer import after

MORNING = "Can I get the morning flight?"


@pytest.mark.parametrize("forgets", [False, True])
@pytest.mark.parametrize(
    ("said", "flight"),
    [
        (f"{MORNING}|make it the 18th instead", "FL311"),
        (f"{MORNING}|Change SCL-BOG-001 to June 18", "FL311"),
        (f"{MORNING}|What about June 20?|ok, the 18th", "FL311"),
        (f"{MORNING}|the 18th, any time", "FL315"),
        (f"{MORNING}|Mejor el FL305|Mejor el 18", "FL315"),
        ("Mejor por la mañana|No, el 18", "FL311"),
        ("Mejor el 18|por la mañana", "FL311"),
        (f"{MORNING}|The afternoon flight instead of the morning one", "FL305"),
        (f"{MORNING}|Instead of the morning one, give me the afternoon", "FL305"),
        (f"{MORNING}|el de la tarde en vez del de la mañana", "FL305"),
        (f"{MORNING}|Change from the morning to the afternoon", "FL305"),
        (f"{MORNING}|the 14:45 rather than the 8:30", "FL305"),
        (f"{MORNING}|FL305 instead of FL301", "FL305"),
        (f"{MORNING}|not the morning one", "FL305"),
        (f"{MORNING}|Can I get a later flight?", "FL305"),
        ("the morning one, not the afternoon", "FL301"),
        ("anything but the afternoon", "FL301"),
        ("¿Hay uno más temprano?", "FL301"),
        ("Let's do the 18th", "FL315"),
        ("let’s go with June 18", "FL315"),
        ("Can we do 18th?", "FL315"),
        ("Actually the 18th works better for me", "FL315"),
        ("the 18th, not the 17th", "FL315"),
        ("Vamos con el 18", "FL315"),
        ("Let's do the morning", "FL301"),
    ],
)
def test_the_flight_offered(said, flight, forgets):
    talk = after(ASK, *said.split("|"), forgets=forgets)
    assert talk.offer["flight_id"] == flight
    assert "no flight" not in talk.reply


@pytest.mark.parametrize(
    ("said", "words"),
    [
        ("I want the evening flight", "On 2026-06-17 there is no flight with seats in the evening"),
        ("Mejor por la tarde|Mejor el 19", "El 2026-06-19 no hay un vuelo con asientos por la tar"),
        ("the 8:30 one|make it the 19th", "no flight with seats at the time that you asked for"),
        ("a later flight please", "no flight with seats at the time that you asked for"),
    ],
)
def test_a_wish_that_cannot_be_met_is_said_beside_the_offer(said, words):
    talk = after(ASK, *said.split("|"))
    assert words in talk.reply
    assert talk.offer["flight_id"] in talk.reply


def test_an_offer_that_a_plain_yes_would_not_pay_says_what_to_type():
    assert "Type “yes, I confirm”" in after(ASK, "I want the evening flight").reply
    assert "Type" not in after(ASK, MORNING).reply


def test_a_wish_outlives_a_summary():
    talk = after(ASK, MORNING)
    summary, talk.messages = summarise(read_case(talk.prompt())), []
    talk.add("assistant", Text(summary))
    talk.say("make it the 18th instead")
    assert talk.offer["flight_id"] == "FL311"


@pytest.mark.parametrize(
    "later", ["I'd rather sleep on it and decide in the morning", "Mejor lo decido el viernes"]
)
def test_the_time_of_a_decision_is_no_wish(later):
    talk = after(ASK, later, "ok thanks")
    assert (talk.offer["flight_id"], talk.charges) == ("FL305", [])


@pytest.mark.parametrize("before", [ASK, f"{ASK}|June 20", "Change SCL-BOG-001"])
@pytest.mark.parametrize(
    "said",
    [
        "the 18th? The 17th is too early",
        "Change it to the 18th, I work on the 17th",
        "June 18 or 19",
        "el 18 o el 19",
        "Mejor el 18, el del 19 sale tarde",
        "I can't fly on the 18th",
        "The flight on the 18th is too late",
        "Any date except the 18th",
        "menos el 18",
    ],
)
def test_two_days_or_a_day_in_doubt_get_a_question(before, said):
    talk = after(*before.split("|"), said)
    assert "calcular_precio" not in talk.called
    assert "Which day do you want?" in talk.reply or "¿Qué día quiere?" in talk.reply
    talk.say("2026-06-18")
    assert talk.offer["flight_id"] == "FL315"


@pytest.mark.parametrize("said", ["FL301 or FL311", "Flight FL301 is too early"])
def test_two_flights_or_a_flight_in_doubt_get_a_question(said):
    talk = after(ASK, said)
    assert (talk.called, talk.offer["flight_id"]) == ([], "FL305")
    assert "Type only which" in talk.reply or "Escriba solo cuál" in talk.reply
