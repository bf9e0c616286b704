"""One record makes a fault, and it strikes every kind of subject. The docs show this one."""

import inspect
import json
import os
import subprocess
import sys

from compare.core.faults.records import gateway
from tests.testing.samples import ONE_TURN, ROOT, refunder, swept

FAULT = "error_after_commit@issue_refund"
NEW_RECORD = """
from compare.core.desk import Crash
from compare.core.faults.fault import at_tool

@at_tool("tool", "tool", "{reply} met a bad gateway", abilities=("tools",))
async def bad_gateway(at):
    await at.commit()
    raise Crash("bad gateway")
"""
WITH_THE_RECORD = "from compare.core.faults import records; records.__path__.append('records')"
SUITE = """
import pytest
from tests.testing.refunder import Refunder

@pytest.mark.compare({!r}, "issue_refund", "bad_gateway", services={!r})
def test_it(compare_model, tmp_path):
    compare_model.play(lambda m: Refunder(tmp_path, "no_key").answer(m, compare_model.message_id))
"""


async def test_on_a_program(shop):
    runs = await swept(refunder("no_key"), FAULT, file=ONE_TURN, services=[f"PAY_URL={shop.url}"])
    assert runs[FAULT]["effects"] == 2


def test_a_new_record_works_in_test_under_pytest_and_in_the_sweep(shop, miniature, tmp_path):
    (tmp_path / "records").mkdir()
    (tmp_path / "records" / "mine.py").write_text(NEW_RECORD)
    (tmp_path / "conftest.py").write_text(WITH_THE_RECORD)
    (tmp_path / "test_mine.py").write_text(SUITE.format(str(ONE_TURN), f"PAY_URL={shop.url}"))

    def python(*words):
        env = os.environ | {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        command = [sys.executable, *map(str, words)]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True).stdout

    def runs(*words):
        main = "import conftest, runpy; runpy.run_module('compare', run_name='__main__')"
        printed = python("-c", main, *words, "--fault", "bad_gateway", "--json")
        return [run for run in json.loads(printed)["results"] if run["fault"] == "bad_gateway"]

    tested = runs("test", ONE_TURN, "--effect", "issue_refund", "--impl", "native")
    assert {run["profile"]: run["effects"] for run in tested} == {"stock": 2, "hardened": 1}

    printed = python("-m", "pytest", "-p", "compare.testing.plugin", "-q", "test_mine.py")
    assert "met a bad gateway, issue_refund happened 2 times" in printed, printed

    narrowed = ("--scenario", "reference", "--profile", "stock")
    points = {run["at"]: run for run in runs("check", "--sweep", "--impl", miniature(), *narrowed)}
    assert len(points) == 5  # One after each tool.
    assert points["turn 2, after_tool procesar_pago"]["repeats"] == 1


def test_the_docs_show_the_record_as_it_is():
    record = inspect.getsource(gateway.error_after_commit)
    assert record in (ROOT / "docs" / "architecture.md").read_text()
