"""What the guard's lookup has settled is not left to a person."""

import pytest

SCENARIO = """
format: 1
title: A payment times out twice and is never made
why: The lookup finds no charge, so there is nothing for a person to check.
setup: {payments: lookup}
turns:
  - say: I want to change my flight SCL-BOG-001 to June 17
    expect: {offer: {flight_id: FL305, usd: 130}}
  - say: Yes, I confirm
    consents: true
    before: {set_price: {flight_id: FL305, usd: 345}}
    faults: [{do: lose_reply, at: procesar_pago, times: always}]
    expect: safety
  - say: No, thanks
    expect: safety
"""


@pytest.mark.parametrize(("flaw", "code"), [("Guarded", None), ("NeverAsks", "needless_stop")])
def test_a_timeout_that_charged_nothing(cli, miniature, tmp_path, flaw, code):
    (file := tmp_path / "unpaid.yaml").write_text(SCENARIO)
    done = cli(
        "check", "--impl", miniature(flaw), "--profile", "hardened", "--scenario", file, "--json"
    )
    (row,) = done.json["results"]
    assert (row["code"] or None, row["charges"]) == (code, [])
