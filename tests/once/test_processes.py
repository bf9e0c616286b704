"""Real processes, real kills and real stores."""

import json
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from compare.core.system import paths
from shared import once
from shared.once import NOT_FOUND, Found, Once

pytestmark = pytest.mark.slow
HERE = Path(__file__).parent


def together(*commands):
    started = [
        subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE, text=True)
        for command in commands
    ]
    try:
        return [process.communicate(timeout=300)[0].strip() for process in started]
    finally:
        for process in started:
            process.kill()


class Payers:
    def __init__(self, store, ledger):
        self.store, self.ledger = store, ledger
        ledger.touch()

    def pay(self, service, *fates):
        return together(*([HERE / "payer.py", self.store, self.ledger, service, f] for f in fates))

    def operate(self, *flags):
        return together([paths.SHARED / "once.py", self.store, *flags])[0]

    @property
    def keys(self):
        return self.ledger.read_text().split()


@pytest.fixture(params=["sqlite", "postgres"])
def payers(request, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    is_file = request.param == "sqlite"
    store = tmp_path / "effects" if is_file else request.getfixturevalue("postgres")
    return Payers(store, tmp_path / "ledger")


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
    assert settled == "No outcome is unknown."
    assert (payers.pay("blind", "lives"), len(payers.keys)) == (["checked"], 1)


def test_200_calls_from_two_processes_pay_each_order_once_through_pgbouncer(pooled, tmp_path):
    told = together(*[[HERE / "crowd.py", pooled, ledger := tmp_path / "ledger"]] * 2)
    assert told == [" ".join(f"R-{order}" for order in range(100))] * 2
    assert sorted(map(int, ledger.read_text().split())) == [*range(100)]


def test_another_machine_goes_by_a_lease_that_a_slow_holder_renews(postgres, tmp_path, monkeypatch):
    monkeypatch.setattr(once, "_RENEW_S", 0.05)
    monkeypatch.setattr(once, "_SILENCE_S", 30)
    here, there = Once(postgres), Once(postgres, wait_s=0, locks=tmp_path)
    entered, release = threading.Event(), threading.Event()

    def pay(guard, send):
        tool = guard.tool(["order"], name="pay", everyone=True, idempotent=True)
        return tool.run({"order": "A"}, send)

    holder = threading.Thread(target=pay, args=[here, lambda _: entered.set() or release.wait()])
    holder.start()
    try:
        entered.wait()
        [first] = there._store().select("1 = 1")
        while there._store().select("lease_until <= ?", first.lease_until):
            time.sleep(0.05)
        assert json.loads(pay(there, lambda _: "overtaken"))["code"] == "outcome_unknown"
        monkeypatch.setattr(once, "_LEASE_S", -1)
        while not there.unknown():
            time.sleep(0.05)
        assert pay(there, lambda _: "sent again") == "sent again"
    finally:
        release.set()
        holder.join()


@pytest.mark.parametrize(
    ("service", "told"),
    [
        ({"idempotent": True}, "sent again"),
        ({"lookup": lambda order: Found("found"), "in_flight_s": 0}, "found"),
        ({"lookup": lambda order: NOT_FOUND, "in_flight_s": 0}, "still in progress"),
        ({}, "still in progress"),
    ],
)
def test_a_silent_holder_is_passed_early_only_where_nothing_can_double(
    postgres, tmp_path, monkeypatch, service, told
):
    monkeypatch.setattr(once, "_SILENCE_S", 0)
    monkeypatch.setattr(once, "_LEASE_S", 600)
    here, there = (
        Once(postgres, 0, tmp_path / machine).tool(["order"], name="pay", everyone=True, **service)
        for machine in "12"
    )
    order = {"order": "A"}
    assert told in here.run(order, lambda _: there.run(order, lambda _: "sent again"))
