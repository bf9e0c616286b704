"""A store that commit 87c4723 wrote opens, and its records still stop a repeat."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from shared.once import Once

DUMP = Path(__file__).with_name("format-1.sql").read_text()


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def once(request, tmp_path):
    if request.param == "sqlite":
        with closing(sqlite3.connect(store := tmp_path / "effects.sqlite")) as db:
            db.executescript("PRAGMA journal_mode = PERSIST;" + DUMP)
    else:
        import psycopg

        with psycopg.connect(store := request.getfixturevalue("postgres")) as db:
            db.execute(DUMP)
    return Once(store, wait_s=0)


@pytest.fixture
def sent():
    return []


@pytest.fixture
def refund(sent):
    def refund(order, euros=64, config=None):
        sent.append((order, Once.key()))
        return "R-new"

    return refund


def test_old_records_stop_every_owner_and_are_shown_to_none(once, refund, sent, tmp_path):
    by_order, by_request = once.tool(["order"])(refund), once.tool()(refund)
    with once.request(owner="ann", id="m1"):
        told = [by_order("K-1"), by_order("k-1", 5), by_order("K-4"), by_request("K-1")]
        assert [json.loads(text).keys() for text in told] == [{"code", "message", "at"}] * 4
        assert (json.loads(by_order("K-2"))["code"], sent) == ("outcome_unknown", [])
        assert by_order("K-3") == "R-new"
    assert not any(b"SECRET" in file.read_bytes() for file in tmp_path.glob("*") if file.is_file())
    assert all(file.stat().st_mode & 0o77 == 0 for file in tmp_path.iterdir())


def test_an_old_result_and_an_old_key_are_still_used(once, refund, sent):
    [unknown] = once.unknown()
    assert unknown.id in DUMP and json.loads(unknown.arguments)["order"] == "K-2"
    guarded = once.tool(["order"], everyone=True, keyed=True, key_life_s=float("inf"))(refund)
    assert [guarded("K-1"), guarded("K-2"), guarded("K-2")] == ["R-old", "R-new", "R-new"]
    assert sent == [("K-2", f"{unknown.id}-1")]
    once.reopen(unknown.id)
    assert (guarded("K-2"), len({key for _, key in sent})) == ("R-new", 2)
