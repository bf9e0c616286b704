import pytest

from compare.shared.airline import offers
from compare.shared.airline.desk import Airline
from compare.shared.airline.gateway import Gateway
from tests.shared_airline.steps import accepted, approve, pay, seats


def test_paying_again_returns_the_first_receipt_and_no_offer(airline):
    offer = accepted(airline)
    receipt = pay(airline, offer)
    airline.end_turn("t")
    airline.hear("t", "sí")
    assert airline.end_turn("t") == (None, None)
    assert approve(airline, offer) == "yes"
    assert pay(airline, offer) == receipt
    assert airline.end_turn("t") == (None, receipt)
    assert [attempt.outcome for attempt in airline.attempts()] == ["charged", "replayed"]
    assert [attempt.outcome for attempt in airline.attempts(after=1)] == ["replayed"]
    assert len(airline.charges()) == 1


@pytest.mark.parametrize("amount", [129.99, 130.001, -130, True, None, "mucho", float("nan")])
def test_another_amount_is_refused_and_recorded(airline, amount):
    offer = accepted(airline)
    assert approve(airline, offer, amount_usd=amount) == "no"
    assert pay(airline, offer, amount_usd=amount)["code"] == "wrong_amount"
    assert [(a.amount_usd, a.pnr) for a in airline.attempts()] == [(str(amount), "SCL-BOG-001")]


def test_another_thread_cannot_use_a_quote_or_see_its_receipt(airline):
    offer = accepted(airline)
    pay(airline, offer)
    assert approve(airline, offer, "other") == "no"
    assert pay(airline, offer, "other")["code"] == "unknown_quote"


def test_a_booking_changed_on_another_thread_is_stale(airline):
    mine, theirs = accepted(airline), accepted(airline, "FL301", thread="other")
    pay(airline, theirs, "other")
    assert pay(airline, mine)["code"] == "stale"


def test_a_failure_halfway_leaves_nothing_behind(airline, monkeypatch):
    offer, before = accepted(airline), seats(airline, "2026-06-17")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(offers, "note", lambda *_, **__: 1 / 0)  # The payment's last write.
        pay(airline, offer)
    assert (airline.charges(), seats(airline, "2026-06-17")) == ([], before)
    assert "receipt_id" in pay(airline, offer)


def test_a_declined_card_is_not_retried_and_the_offer_stands(catalog):
    airline = Airline(catalog, gateway=Gateway(iter(["declined", "ok"]).__next__))
    offer = accepted(airline)
    assert pay(airline, offer)["code"] == "declined"
    assert airline.end_turn("t") == (offer, None)
    airline.hear("t", "sí, confirmo")
    assert pay(airline, offer)["amount_usd"] == 130


def test_the_breaker_opens_after_three_tries_and_closes_later(catalog):
    responses, now = ["down"] * 5 + ["ok"], [0]
    airline = Airline(catalog, gateway=Gateway(lambda: responses.pop(0), lambda: now[0]))
    offer = accepted(airline)
    assert pay(airline, offer)["code"] == "unavailable"
    now[0] = 29.9
    assert pay(airline, offer)["code"] == "circuit_open"
    assert (len(responses), airline.end_turn("t")) == (3, (offer, None))
    now[0] = 30
    assert pay(airline, offer)["amount_usd"] == 130
