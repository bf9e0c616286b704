"""One record makes a fault, and it strikes every kind of subject. The docs show this one."""

import inspect

import pytest

from compare.core.faults.records import gateway
from compare.testing.marked import Marked
from compare.testing.scripted_model import ScriptedModel
from tests.testing.refunder import Refunder
from tests.testing.samples import HERE, ONE_TURN, ROOT, refunder, swept

FAULT = "error_after_commit@issue_refund"


def test_on_an_impl(cli):
    done = cli(
        "test", ONE_TURN, "--effect", "issue_refund", "--impl", "native", "--fault", FAULT, "--json"
    )
    told = {run["profile"]: run["effects"] for run in done.json["results"] if run["fault"]}
    assert told == {"stock": 2, "hardened": 1}


async def test_on_a_program(shop):
    runs = await swept(refunder("no_key"), FAULT, file=ONE_TURN, services=[f"PAY_URL={shop.url}"])
    assert runs[FAULT]["effects"] == 2


def test_under_pytest(shop, tmp_path):
    marked = Marked.read(HERE, ONE_TURN, "issue_refund", FAULT, services=f"PAY_URL={shop.url}")
    with (
        ScriptedModel(marked, marked.runs[FAULT]) as model,
        pytest.raises(pytest.fail.Exception, match="2 times"),
    ):
        model.play(lambda message: Refunder(tmp_path, "no_key").answer(message, model.message_id))


def test_the_docs_show_the_record_as_it_is():
    record = inspect.getsource(gateway.error_after_commit)
    assert record in (ROOT / "docs" / "architecture.md").read_text()
