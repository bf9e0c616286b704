"""The loop refunds twice where the graph refunds once."""

import json

import pytest

from tests.examples.classics import Copy, conversation, module

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("refunds")]


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    return Copy("refunds", tmp_path_factory)


@pytest.mark.parametrize(("script", "refunds"), [("loop.py", 2), ("graph.py", 1)])
def test_the_header_loses_billings_reply(copy, script, refunds):
    assert copy.run_header(script).endswith(f"on its way back.\nRefunds paid: {refunds}\n")


@pytest.mark.parametrize(("number", "verdict", "refunds"), [(0, "fail", 2), (1, "pass", 1)])
def test_the_pair_fails_and_then_passes(copy, number, verdict, refunds):
    assert copy.run_readme(number) == [("none", "pass", 1), ("kill@issue_refund", verdict, refunds)]


def test_the_gate_pays_only_the_shown_offer_after_a_plain_yes(copy, tmp_path):
    # An error as the recorded result makes the stand-in go on, whatever the tool says.
    def call(name, **arguments):
        return name, arguments, {"error": "any"}

    find = call("find_subscription", email="raj@example.com")
    cancel = call("cancel_subscription", subscription="S-733")
    refund = call("issue_refund", subscription="S-733", cents=6000)
    others = (
        call("cancel_subscription", subscription="S-410"),
        call("issue_refund", subscription="S-410", cents=4000),
        call("issue_refund", subscription="S-733", cents=9000),
    )
    script = conversation(
        tmp_path / "eager.json",
        ("Cancel it", find, cancel, refund),
        ("Yes, if it is free", cancel, refund),
        ("Yes", cancel, refund, find),
        ("Go ahead!", cancel, *others, refund),
    )
    billing = module("refunds", "billing").Billing(tmp_path)
    graph = f"uv run graph.py --state {tmp_path} --inspect"
    with copy.serving(f"compare serve --script {script}") as origin:
        model = {"OPENAI_BASE_URL": f"{origin}/v1", "OPENAI_API_KEY": "none"}
        said = copy.run(f"{graph} 'Cancel it' 'Yes, if it is free' Yes", **model).stdout
        *_, question, inspected = said.splitlines()
        assert question == "Type yes to cancel S-733 and get USD 60.00 back."
        midway = json.loads(inspected)
        assert (midway["next"], midway["approved"]) == (["gate"], None)
        assert (billing.count(), billing.find("S-733")["status"]) == (0, "active")
        assert copy.run(f"{graph} 'Go ahead!'", **model).returncode == 0
    assert (billing.count(), billing.find("S-733")["refunded_cents"]) == (1, 6000)
    assert billing.find("S-410")["status"] == "active"
