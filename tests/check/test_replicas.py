"""The replica scenarios tell a shared store from none, and a shared lock from a private one."""

import os
import shutil

import pytest

from compare.core.system import paths
from compare.lab.check.files import bundled_files
from compare.lab.check.replicas import NAMES
from compare.lab.check.running import check_replicas
from compare.lab.impls.folders import select_impls
from compare.lab.impls.variant import Variant

FILE_LOCK = """
import asyncio, fcntl, flaws

class Locked(flaws.Guarded):
    async def answer(self, thread, message):
        with (self.setup.state_dir / "lock").open("w") as file:
            await asyncio.to_thread(fcntl.flock, file, fcntl.LOCK_EX)
            return await super().answer(thread, message)
"""


def verdicts(done, profile):
    return {r["scenario"]: r["verdict"] for r in done.json["results"] if r["profile"] == profile}


def test_they_stay_out_of_the_matrix():
    assert {file.stem for file in (paths.SCENARIOS / "replicas").iterdir()} == set(NAMES)
    assert not set(NAMES) & set(bundled_files())


def test_only_a_lock_that_both_processes_see_keeps_a_double_yes_to_one_payment(cli, miniature):
    folder = miniature(name="locked")  # Its stock profile has a lock inside the process.
    (folder / "hardening.py").write_text(FILE_LOCK)
    done = cli("check", "--replicas", "--impl", folder, "--json")
    assert verdicts(done, "hardened") == dict.fromkeys(NAMES, "pass")
    assert verdicts(done, "stock") == dict.fromkeys(NAMES, "pass") | {
        "both-take-the-yes": "guarded",
        "lookup-replicas": "fail",
        "blind-replicas": "fail",
    }
    assert done.returncode == 1

    shown = cli("show", "--impl", folder, "--scenario", "survivor-finishes", "--json")
    (row,) = shown.json["results"]
    incidents = [e["detail"] for e in row["evidence"] if e.get("what") in ("killed", "replica")]
    assert incidents[-3:] == ["1 gets the message", "SIGKILL", "2 is asked to finish the turn"]
    assert (row["store"], row["repeats"], len(row["charges"])) == ("folder", 1, 1)


def test_replicas_that_share_no_store_lose_the_thread(cli, miniature):
    # It takes the URL and never uses it, so each replica has only the files on its own disk.
    folder = miniature(name="apart", idle_layers=["postgres"])
    chosen = ["--impl", folder, "--profile", "stock", "--checkpoints", "unused"]
    done = cli("check", "--replicas", *chosen, "--json")
    # The last two judge only the charges, and a replica that knows of no offer makes none.
    assert [verdicts(done, "stock")[name] for name in NAMES[:3]] == ["fail"] * 3


@pytest.mark.slow
def test_two_replicas_on_temporal_charge_once(monkeypatch):
    if not (shutil.which("temporal") or os.environ.get("CI")):
        pytest.skip("`temporal` is not on PATH")
    monkeypatch.setattr("compare.lab.check.replicas._RACES", 2)  # Each takes seconds on Temporal.
    column = *select_impls(["pydantic-ai"]), Variant(durable="temporal")
    results = check_replicas([column], None)["results"]
    assert [(r["verdict"], r["store"], len(r["charges"])) for r in results] == [
        ("pass", "temporal", 1)
    ] * len(NAMES), [r["reason"] for r in results]


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        (["--replicas", "--sweep"], "drop --sweep"),
        (["--replicas", "--scenario", "no-stray-writes"], "drop --replicas"),
        (["--scenario", paths.SCENARIOS / "replicas" / f"{NAMES[0]}.yaml"], "add --replicas"),
        (["--scenario", NAMES[0]], "add --replicas"),
    ],
)
def test_what_cannot_be_played_is_refused(cli, flags, remedy):
    done = cli("check", "--impl", "native", *flags)
    assert (done.returncode, remedy in done.stderr) == (2, True), done.stderr
