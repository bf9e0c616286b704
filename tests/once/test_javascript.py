"""The JavaScript guard: its own tests, and real processes, kills and stores."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from compare.core.system import paths

HERE = Path(__file__).parent
GUARD = paths.SHARED / "once.mjs"
pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")


def start(*words, **options):
    return subprocess.Popen(["node", *words], stdout=subprocess.PIPE, text=True, **options)


def said(*processes):
    try:
        return [process.communicate(timeout=120)[0].strip() for process in processes]
    finally:
        for process in processes:
            process.kill()


@pytest.mark.parametrize("file", ["guard.test.mjs", "kills.test.mjs"])
def test_its_own_tests_pass(file, tmp_path):
    run = start("--test-reporter=tap", HERE / file, env=os.environ | {"ONCE_STORE": str(tmp_path)})
    [report] = said(run)
    assert run.returncode == 0 and re.search(r"# pass [1-9]", report), report


@pytest.mark.parametrize("flags", [[], ["--prune", "soon"], ["--reopen", "x"], ["--done", "x"]])
def test_the_command_refuses_bad_input_in_one_line(flags, tmp_path):
    if flags:
        (tmp_path / "calls").mkdir()
    done = subprocess.run(["node", GUARD, tmp_path, *flags], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def install(folder, packages, *programs):
    """Make a user's folder: a copy of the guard, with packages installed beside it."""
    if not (packages / "node_modules").exists():
        pytest.skip(f"run `npm ci` in {packages}")
    (folder / "node_modules").symlink_to(packages / "node_modules")
    for file in (GUARD, *(HERE / name for name in programs)):
        shutil.copy(file, folder)


def test_it_serves_two_customers_through_the_vercel_ai_sdk(tmp_path):
    install(tmp_path, HERE.parent / "programs" / "shapes" / "vercel", "vercel.mjs")
    assert json.loads(*said(start("vercel.mjs", cwd=tmp_path))) == {
        "paid": ["ana", "bo"],
        "told": [[*[f"Refunded {name}."] * 2, "already_done"] for name in ("ana", "bo")],
    }
    records = "".join(file.read_text() for file in (tmp_path / "effects").rglob("*.json"))
    assert "K-207" in records and "s3cret" not in records


@pytest.fixture
def app(tmp_path):
    install(tmp_path, HERE, "payer.mjs", "crowd.mjs")
    (tmp_path / "ledger").touch()
    return tmp_path


class Payers:
    def __init__(self, app, store):
        self.app, self.store = app, store

    def start(self, service, fate):
        return start("payer.mjs", self.store, "ledger", service, fate, cwd=self.app)

    def pay(self, service, *fates):
        return said(*(self.start(service, fate) for fate in fates))

    def operate(self, *flags):
        return said(start("once.mjs", self.store, *flags, cwd=self.app))[0]

    @property
    def keys(self):
        return (self.app / "ledger").read_text().split()


@pytest.fixture(params=["folder", pytest.param("postgres", marks=pytest.mark.slow)])
def payers(request, app):
    return Payers(
        app, "effects" if request.param == "folder" else request.getfixturevalue("postgres")
    )


def test_twins_on_a_new_store_pay_once(payers):
    assert (payers.pay("blind", *["lives"] * 4), len(payers.keys)) == (["receipt"] * 4, 1)


def test_after_a_kill_the_service_is_asked(payers):
    assert payers.pay("lookup", "dies-before") + payers.pay("lookup", "dies-after") == ["", ""]
    assert (payers.pay("lookup", "lives", "lives"), len(payers.keys)) == (["receipt"] * 2, 1)


def test_after_a_kill_the_same_key_is_sent(payers):
    assert payers.pay("key", "dies-after") + payers.pay("key", "lives") == ["", "receipt"]
    assert payers.keys == payers.keys[:1] * 2


def test_a_person_settles_reopens_and_prunes(payers):
    assert payers.pay("blind", "dies-after") + payers.pay("blind", "lives") == [
        "",
        "outcome_unknown",
    ]
    reference = payers.operate().split()[0]
    assert payers.operate("--done", reference, "--result", "checked") == "No outcome is unknown."
    assert (payers.pay("blind", "lives"), len(payers.keys)) == (["checked"], 1)
    payers.operate("--reopen", reference)
    assert (payers.pay("blind", "lives"), len(set(payers.keys))) == (["receipt"], 2)
    assert payers.operate("--prune", "0") == "Records deleted: 1."
    assert payers.operate("--all") == "The store is empty."


def test_a_holder_that_is_slow_but_alive_is_not_overtaken(payers):
    slow = payers.start("lookup", "freezes")
    os.waitpid(slow.pid, os.WUNTRACED)
    try:
        assert payers.pay("lookup", "hurries") == ["outcome_unknown"]
    finally:
        slow.send_signal(signal.SIGCONT)
    assert (said(slow), len(payers.keys)) == (["receipt"], 1)


@pytest.mark.slow
def test_two_processes_behind_pgbouncer_pay_each_order_once(app, pooled):
    told = said(*(start("crowd.mjs", pooled, "ledger", cwd=app) for _ in range(2)))
    orders = [f"order-{number}" for number in range(100)]
    assert [json.loads(receipts) for receipts in told] == [orders * 2] * 2
    assert sorted((app / "ledger").read_text().split()) == sorted(orders)
