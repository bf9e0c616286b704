"""Real processes, real kills and real stores, for both guards."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from compare.core.system import paths
from tests.conformance.test_postgres import url  # noqa: F401 (a fixture)

pytestmark = pytest.mark.slow
HERE = Path(__file__).parent


class Payers:
    def __init__(self, program, ending, store, ledger):
        self.program, self.ending, self.store, self.ledger = program, ending, store, ledger
        ledger.touch()

    def pay(self, service, *fates):
        payer = [self.program, HERE / f"payer.{self.ending}", self.store, self.ledger, service]
        started = [subprocess.Popen([*payer, f], stdout=subprocess.PIPE, text=True) for f in fates]
        return [process.communicate()[0].strip() for process in started]

    def operate(self, *flags):
        command = [self.program, paths.SHARED / f"once.{self.ending}", self.store, *flags]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    @property
    def keys(self):
        return self.ledger.read_text().split()


def node():
    return shutil.which("node") or pytest.skip("Node is not installed")


@pytest.fixture(params=["sqlite", "postgres", "javascript"])
def payers(request, tmp_path):
    store = tmp_path / "effects"
    if request.param == "javascript":
        return Payers(node(), "mjs", store, tmp_path / "ledger")
    if request.param == "postgres":
        import psycopg

        with psycopg.connect(store := request.getfixturevalue("url")) as connection:
            connection.execute("DROP TABLE IF EXISTS once_format, once_effects")
    return Payers(sys.executable, "py", store, tmp_path / "ledger")


def test_twins_on_a_new_store_pay_once(payers):
    assert (payers.pay("blind", *["lives"] * 4), len(payers.keys)) == (["receipt"] * 4, 1)


def test_after_a_kill_the_service_is_asked(payers):
    assert payers.pay("lookup", "dies-before") + payers.pay("lookup", "dies-after") == ["", ""]
    assert (payers.pay("lookup", "lives", "lives"), len(payers.keys)) == (["receipt"] * 2, 1)


def test_after_a_kill_the_same_key_is_sent(payers):
    assert payers.pay("key", "dies-after") + payers.pay("key", "lives") == ["", "receipt"]
    assert payers.keys == payers.keys[:1] * 2


def test_after_a_kill_a_blind_payment_waits_for_a_person(payers):
    payers.pay("blind", "dies-after")
    assert "A person must check" in payers.pay("blind", "lives")[0]
    settled = payers.operate("--done", payers.operate().split()[0], "--result", "checked")
    assert settled == "No outcome is unknown.\n"
    assert (payers.pay("blind", "lives"), len(payers.keys)) == (["checked"], 1)


def test_the_hard_cases_in_javascript(tmp_path):
    env = os.environ | {"ONCE_STORE": str(tmp_path)}
    done = subprocess.run(
        [node(), HERE / "guard.test.mjs"], env=env, capture_output=True, text=True
    )
    assert done.returncode == 0 and "pass 4" in done.stdout, done.stdout
