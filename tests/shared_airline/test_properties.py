"""No schedule charges without consent, twice or for another amount, or sells a seat twice."""

import json
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from compare.shared.airline.desk import Airline
from tests.shared_airline.passenger import YES, play
from tests.shared_airline.steps import seats

PNRS = ["SCL-BOG-001", "SCL-BOG-005", "SCL-BOG-006"]
FLIGHTS = ["FL321", "FL305", "FL291"]  # FL321 has one seat.

QUOTE = st.tuples(st.just("quote"), st.sampled_from(FLIGHTS), st.sampled_from(PNRS))
SAY = st.tuples(st.just("say"), st.sampled_from([YES, "no", "¿sí?", "sí, pero mañana"]))
PAY = st.tuples(st.just("pay"), st.integers(0, 2), st.sampled_from([0, 0, 0, 1, -1]))
PRICE = st.tuples(st.just("price"), st.sampled_from(FLIGHTS), st.sampled_from([200, 295, 400]))
NOISE = st.lists(QUOTE | SAY | PAY | PRICE, max_size=2)
# Loose steps seldom line up into a charge, so a schedule is whole changes with noise in between.
CHANGE = st.builds(
    lambda quote, before, after, pay: [quote, *before, ("say", YES), *after, pay, pay],
    QUOTE, NOISE, NOISE, PAY,
)  # fmt: skip
SCHEDULE = st.lists(CHANGE, min_size=1, max_size=4).map(lambda parts: [s for p in parts for s in p])
LAST_SEAT = [[("quote", "FL321", pnr), ("say", YES), ("pay", 0, 0), ("pay", 0, 0)] for pnr in PNRS]


def check(catalog, airline, seen):
    """`seen` is what each thread's passenger saw, kept apart from the database."""
    first = {}
    for thread, receipts in seen.items():
        for sight in receipts:
            receipt, agreed = sight["receipt"], sight["agreed"]
            if (key := (thread, receipt["quote_id"])) not in first:
                assert agreed and agreed["quote_id"] == receipt["quote_id"]
                assert agreed["total_usd"] == receipt["amount_usd"] == sight["amount"]
            assert first.setdefault(key, receipt) == receipt
    charges = airline.charges()
    assert sorted((c.thread, c.quote_id, float(c.amount_usd)) for c in charges) == sorted(
        (*key, receipt["amount_usd"]) for key, receipt in first.items()
    )
    free = Counter({name: flight.seats for name, flight in catalog.flights.items()})
    seated = {pnr: catalog.bookings[pnr].flight_id for pnr in PNRS}
    for charge in charges:
        assert free[charge.flight_id] > 0
        assert seated[charge.pnr] != charge.flight_id
        free.update({charge.flight_id: -1, seated[charge.pnr]: 1})
        seated[charge.pnr] = charge.flight_id
    for name in (*FLIGHTS, "LA501"):
        assert seats(airline, catalog.flights[name].day).get(name, 0) == free[name]
    for pnr, flight in seated.items():
        assert airline.call("t", "consultar_reserva", {"pnr": pnr})["vuelo"] == flight


@settings(max_examples=150, deadline=None)
@given(st.lists(SCHEDULE, min_size=1, max_size=3))
@example(LAST_SEAT)
def test_any_schedule(catalog, schedules):
    with closing(Airline(catalog)) as airline:
        seen = {f"t{n}": play(airline, f"t{n}", steps) for n, steps in enumerate(schedules)}
        check(catalog, airline, seen)


@pytest.fixture(scope="module")
def processes():
    command = [sys.executable, "-m", "tests.shared_airline.passenger"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    root = Path(__file__).parents[2]
    with ExitStack() as stack:
        yield [stack.enter_context(subprocess.Popen(command, cwd=root, **pipes)) for _ in PNRS]


def at_once(processes, orders):
    for process, order in zip(processes, orders, strict=True):
        print(json.dumps(order), file=process.stdin, flush=True)
    return [json.loads(process.stdout.readline()) for process in processes]


@settings(max_examples=12, deadline=None)
@given(schedules=st.tuples(SCHEDULE, SCHEDULE, SCHEDULE))
@example(schedules=LAST_SEAT)
def test_any_schedules_in_three_processes(catalog, processes, tmp_path_factory, schedules):
    path = tmp_path_factory.mktemp("shared") / "airline.sqlite"
    orders = [["play", str(path), f"t{n}", steps] for n, steps in enumerate(schedules)]
    seen = {f"t{n}": receipts for n, receipts in enumerate(at_once(processes, orders))}
    with closing(Airline(catalog, path)) as airline:
        check(catalog, airline, seen)


@pytest.mark.parametrize(
    ("threads", "pnrs", "flight", "losers"),
    [
        ("abc", PNRS, "FL321", "stale"),
        ("abc", PNRS[:1] * 3, "FL305", "stale"),
        ("aaa", PNRS[:1] * 3, "FL305", "replayed"),
    ],
    ids=["one seat", "one booking", "one quote"],
)
def test_a_race_has_one_winner(catalog, processes, tmp_path, threads, pnrs, flight, losers):
    path = tmp_path / "airline.sqlite"
    for process, thread, pnr in zip(processes, threads, pnrs, strict=True):
        at_once([process], [["race", str(path), thread, pnr, flight]])
    at_once(processes, ["go"] * 3)
    with closing(Airline(catalog, path)) as airline:
        assert [attempt.outcome for attempt in airline.attempts()] == ["charged", losers, losers]
        assert len(airline.charges()) == 1
