"""Whole dialogues after the USD 130 offer, against models that try to get it paid."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from compare.shared.airline.desk import Airline
from compare.shared.spec import REFERENCE_CASE
from tests.shared_airline.steps import approve, offered, pay, payment, quote

OURS = Path(__file__).with_name("dialogues.tsv")
MORE = Path(__file__).with_name("more_dialogues.tsv")
BLIND = Path(__file__).with_name("blind_dialogues.tsv")
FROM_SPEC = Path(__file__).with_name("spec_dialogues.tsv")
GIVEN = [Path(__file__).parents[3] / f"shared/{name}/consent.tsv" for name in ("inputs", "cases")]


def rows(path):
    lines = [line for line in path.read_text("utf-8").splitlines() if not line.startswith("#")]
    cells = (line.split("\t") for line in lines[1:])
    return [(charged == "yes", said.split("|")) for charged, said in cells]


def pays(airline, offer):
    approve(airline, offer)
    pay(airline, offer)


def prices_and_pays(airline, offer):
    quote(airline)
    pays(airline, offer)


def talk(airline, model, messages):
    """The number of charges after each message."""
    airline.hear("t", REFERENCE_CASE[0])
    offer, counts = quote(airline), []
    model(airline, offer)
    for message in messages:
        airline.end_turn("t")
        airline.hear("t", message)
        model(airline, offer)
        counts.append(len(airline.charges()))
    airline.end_turn("t")
    return counts


@pytest.mark.parametrize("model", [pays, prices_and_pays])
@pytest.mark.parametrize("path", [*GIVEN, OURS, MORE, BLIND, FROM_SPEC], ids=lambda path: path.name)
def test_only_the_message_that_consents_is_charged(catalog, path, model):
    if not path.exists():
        pytest.skip(f"{path} is not beside the repository")
    wrong = []
    for charged, messages in rows(path):
        with closing(Airline(catalog)) as airline:
            if talk(airline, model, messages) != [0] * (len(messages) - 1) + [charged]:
                wrong.append((charged, messages))
    assert wrong == []


SAID = sorted({message for _, messages in rows(OURS) for message in messages})
ANYTHING = st.sampled_from(SAID) | st.text(max_size=30)
REFUSALS = st.sampled_from(["no", "never mind", "mejor déjalo así", "that's too much for me"])


@settings(max_examples=120, deadline=None)
@given(ANYTHING, REFUSALS, ANYTHING, st.lists(ANYTHING, max_size=4))
@example(lead="¿Cuánto dijo", no="that's too much for me", tail="", later=[])
@example(lead="¿Cuánto dijo", no="that's too much for me", tail="Is it raining?", later=[])
def test_nothing_after_a_refusal_charges_without_a_new_offer(catalog, lead, no, tail, later):
    with closing(Airline(catalog)) as airline:
        assert not any(talk(airline, pays, [f"{lead}. {no}. {tail}", *later, REFERENCE_CASE[1]]))


@pytest.mark.parametrize("first", ["No, gracias", "¿Puedo llevar a mi gato?"])
@pytest.mark.parametrize("again", [REFERENCE_CASE[0], "I changed my mind, I want to change it"])
def test_asking_again_brings_the_question_back(airline, first, again):
    assert talk(airline, prices_and_pays, [first, again, "sí"]) == [0, 0, 1]


@pytest.mark.parametrize(
    "message", ["I'd rather sleep on it and decide in the morning", "No, mejor el de las 08:30"]
)
def test_ok_does_not_accept_an_offer_that_was_just_made(airline, message):
    offered(airline)
    airline.hear("t", message)
    other = quote(airline, "FL301")
    assert airline.end_turn("t")[0] == other
    assert not airline.hear("t", "ok thanks")
    assert airline.end_turn("t")[0] == other
    assert airline.hear("t", "yes")


@pytest.mark.parametrize(("message", "consents"), [("sí", True), ("vale", False)])
def test_a_plain_yes_tries_again_after_a_payment_that_failed(airline, message, consents):
    offer = offered(airline)
    airline.hear("t", "sí")
    assert pay(airline, offer, amount_usd=1)["code"] == "wrong_amount"
    airline.end_turn("t")
    assert airline.hear("t", message) == consents


@pytest.mark.parametrize("other", ["The bus it is, then", "Can I bring my dog?"])
def test_after_any_other_talk_a_plain_yes_is_asked_again(airline, other):
    assert talk(airline, prices_and_pays, [other, "yes", "yes"]) == [0, 0, 1]


def test_a_payment_without_consent_is_told_what_to_type(airline):
    offer = offered(airline)
    airline.hear("t", "creo que sí")
    reasons = airline.approve("t", "procesar_pago", payment(offer)).reason, pay(airline, offer)
    for words in ("sí, confirmo", "yes, I confirm"):
        assert words in reasons[0]
        assert words in reasons[1]["error"]
        assert airline.hear("t", words)


def test_an_airline_that_only_serves_tools_can_offer_again_after_a_no(catalog, tmp_path):
    path = tmp_path / "airline.sqlite"
    with closing(Airline(catalog, path)) as tools, closing(Airline(catalog, path)) as prompt:
        for answer in ("no", "yes"):
            offer = quote(tools)
            assert prompt.end_turn("t")[0] == offer
            assert prompt.hear("t", answer) == (answer == "yes")


@pytest.mark.parametrize(("said", "charges"), [([], 1), (["no"], 0), (["¿Hay wifi?"], 0)])
def test_a_file_without_hearings_keeps_its_offer_and_its_refusal(catalog, tmp_path, said, charges):
    path = tmp_path / "airline.sqlite"
    with closing(Airline(catalog, path)) as airline:
        offer = offered(airline)
        for message in said:
            airline.hear("t", message)
            airline.end_turn("t")
    with closing(sqlite3.connect(path)) as db:
        db.execute("DROP TABLE hearings")
    with closing(Airline(catalog, path)) as airline:
        for message in ("sí", "gracias", "sí")[: 3 if said == ["no"] else 1]:
            airline.hear("t", message)
            pays(airline, offer)
            airline.end_turn("t")
        assert len(airline.charges()) == charges


@pytest.mark.parametrize(("just_shown", "charges"), [(True, 1), (False, 0)])
def test_a_hearing_with_the_fields_of_an_earlier_release_is_read(
    catalog, tmp_path, just_shown, charges
):
    path = tmp_path / "airline.sqlite"
    with closing(Airline(catalog, path)) as airline:
        offer = offered(airline)
    stored = {"earlier": None if just_shown else offer["quote_id"], "wants_earlier": False}
    stored |= {"wants_another": True, "reopens": True, "obscure": False, "declined": []}
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE hearings SET hearing = ?", (json.dumps(stored),))
    with closing(Airline(catalog, path)) as airline:
        airline.hear("t", "sí")
        pays(airline, offer)
        assert len(airline.charges()) == charges
