"""The sweep passes a sound agent, and finds the one point at which another is wrong."""

import zlib

import pytest

from compare.lab.check.schedules import draw


@pytest.mark.slow
def test_a_sound_agent_passes_every_point(cli, miniature):
    done = cli("check", "--sweep", "--impl", miniature(), "--profile", "stock", "--json")
    rows = done.json["results"]
    assert [(row["name"], row["reason"]) for row in rows if row["verdict"] != "pass"] == []
    assert done.returncode == 0
    assert {row["fault"] for row in rows} == {"kill", "cancel", "http_error", "lose_reply"}
    kills = [row for row in rows if (row["scenario"], row["fault"]) == ("reference", "kill")]
    # Twice for each of 7 model calls, 5 tools and 1 approval, and once for each of 2 replies.
    assert len({row["at"] for row in kills}) == 28
    assert {r["at"]: r["repeats"] for r in kills}["turn 2, after_tool procesar_pago"] == 1


def test_it_finds_the_one_wrong_point_and_writes_it_as_a_scenario(cli, miniature, tmp_path):
    flawed = ("--impl", miniature("LosesTheReceiptAtOnePoint"), "--profile", "hardened")
    narrowed = ("--scenario", "reference", "--fault", "kill", "--write-failures", tmp_path)
    done = cli("check", "--sweep", *flawed, *narrowed, "--json")
    wrong = [row for row in done.json["results"] if row["verdict"] != "pass"]
    assert done.returncode == 1
    assert [row["at"] for row in wrong] == ["turn 2, after_tool procesar_pago"]
    (again,) = cli("check", *flawed, "--scenario", wrong[0]["file"], "--json").json["results"]
    assert (again["verdict"], again["reason"]) == ("fail", wrong[0]["reason"])
    assert "SIGKILL" in cli("show", *flawed, "--scenario", wrong[0]["name"]).stdout


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--sweep", "--fault", "hnag"], "the sweep has no 'hnag'; give --fault one of kill"),
        (["--sweep", "--fault", "card_declined"], "must be spelt out in a scenario"),
        (["--sweep", "--scenario", "hang"], "one of reference, paused"),
        (["--sweep", "--fuzz", "9"], "drop --fuzz"),
        (["--fault", "kill"], "add --sweep"),
    ],
)
def test_bad_usage_names_the_remedy(cli, flags, words):
    done = cli("check", "--impl", "native", *flags)
    assert (done.returncode, words in done.stderr) == (2, True)


def test_a_quarter_of_random_schedules_hold_a_kill():
    def has_a_kill(turn):
        return turn.before.restart or any(fault.do.startswith("kill") for fault in turn.faults)

    assert sum(any(map(has_a_kill, draw(1, index).turns)) for index in range(400)) >= 100


def test_a_seed_draws_what_it_always_has():
    drawn = [
        (fault.do, fault.at, fault.when, fault.times)
        for payments in ("idempotent", "blind")
        for index in range(200)
        for turn in draw(1, index, payments).turns
        for fault in turn.faults
    ]
    assert zlib.crc32(repr(drawn).encode()) == 3727194160
