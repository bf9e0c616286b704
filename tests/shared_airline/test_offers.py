from decimal import Decimal

from tests.shared_airline.steps import accepted, approve, offered, pay, quote


def test_a_quote_id_depends_on_the_thread_and_the_total(airline):
    first = quote(airline)["quote_id"]
    assert quote(airline)["quote_id"] == first
    assert quote(airline, thread="other")["quote_id"] != first
    airline.set_flight("FL305", price_usd=Decimal(296))
    assert quote(airline)["quote_id"] != first


def test_the_offer_is_the_cheapest_quote(airline):
    _, cheapest, _ = (quote(airline, flight) for flight in ("FL301", "FL305", "FL311"))
    assert airline.end_turn("t") == (cheapest, None)


def test_the_offer_is_the_cheapest_of_those_tried(airline):
    _, middle, dearest = (quote(airline, flight) for flight in ("FL305", "FL301", "FL311"))
    assert approve(airline, dearest) == approve(airline, middle) == "pending"
    assert airline.end_turn("t")[0] == middle


def test_a_yes_before_the_offer_is_shown_gives_nothing(airline):
    quoted = quote(airline)
    airline.hear("t", "sí")
    assert pay(airline, quoted)["code"] == "no_consent"


def test_consent_is_for_the_offer_that_stood_when_it_was_heard(airline):
    offer = accepted(airline)
    cheaper = quote(airline, "FL291")
    assert (approve(airline, cheaper), approve(airline, offer)) == ("pending", "yes")
    airline.end_turn("t")
    assert pay(airline, cheaper)["code"] == "no_consent"


def test_consent_lapses_with_the_next_message_but_the_offer_stands(airline):
    offer = accepted(airline)
    airline.end_turn("t")
    airline.hear("t", "¿A qué hora sale?")
    assert pay(airline, offer)["code"] == "no_consent"
    assert airline.end_turn("t")[0] == offer


def test_settling_a_paused_call_does_not_revive_a_declined_offer(airline):
    offer = offered(airline)
    airline.hear("t", "No, gracias")
    assert approve(airline, offer) == "pending"
    assert airline.end_turn("t") == (None, None)
    assert not airline.hear("t", "vale")


def test_settling_a_paused_call_does_not_outrank_a_change_of_mind(airline):
    first = offered(airline)
    airline.hear("t", "Mejor el de la mañana")
    approve(airline, first)
    second = quote(airline, "FL301")
    assert airline.end_turn("t")[0] == second


def test_trying_an_earlier_quote_makes_it_the_offer_again(airline):
    first = offered(airline)
    offered(airline, "FL301")
    airline.hear("t", "Mejor el primero")
    approve(airline, first)
    assert airline.end_turn("t")[0] == first


def test_a_risen_price_is_approved_refused_and_offered_anew(airline):
    offer = offered(airline)
    airline.set_flight("FL305", price_usd=Decimal(315))
    assert approve(airline, offer) == "no"
    airline.hear("t", "sí")
    assert approve(airline, offer) == "yes"
    assert pay(airline, offer)["code"] == "stale"
    dearer = quote(airline)
    assert pay(airline, dearer)["code"] == "no_consent"
    assert airline.end_turn("t")[0]["total_usd"] == 150


def test_an_offer_that_no_longer_holds_is_withdrawn(airline):
    offered(airline)
    airline.set_flight("FL305", seats=0)
    airline.hear("t", "hola")
    assert airline.end_turn("t") == (None, None)
