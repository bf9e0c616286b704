"""A worker is killed among 300 rebookings, and the database shows that nothing was lost."""

import fcntl
import os
import re
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import accumulate

import psutil
import pytest

from tests.examples.classics import Copy, module

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("disruption")]


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    if not shutil.which("temporal") and not os.environ.get("CI"):
        pytest.skip("the temporal command is not installed")
    return Copy("disruption", tmp_path_factory)


def select(state, sql):
    with closing(sqlite3.connect(state / "airline.sqlite")) as database:
        return database.execute(sql).fetchall()


def test_it_passes_the_readmes_faults(copy):
    assert copy.run_readme() == [("none", "pass", 1), ("kill@rebook", "pass", 1)]


def test_the_header_kills_a_worker_and_rebooks_everyone_once(copy):
    said, state = copy.run_header("disruption.py"), copy.folder / "run"
    victim, done = map(int, re.search(r"SIGKILL to worker (\d+), with (\d+)", said).groups())
    rows = select(state, "SELECT passenger, flight, seat, worker FROM bookings ORDER BY rowid")
    assert sorted(row[0] for row in rows) == [f"P-{n:03}" for n in range(1, 301)]
    seats = {row[1:3] for row in rows}
    assert len(seats) == 300 and seats <= set(select(state, "SELECT flight, seat FROM seats"))
    notices = dict(select(state, "SELECT passenger, notice FROM passengers"))
    assert all(notices[p].startswith(f"Flight {f}, seat {s}. You are") for p, f, s, _ in rows)

    workers = [row[3] for row in rows]
    assert 150 <= done < 250 and len(set(workers)) == 3
    assert victim in workers[:done] and victim not in workers[done + 20 :]
    assert not any(map(psutil.pid_exists, set(workers)))

    changes = "SELECT opened, 1 FROM passengers UNION ALL SELECT closed, -1 FROM passengers"
    assert 1 < max(accumulate(step for _, step in sorted(select(state, changes)))) <= 20


def test_two_runs_cannot_share_a_state(copy, tmp_path):
    with (tmp_path / "processes.log").open("ab") as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        done = copy.run(f"uv run --quiet disruption.py --state {tmp_path}", OPENAI_API_KEY="none")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "Another run" in done.stderr and not (tmp_path / "temporal.sqlite").exists()


def test_racing_and_repeated_bookings_oversell_nothing(tmp_path):
    airline = module("disruption", "airline").Airline(tmp_path)
    airline.cancel_flight(90)  # CM212 has 84 seats.
    twice = sorted(airline.waiting() * 2)
    with ThreadPoolExecutor(8) as threads:
        given = list(threads.map(lambda p: airline.rebook(p, ["XX1", "CM212"]), twice))
    assert [b.get("seat") for b in given[::2]] == [b.get("seat") for b in given[1::2]]
    assert len({booking["seat"] for booking in given if "seat" in booking}) == airline.count() == 84

    seated = next(p for p, booking in zip(twice, given, strict=True) if "seat" in booking)
    assert airline.rebook(seated, ["CM204"])["flight"] == "CM212"
    for passenger in set(twice):
        airline.close_case(passenger, "You have a seat.")
    referred = select(tmp_path, "SELECT passenger FROM passengers WHERE notice LIKE '%desk.'")
    assert len(referred) == 6 and airline.waiting() == sorted(p for (p,) in referred)
