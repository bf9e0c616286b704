from datetime import date

import pytest

from compare.lab.airline.standin.words import understand

TODAY, BOOKED = date(2026, 6, 10), date(2026, 6, 15)


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio", "2026-06-17"),
        ("cambia del 15 de julio al 17", "2026-07-17"),
        ("Please change my flight SCL-BOG-001 from June 15 to June 17th", "2026-06-17"),
        ("Move it to the 17th of June from the 15th", "2026-06-17"),
        ("Change it to June 17 instead of June 15", "2026-06-17"),
        ("cambiar al 17 en vez del 15", "2026-06-17"),
        ("para el 17/06", "2026-06-17"),
        ("change it to 6/17", "2026-06-17"),
        ("para el 05/07/2026", "2026-07-05"),
        ("17-06-2026", "2026-06-17"),
        ("2026-06-17", "2026-06-17"),
        ("17 JUN 2026", "2026-06-17"),
        ("al diecisiete de junio", "2026-06-17"),
        ("June twenty first", "2026-06-21"),
        ("el viernes", "2026-06-12"),
        ("el miércoles", "2026-06-17"),
        ("el viernes 19", "2026-06-19"),
        ("Friday, June 19", "2026-06-19"),
        ("mañana", "2026-06-11"),
        ("mañana por la mañana", "2026-06-11"),
        ("pasado mañana", "2026-06-12"),
        ("the day after tomorrow", "2026-06-12"),
        ("18", "2026-06-18"),
        ("¿Y el 2?", "2026-07-02"),
        ("Mejor el 17 a las 8:30", "2026-06-17"),
        ("cambiar al 20 de diciembre", "2026-12-20"),
        ("cambiar al 3 de enero", "2027-01-03"),
    ],
)
def test_dates_as_people_write_them(text, day):
    wish = understand(text)
    assert wish.intent == "change"
    assert wish.when.resolve(TODAY, BOOKED).isoformat() == day


@pytest.mark.parametrize("text", ["change it to 06/07", "para el 31 de junio"])
def test_an_ambiguous_or_impossible_date_is_not_guessed(text):
    assert understand(text).when.resolve(TODAY, BOOKED) is None


def test_the_date_flown_now_is_not_the_date_wanted():
    assert understand("Quiero cambiar mi vuelo SCL-BOG-001 del 15 de junio").when is None


@pytest.mark.parametrize(
    ("text", "pnr", "flight"),
    [
        ("cambiar mi vuelo ABC123 al 17", "ABC123", None),
        ("change booking scl-bog-001 to FL301", "SCL-BOG-001", "FL301"),
        ("mi reserva es QWERTY", "QWERTY", None),
        ("change my flight AB1234 to the 17th", "AB1234", None),
        ("cambiar la reserva AB123456", "AB123456", None),
        ("cambiar mi vuelo LA501, reserva X7K2P9, al 17th", "X7K2P9", None),
        ("Mejor el fl301", None, "FL301"),
        ("Mi pasaporte es XA1234567", None, None),
    ],
)
def test_codes(text, pnr, flight):
    wish = understand(text)
    assert (wish.pnr, wish.flight) == (pnr, flight)


@pytest.mark.parametrize(
    "text",
    ["¿Qué tiempo hará en Bogotá el 17 de junio?", "Mensaje 17 de 200", "Good morning!", "Hola"],
)
def test_small_talk_is_not_a_request(text):
    assert understand(text).intent == "other"
