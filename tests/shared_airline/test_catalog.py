import json
from datetime import date

import pytest

from compare.shared.airline import datafile, spellings
from compare.shared.airline.catalog import load_catalog
from compare.shared.airline.desk import Airline
from compare.shared.errors import InputError
from tests.shared_airline.steps import quote


def refusal(folder):
    with pytest.raises(InputError) as refused:
        load_catalog(folder)
    assert "\n" not in str(refused.value)
    return str(refused.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them(datos, catalog, encoding):
    for path in list(datos.glob("*.json")):
        text = path.read_text("utf-8").replace('"pnr"', '"PNR"').replace("ECONOMY_", "economy ")
        path.unlink()
        path.with_name(path.name.upper()).write_text(text, encoding, newline="\r\n")
    assert load_catalog(datos).fingerprint == catalog.fingerprint


@pytest.mark.parametrize(
    "written",
    [
        "2026/6/15", "15/06/2026", "6/15/2026", "15.06.2026", "15 de junio de 2026", 20260615,
        "Monday, June 15th, 2026", "15-JUN-2026", "2026-06-15T09:15:00-04:00",
    ],
)  # fmt: skip
def test_date_spellings(written):
    assert spellings.day(written) == date(2026, 6, 15)


@pytest.mark.parametrize("written", ["1234.5", "1,234.50", "1.234,50", "USD 1 234,5", "$1234.500"])
def test_amount_spellings(written):
    assert spellings.cents(written) == 1234_50


@pytest.mark.parametrize(
    ("written", "hour"),
    [("8:30", "08:30"), ("2:45 p. m.", "14:45"), ("12 AM", "00:00"), ("14h45", "14:45")],
)
def test_time_spellings(written, hour):
    assert spellings.hour(written) == hour


@pytest.mark.parametrize(
    ("name", "field", "value", "cause"),
    [
        ("reservas", "fecha", "05/06/2026", "ambiguous (2026-05-06 or 2026-06-05)"),
        ("reservas", "fecha", "16/06/26", "four-digit year"),
        ("reservas", "fecha", "2026-06-17", "LA601 has 2026-06-16"),
        ("reservas", "pnr", "scl-bog-001", "repeats record 1"),
        ("reservas", "vuelo", "LA000", "not in vuelos"),
        ("reservas", "fare_class", "FIRST", "no rule for FIRST internacional"),
        ("reservas", "pasajero", None, "missing"),
        ("reservas", "pasajero", "Ana\x1b[2J", "control character"),
        ("reservas", "precio_pagado_usd", "1.234", "ambiguous"),
        ("reservas", "precio_pagado_usd", "€ 200", "not an amount"),
        ("reservas", "precio_pagado_usd", 10.005, "whole cents"),
        ("vuelos", "fecha", "2026-02-30", "not a date"),
        ("vuelos", "flight_id", "LA495", "repeats record 1"),
        ("vuelos", "precio_usd", -1, "not an amount"),
        ("vuelos", "asientos", 1.5, "whole number"),
        ("vuelos", "asientos", True, "whole number"),
        ("vuelos", "salida", "25:00", "HH:MM"),
        ("politica", "cambio_permitido", "a veces", "neither true nor false"),
        ("politica", "route_type", "regional", "nacional or internacional"),
    ],
)
def test_a_refusal_names_file_record_and_field(edit, name, field, value, cause):
    message = refusal(edit(name, 2, **{field: value}))
    assert f"{name}.json: record 2" in message
    assert f"field {field}:" in message
    assert cause in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ('{"reservas": [\n{]}', "line 2, column 2"),
        ("[" * 100_000, "nested too deeply"),
        ('{"version": 2, "reservas": []}', "reads version 1"),
        ('{"reservas": [3]}', "record 1: 3 is not an object"),
        ('[{"pnr": "A", "PNR": "B"}]', "field pnr: is given twice"),
        ('{"bookings": []}', "field reservas: is missing"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file(datos, content, cause):
    (datos / "reservas.json").write_text(content)
    assert cause in refusal(datos)


def test_a_missing_file_or_folder(datos):
    (datos / "politica.json").unlink()
    assert "there is no politica.json" in refusal(datos)
    assert "--datos" in refusal(datos / "nowhere")


def test_the_limits(datos):
    (datos / "reservas.json").write_text(json.dumps([0] * (datafile.MAX_RECORDS + 1)))
    assert "limit of 500,000 records" in refusal(datos)
    with (datos / "reservas.json").open("wb") as file:
        file.truncate(datafile.MAX_FILE_MB * 2**20 + 1)
    assert "limit of 128 MB" in refusal(datos)


def test_a_hundred_thousand_bookings(datos):
    model = json.loads((datos / "reservas.json").read_bytes())["reservas"][0]
    bookings = [model | {"pnr": f"P{number}"} for number in range(100_000)]
    (datos / "reservas.json").write_text(json.dumps(bookings))
    assert quote(Airline(load_catalog(datos)), pnr="P99999")["total_usd"] == 130
