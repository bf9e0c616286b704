"""Payments that charge every request."""

from contextlib import closing

import pytest

from compare.shared.airline.desk import Airline
from tests.shared_airline.steps import accepted, pay


def test_a_file_with_one_charge_takes_a_second_and_keeps_both(catalog, tmp_path):
    with closing(Airline(catalog, file := tmp_path / "airline.sqlite")) as airline:
        first = pay(airline, quote := accepted(airline))
    with closing(Airline(catalog, file, payments="lookup")) as airline:
        assert airline.look_up(airline.charges()[0].thread, quote) == first
        assert airline.look_up("another", quote) is None
        second = pay(airline, quote)
    with closing(Airline(catalog, file, payments="blind")) as airline:
        receipts = [charge.receipt_id for charge in airline.charges()]
        with pytest.raises(RuntimeError, match="cannot be asked"):
            airline.look_up("main", quote)
    assert receipts == [first["receipt_id"], second["receipt_id"]] and len(set(receipts)) == 2
