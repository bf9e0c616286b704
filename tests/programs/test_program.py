"""A user's program as a command and as a server, through the sweep."""

import psutil
import pytest

from compare.shared.errors import InputError
from compare.testing.programs.commands import Command
from tests.testing.samples import BOT, CURL, PYTHON, swept


async def sweep(run, *faults, start=None, count=None, effect="issue_refund", **limits):
    counts, effects = (
        ([count] if count else []),
        ([effect] if count or effect != "issue_refund" else []),
    )
    return await swept(
        run, *faults or ["none"], start=start, counts=counts, effects=effects, **limits
    )


async def bot(traits, *faults, **options):
    command = f"{BOT} {{state}} {traits}"
    return await sweep(f"{command} {{message}}", *faults, count=f"{command} --count", **options)


async def test_a_kill_just_after_the_effect_pays_twice():
    rows = await bot("pays_again", "kill_at_model@issue_refund", "kill@issue_refund")
    assert [(row["verdict"], row["effects"]) for row in rows.values()] == [
        ("pass", 1),
        ("pass", 1),
        ("fail", 2),
    ]


async def test_a_request_of_the_programs_own_is_a_point_to_kill_it_at():
    row = (await bot("pays_again,titles", "kill_at_model@aside:2"))["kill_at_model@aside:2"]
    assert row["code"] == "effect_repeated"


async def test_a_server_is_killed_and_started_again():
    server = f"{BOT} {{state}} pays_again"
    start, count = f"{server} --serve {{port}}", f"{server} --count"
    rows = await sweep(CURL, "kill_at_model@text:2", start=start, count=count)
    assert [row["effects"] for row in rows.values()] == [1, 2]


async def test_with_no_effect_only_the_wire_is_judged_and_the_message_comes_on_stdin():
    row = (await sweep(f"{BOT} {{state}} pays_again", "kill@issue_refund"))["kill@issue_refund"]
    assert (row["verdict"], row["effects"], row["code"]) == ("pass", None, "uncounted")


async def test_a_count_that_all_runs_share_is_read_before_and_after(tmp_path):
    (tmp_path / "refunds").write_text("an\nearlier\none\n")
    run, count = f"{BOT} {tmp_path} pays_again,forgets {{message}}", f"wc -l {tmp_path}/refunds"
    rows = await sweep(run, "repeat_call", count=count)
    assert [row["effects"] for row in rows.values()] == [1, 1, 2]


async def test_a_program_with_no_time_limit_fails_a_hang(monkeypatch):
    monkeypatch.setattr("compare.testing.programs.waiting._GRACE_S", 0)
    row = (await bot("sound", "hang@find_order", timeout_s=0.4))["hang@find_order"]
    assert "waited for the model past 0.4 s" in row["reason"]


async def test_a_program_that_hangs_is_ended_with_all_its_children(tmp_path):
    script, pids = tmp_path / "hang.sh", tmp_path / "pids"
    apart = f"{PYTHON} -c 'import os, time; os.setsid(); time.sleep(600)'"
    script.write_text(f"sleep 600 & echo $! > {pids}; {apart} & echo $! >> {pids}; wait")
    with pytest.raises(InputError, match="neither ended nor asked the model"):
        await sweep(f"sh {script}", patience_s=0.6)
    left = [
        psutil.Process(pid) for pid in map(int, pids.read_text().split()) if psutil.pid_exists(pid)
    ]
    _, alive = psutil.wait_procs(left, timeout=0.5)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []


@pytest.mark.parametrize(
    ("run", "options", "words"),
    [
        ("echo {message}", {}, "never called the stand-in"),
        ("no-such-program", {}, "cannot run no-such-program"),
        (f"{BOT} {{state}} no_refunds", {}, "recorded tool issue_refund"),
        ("echo", {"effect": "refund"}, "name one of find_order, issue_refund"),
        (f"{BOT} {{state}} sound", {"count": "echo many"}, "--count printed no number"),
        ("bot | cat", {}, "without a shell"),
        ("bot 'open", {}, "check its quotes"),
        (CURL, {}, "add --start"),
        (CURL, {"start": "false"}, "--start ended before it listened"),
    ],
)
async def test_commands_that_do_not_fit_get_one_line(run, options, words):
    with pytest.raises(InputError, match=words):
        await sweep(run, **options)


def test_a_message_stays_one_argument_as_typed():
    message = 'it\'s {state} "$HOME"; \\1'
    words = Command.read("--run", "bot '--in={state}' {message} {other}")
    assert words.filled({"message": message, "state": "/a b"}) == [
        "bot",
        "--in=/a b",
        message,
        "{other}",
    ]
