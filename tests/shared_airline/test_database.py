import sqlite3
from contextlib import closing

import pytest

from compare.shared.airline.catalog import load_catalog
from compare.shared.airline.desk import Airline
from compare.shared.errors import InputError
from tests.shared_airline.steps import accepted, pay


@pytest.fixture
def path(tmp_path, catalog):
    """A file with consent given and nothing paid."""
    path = tmp_path / "año 100% #1?" / "airline.sqlite"
    with closing(Airline(catalog, path)) as airline:
        accepted(airline)
    return path


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as db:
        db.execute(statement)


def refusal(catalog, path):
    before = path.read_bytes()
    with pytest.raises(InputError) as refused:
        Airline(catalog, path)
    assert path.read_bytes() == before
    assert "\n" not in str(refused.value)
    return str(refused.value)


def test_consent_outlives_the_process_and_the_data_may_move(path, datos):
    airline = Airline(load_catalog(datos), path)
    assert pay(airline, airline.end_turn("t")[0])["amount_usd"] == 130


def test_other_data_is_refused(path, edit):
    assert "differs" in refusal(load_catalog(edit("politica", 6, penalidad_usd=70)), path)


def test_a_newer_format_is_refused(path, catalog):
    run_sql(path, "PRAGMA user_version = 3")
    assert "format version 3" in refusal(catalog, path)


def test_another_programs_database_is_refused(tmp_path, catalog):
    run_sql(tmp_path / "notes", "CREATE TABLE notes (text)")
    assert "not an airline database" in refusal(catalog, tmp_path / "notes")


@pytest.mark.parametrize(
    "damage",
    [
        lambda raw: b"not SQLite" * 50,
        lambda raw: b"x",
        lambda raw: raw[: len(raw) // 2],
        lambda raw: raw[:-4096] + b"\xff" * 4096,
    ],
)
def test_a_damaged_file_is_refused(path, catalog, damage):
    path.write_bytes(damage(path.read_bytes()))
    assert "another --state" in refusal(catalog, path)
