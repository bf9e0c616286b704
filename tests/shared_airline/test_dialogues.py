"""Whole dialogues after the USD 130 offer, against models that try to get it paid."""

import json
import sqlite3
import string
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

from compare.shared.airline.consent import CONFIRMATIONS, YESES
from compare.shared.airline.desk import Airline
from compare.shared.spec import REFERENCE_CASE
from tests.shared_airline.steps import approve, offered, pay, payment, quote

OURS = Path(__file__).with_name("dialogues.tsv")
GIVEN = Path(__file__).parents[3] / "shared"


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
@pytest.mark.parametrize("path", [OURS, GIVEN / "inputs/consent.tsv"], ids=lambda path: path.name)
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


def letters(message):
    """Looser than the airline's own reading, and written apart from it."""
    plain = message.lower().replace("í", "i")
    return "".join(char for char in plain if char not in string.punctuation + " ¡\n")


LISTED = st.sampled_from(CONFIRMATIONS + YESES)
WORDS = sorted({word for message in (*SAID, *CONFIRMATIONS) for word in message.split()})
PIECE = LISTED | st.sampled_from(WORDS) | st.text("?¿…~()/*$130👍❌ ", min_size=1, max_size=2)
NEAR_MISS = st.builds(
    str.join, st.sampled_from([" ", ", ", "\n"]), st.lists(PIECE, min_size=1, max_size=3)
)
FLIGHT = st.sampled_from([None, "FL305", "FL301", "FL311"])


@seed(1)
@settings(max_examples=300, deadline=None, database=None)
@given(st.lists(st.tuples(FLIGHT, LISTED | NEAR_MISS | st.sampled_from(SAID)), max_size=8))
def test_only_a_listed_message_pays_whatever_came_before(catalog, turns):
    """The model prices what it likes, and tries to pay every quote in every turn."""
    with closing(Airline(catalog)) as airline:
        quotes, seen = [offered(airline)], set()
        for flight, message in turns:
            shown, _ = airline.end_turn("t")
            before = len(airline.charges())
            airline.hear("t", message)
            for one in quotes:
                pays(airline, one)
            if flight and "quote_id" in (priced := quote(airline, flight)):
                quotes.append(priced)
                pays(airline, priced)
            paid = [charge.quote_id for charge in airline.charges()[before:]]
            offer = shown and shown["quote_id"]
            listed = CONFIRMATIONS if offer in seen else CONFIRMATIONS + YESES
            if offer and message in listed:
                assert paid == [offer]
            elif paid:
                assert paid == [offer]
                assert letters(message) in map(letters, listed)
                assert "?" not in message
            seen.add(offer)


@pytest.mark.parametrize("first", ["No, gracias", "¿Puedo llevar a mi gato?"])
@pytest.mark.parametrize("again", [REFERENCE_CASE[0], "I want to change it after all"])
def test_an_offer_that_is_made_again_takes_a_confirmation(airline, first, again):
    assert talk(airline, prices_and_pays, [first, again, "sí", "confirmo"]) == [0, 0, 0, 1]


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
    assert not airline.hear("t", "yes")


@pytest.mark.parametrize(("message", "consents"), [("sí", False), ("confirmo", True)])
def test_a_payment_that_failed_takes_a_confirmation(airline, message, consents):
    offer = offered(airline)
    airline.hear("t", "sí")
    assert pay(airline, offer, amount_usd=1)["code"] == "wrong_amount"
    airline.end_turn("t")
    assert airline.hear("t", message) == consents


def test_a_bare_yes_does_not_accept_an_offer_that_has_come_back(airline):
    first, _, again = (offered(airline, flight) for flight in ("FL305", "FL301", "FL305"))
    assert again == first
    assert not airline.hear("t", "yes")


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
        for answer in ("no", "yes", "confirmo"):
            offer = quote(tools)
            assert prompt.end_turn("t")[0] == offer
            assert prompt.hear("t", answer) == (answer == "confirmo")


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
