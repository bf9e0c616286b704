"""The phrases are model-labelled."""

import re
from pathlib import Path

import pytest

from compare.shared.airline import consent
from compare.shared.airline.consent import read_answer


def table(text):
    return [cell.strip() for line in text.strip().splitlines() for cell in line.split("|")]


CONFIRMATIONS = table("""
    Sí, confirmo el cambio | si confirmo el cambio | CONFIRMO | ¡Confirmo! | «sí, confirmo»
    Yes, I confirm the change. | “yes, I confirm” | Yes - go ahead! | yes,I   confirm
""")
YESES = table("""SÍ | si | Si\u0301. | sí, por favor | yes | Yes, please | YES!!! | "sí" """)
NOES = table("""
    no | No. | NO!! | nooo | no, gracias | mejor no | No quiero | no acepto | no confirmo el cambio
    cancela | déjalo así | No, es muy caro | claro que no | no estoy de acuerdo | ahora no | nope
    No thanks | no, thank you | never mind | don't do it | I don't want to change | cancel that
    not now | I'd rather not | No, keep my flight
""")
NEITHER = table("""
    yes thanks | sí, gracias | yes yes | ok | vale | sure | yeah | book it | go ahead | 👍 | ¿sí
    Yes, I confirm USD 130 | sí, el FL305 | ~~sí~~ | y\u0336e\u0336s\u0336 | sí\u200bno | yesterday
    Sí, me quedo con el de siempre | confirmo si es gratis | y e s | ye-s | ...
""")


@pytest.mark.parametrize(
    ("kind", "messages"),
    [("confirmation", CONFIRMATIONS), ("yes", YESES), ("refusal", NOES), ("other", [*NEITHER, ""])],
)
def test_everyday_answers(kind, messages):
    assert [message for message in messages if read_answer(message) != kind] == []


def test_a_doubt_after_any_yes_undoes_it():
    doubts = ["?", "？", "?!", ", no", "\nno", " if", " 99", "...", "…", " :(", " :/", " 🤔", " ❌"]
    said = [yes + doubt for yes in consent.CONFIRMATIONS + consent.YESES for doubt in doubts]
    assert [message for message in said if read_answer(message) in ("confirmation", "yes")] == []


@pytest.mark.parametrize(
    ("row", "listed"), [("A confirmation", consent.CONFIRMATIONS), ("A bare yes", consent.YESES)]
)
def test_the_spec_has_the_whole_list(row, listed):
    spec = (Path(__file__).parents[2] / "docs/spec.md").read_text("utf-8")
    assert tuple(re.findall("`(.+?)`", spec.partition(f"| {row} |")[2].partition("|")[0])) == listed
