"""Data as spreadsheets save it, and values as people type them."""

import csv
import io
import json
import re
from datetime import date

import pytest

from compare.shared.airline import spellings
from compare.shared.airline.catalog import load_catalog
from compare.shared.errors import InputError


def as_tables(datos, separator=",", above="", spell=str, encoding="utf-8"):
    for name in ("vuelos", "politica", "reservas"):
        content = json.loads((datos / f"{name}.json").read_bytes())
        (datos / f"{name}.json").unlink()
        records = content["penalidades" if name == "politica" else name]
        rows = [list(records[0]), *([spell(v) for v in record.values()] for record in records)]
        rows.insert(2, [""] * len(rows[0]))
        today = [["Hoy:", spell(content["hoy"])]] if "hoy" in content else []
        text = io.StringIO()
        csv.writer(text, delimiter=separator).writerows([*today, *rows, []])
        (datos / f"{name}.csv").write_bytes((above + text.getvalue()).encode(encoding))
    return datos


def in_spanish(value):
    if isinstance(value, bool):
        return "VERDADERO" if value else "FALSO"
    if isinstance(value, int | float):
        return str(value).replace(".", ",")
    return re.sub(r"^(\d{4})-(\d\d)-(\d\d)$", r"\3/\2/\1", value)


def month_first(value):
    return re.sub(r"^(\d{4})-0?(\d+)-0?(\d+)$", r"\2/\3/\1", str(value))


@pytest.mark.parametrize(
    "saved",
    [
        {},
        {"separator": ";", "spell": in_spanish, "encoding": "cp1252"},
        {"spell": in_spanish, "encoding": "utf-8-sig"},
        {"spell": month_first},
        {"separator": ":", "above": "sep=:\r\n"},
        {"separator": "\t", "above": "Informe, junio; 2026\n\n", "encoding": "utf-16"},
    ],
)
def test_tables_read_like_the_json(datos, catalog, saved):
    assert load_catalog(as_tables(datos, **saved)).fingerprint == catalog.fingerprint


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("reservas", "Luis Paredes", "Paredes, Luis", "row 4: it has more cells than the header"),
        ("reservas", "Luis Paredes", '"Luis', "row 4: a quote is never closed"),
        ("reservas", "SCL-LIM-002", "SCL-BOG-001", "row 4 .* repeats row 2"),
        ("reservas", ",215", ",1.300", "row 2 .* is ambiguous"),
        ("reservas", "2026-06-15", "05/06/2026", "row 2 .* is ambiguous"),
        ("reservas", "pnr", "booking", "no row names the columns"),
        ("reservas", "origen", "vuelo", "vuelo: is given twice"),
        ("vuelos", "Hoy:", "Printed:", "hoy: is missing; add a column"),
    ],
)
def test_a_bad_table_is_refused_with_its_row(datos, name, old, new, cause):
    path = as_tables(datos) / f"{name}.csv"
    path.write_text(path.read_text("utf-8").replace(old, new, 1), "utf-8")
    with pytest.raises(InputError, match=f"{name}.csv: .*{cause}"):
        load_catalog(datos)


def test_today_may_be_a_column(datos, catalog):
    path = as_tables(datos) / "vuelos.csv"
    _, header, first, *rest = path.read_text().splitlines()
    path.write_text("\n".join([header + ",hoy", first + ",2026-06-10", *rest]))
    assert load_catalog(datos).fingerprint == catalog.fingerprint


def test_json_beside_a_table_is_read_with_a_warning(datos, catalog, caplog):
    (datos / "reservas.csv").write_text("pnr,pasajero,vuelo\n")
    assert load_catalog(datos).fingerprint == catalog.fingerprint
    assert "reservas.json is read, and reservas.csv is not" in caplog.text


def test_an_unquoted_thousands_point_warns_once(datos, caplog):
    path = datos / "reservas.json"
    path.write_text(re.sub(r'(_usd": )[\d.]+', r"\g<1>1.300", path.read_text("utf-8")), "utf-8")
    assert load_catalog(datos).bookings["SCL-BOG-001"].paid_cents == 130
    [warning] = caplog.messages
    assert "record 1 ('SCL-BOG-001'), field precio_pagado_usd: 1.300 is read as 1.30" in warning


def test_an_airport_with_stray_punctuation_warns(edit, caplog):
    load_catalog(edit("vuelos", 2, origen="SCL."))
    assert "field origen: 'SCL.' is read as typed" in caplog.text


@pytest.mark.parametrize("nothing", [None, "", " "])
def test_an_optional_field_may_hold_nothing(edit, catalog, nothing):
    edit("politica", 1, penalidad_usd=nothing)
    folder = edit("reservas", 1, fecha=nothing, origen=nothing, destino=nothing)
    assert load_catalog(folder).fingerprint == catalog.fingerprint


@pytest.mark.parametrize(
    "written", ["15JUN26", "15-jun-26", "lunes 15 de junio del 2026", "15/06/2026 9:15 a. m."]
)
def test_more_date_spellings(written):
    assert spellings.day(written) == date(2026, 6, 15)


@pytest.mark.parametrize("written", ["junio 2026", "15 jun", "260615", "2026-15-06", "46188"])
def test_no_part_of_a_date_is_guessed(written):
    with pytest.raises(ValueError, match="YYYY-MM-DD"):
        spellings.day(written)


def test_a_letter_stands_for_yes_or_no():
    assert [spellings.truth(letter) for letter in "YSyNn"] == [True] * 3 + [False] * 2
