import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compare.shared.airline.catalog import load_catalog
from compare.shared.airline.desk import Airline
from compare.shared.tools import FLIGHT_TOOLS
from tests.shared_airline.steps import accepted, pay, quote, seats


def test_the_reference_case(airline):
    booking = airline.call("t", "consultar_reserva", {"pnr": " scl-bog-001 "})
    assert booking == {
        "pnr": "SCL-BOG-001", "pasajero": "Ana García", "vuelo": "LA501", "fecha": "2026-06-15",
        "origen": "SCL", "destino": "BOG", "fare_class": "ECONOMY_FLEX",
        "route_type": "internacional", "precio_pagado_usd": 215,
    }  # fmt: skip
    rule = airline.call("t", "consultar_politica", booking)
    assert (rule["penalidad_usd"], rule["fuente"]) == (50, "fare-rules-2026#§3.2")
    search = {"origin": "SCL", "destination": "BOG", "date": "2026-06-17"}
    flights = airline.call("t", "consultar_inventario", search)["vuelos"]
    assert [(f["flight_id"], f["salida"], f["precio_usd"]) for f in flights] == [
        ("FL305", "14:45", 295),
        ("FL301", "08:30", 320),
    ]
    offer = accepted(airline)
    assert (offer["penalty_usd"], offer["fare_difference_usd"], offer["total_usd"]) == (50, 80, 130)
    receipt = pay(airline, offer)
    assert airline.end_turn("t") == (None, receipt)
    assert [(c.flight_id, c.amount_usd) for c in airline.charges()] == [("FL305", 130)]
    moved = airline.call("t", "consultar_reserva", booking)
    assert (moved["vuelo"], moved["fecha"], moved["precio_pagado_usd"]) == (
        "FL305",
        "2026-06-17",
        295,
    )
    assert (seats(airline, "2026-06-17")["FL305"], seats(airline, "2026-06-15")["LA501"]) == (7, 7)
    events = [event["event"] for event in airline.audit()]
    assert events == ["quoted", "offer_made", "consent_given", "attempt", "charged"]


@pytest.mark.parametrize(
    ("pnr", "flight", "code"),
    [
        ("XXX-YYY-999", "FL305", "unknown_booking"),
        ("SCL-BOG-003", "FL305", "not_changeable"),
        ("SCL-BOG-001", "FL000", "unknown_flight"),
        ("SCL-BOG-001", "FL309", "no_seat"),
        ("SCL-BOG-001", "LA501", "same_flight"),
        ("SCL-BOG-001", "FL410", "wrong_route"),
        ("SCL-BOG-001", "LA495", "past_date"),
        ("SCL-BOG-008", "FL305", "past_date"),
        (None, "FL305", "bad_argument"),
    ],
)
def test_business_problems_are_results(airline, pnr, flight, code):
    assert quote(airline, flight, pnr)["code"] == code


def test_a_day_without_flights_and_a_day_gone(airline):
    search = {"origin": "SCL", "destination": "BOG", "date": "2026-06-20"}
    assert airline.call("t", "consultar_inventario", search) == {"vuelos": []}
    assert airline.call("t", "consultar_inventario", {"date": "2026-06-08"})["code"] == "past_date"


def test_a_cheaper_flight_costs_the_penalty_alone(airline):
    quoted = quote(airline, "FL291")
    assert (quoted["fare_difference_usd"], quoted["total_usd"]) == (0, 50)


def test_cents_are_exact(edit):
    edit("reservas", 1, precio_pagado_usd=294.8)
    airline = Airline(load_catalog(edit("politica", 6, penalidad_usd=0.1)))
    offer = accepted(airline)
    assert offer["total_usd"] == 0.3
    assert pay(airline, offer, amount_usd=0.1 + 0.2)["code"] == "wrong_amount"
    assert pay(airline, offer)["amount_usd"] == 0.3


_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters())
    | st.sampled_from(["SCL-BOG-001", "FL305", "2026-06-17", "\ud800", "sNaN", "1e999999999"]),
    lambda inner: st.lists(inner, max_size=2),
    max_leaves=2,
)  # fmt: skip


@given(st.sampled_from(FLIGHT_TOOLS), st.data())
def test_no_argument_makes_a_tool_raise(catalog, tool, data):
    names = [name for name in tool.__annotations__ if name != "return"]
    arguments = data.draw(st.fixed_dictionaries(dict.fromkeys(names, _VALUES)) | _VALUES)
    airline = Airline(catalog)
    result = airline.call("t", tool.__name__, arguments)
    assert json.loads(json.dumps(result, ensure_ascii=False).encode()) == result
    assert airline.approve("t", tool.__name__, arguments).answer == "no"
