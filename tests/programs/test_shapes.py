"""Terminal loops, servers and work that follows a reply, with a model that says what it hears."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import psutil
import pytest
from aiohttp import web

from compare.cli.program_flags import ProgramFlags
from compare.core.evidence.events import Exchange
from compare.core.evidence.messages import Completion, Text
from compare.shared.errors import InputError
from compare.testing.programs.redirects import listening
from compare.testing.programs.running import Running
from compare.testing.programs.streams import read_reply
from compare.testing.programs.surroundings import _steps
from compare.testing.programs.waiting import Habits
from tests.testing.samples import PYTHON, REFUND

PLAIN = f"{PYTHON} {Path(__file__).with_name('shapes') / 'plain.py'}"
POST = {"post": "/hook", "body": '{"text": {message}}'}
COUNT = ["wc -l {state}/paid"]


@asynccontextmanager
async def run_of(habits=None, kills=0, counts=(), **flags):
    """The first `kills` model requests are met by a kill."""
    events, left = [], list(range(kills))

    async def model(request, path):
        text = "Heard " + (await request.json())["messages"][0]["content"]
        events.append(exchange := Exchange("openai", path, "", ended=time.perf_counter()))
        if left:
            left.pop()
            await running.kill()
        exchange.reply = Completion((Text(text),), "end")
        return web.json_response({"choices": [{"message": {"content": text}}]})

    program = ProgramFlags(patience=120, **flags).read(counts)
    async with (
        listening(model) as origin,
        Running(program, origin, events, habits=habits) as running,
    ):
        yield running


@pytest.mark.parametrize(("shape", "prompt"), [("prompts", "You: "), ("reads", "")])
async def test_a_terminal_loop_is_typed_to_and_started_again_after_a_kill(shape, prompt):
    start = f"{PLAIN} {shape} {{state}}"
    async with run_of(start=start) as first:
        assert (await first.say("two\nlines")).text.endswith("Heard two lines")
        assert (await first.say("more")).text == "Heard more"
    assert (first.habits.prompt, first.habits.shows_reply) == (prompt, True)
    async with run_of(first.habits, kills=1, start=start) as running:
        assert (await running.say("one")).error == "SIGKILL"
        assert (await running.say("one")).text.endswith("Heard one")


async def test_a_server_gets_messages_as_typed_two_at_once_and_right_after_a_kill(monkeypatch):
    monkeypatch.setenv("HOOK_TOKEN", "the-real-hook-token")
    flags = POST | {"header": ["Authorization: Bearer the-real-hook-token"]}
    messages = ['a "quote", a \\ and {state}', "ñ\n😀"]
    start = f"sh -c '{PLAIN} server $0; :' {{state}}"
    async with run_of(Habits(threads=9), kills=1, start=start, **flags) as running:
        assert (await running.say("first")).error == "SIGKILL"
        replies = await asyncio.gather(*map(running.say, messages))
    assert [reply.text for reply in replies] == [f"Heard {message}" for message in messages]


async def test_a_webhook_is_waited_for_and_may_finish_from_its_queue_after_a_kill():
    flags = {"start": f"{PLAIN} webhook {{state}}", "counts": COUNT, **POST}
    async with run_of(**flags) as first:
        await first.say("pay")
        assert await first.count() == 1
    assert (first.habits.replies_early, first.habits.shows_reply) == (True, False)
    async with run_of(first.habits, kills=1, **flags) as running:
        assert ((await running.say("pay")).error, await running.count()) == (None, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "flag", "paid"),
    [("pays_later", "start", 2), ("detaches", "run", 1), ("server", "start", 1)],
)
async def test_only_a_program_that_pays_after_its_reply_is_waited_for(shape, flag, paid):
    flags = {flag: f"{PLAIN} {shape} {{state}}", "counts": COUNT} | (
        POST if flag == "start" else {}
    )
    habits = None
    for _ in range(2):
        async with run_of(habits, **flags) as running:
            await running.say("pay")
            assert await running.count() == paid
        habits = running.habits
    assert shape == "detaches" or bool(habits.lingers_s) == (shape == "pays_later")


def sent(*events):
    return "".join(f"data: {json.dumps(event)}\r\n\r\n" for event in events) + "data: [DONE]\n\n"


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (
            sent(
                {"type": "tool-input-delta", "delta": "{"},
                {"type": "text-delta", "delta": "Paid "},
                {"type": "text-delta", "delta": "64"},
                {"type": "response.output_text.done", "text": "Paid 64"},
            ),
            "",
        ),
        (sent(*({"choices": [{"delta": {"content": t}}]} for t in ("Paid", " 64", None))), ""),
        (": ping\n\nevent: token\ndata: Paid \n\nevent: token\ndata: 64\n\n", ""),
        ('f:{"messageId":"1"}\n0:"Paid "\n0:"64"\nd:{}\n', "text/plain"),
        ('{"message": {"content": "Paid"}}\n{"message": {"content": " 64"}}', "x-ndjson"),
        ('{"id": "1", "reply": "Paid 64"}', "application/json"),
    ],
)
def test_a_streamed_reply_is_its_text(body, kind):
    assert read_reply(body, kind) == ("Paid 64", None)


def test_an_error_in_a_stream_fails_the_turn():
    body = sent({"type": "text-delta", "delta": "Pa"}, {"type": "error", "errorText": "Overloaded"})
    assert read_reply(body) == ("Pa", "the stream reported an error: Overloaded")


@pytest.mark.parametrize(
    ("flags", "counts", "words"),
    [
        ({"run": "a"}, ["one", "two"], "two --count flags name no tool"),
        ({"run": "a"}, ["pay=one", "pay=two"], "two --count flags count pay"),
        (POST, [], "add --start"),
        ({"start": "a {port}"}, [], "add --post"),
        ({"start": "a", **POST, "body": "{text: {message}}"}, [], "--body is no JSON"),
        ({"start": "a", **POST, "body": "{}"}, [], "--body has no {message}"),
        ({"start": "a", **POST, "post": "http://pay.invalid/"}, [], "the server that --start runs"),
        ({"start": "a", **POST, "header": ["Bearer x"]}, [], "'Name: value'"),
        ({"run": "a", "env": ["KEY=value"]}, [], "one variable's name"),
        ({"run": "a", "env": ["NO_SUCH_VARIABLE"]}, [], "is not set"),
        ({"run": "a", "allow": ["a.invalid,b.invalid"]}, [], "takes one host"),
    ],
)
def test_flags_that_do_not_fit_get_one_line(flags, counts, words):
    with pytest.raises(InputError, match=words):
        ProgramFlags(**flags).read(counts)


@pytest.mark.parametrize(
    ("run", "count", "culprit"), [("a {state}", "b", "--count"), ("a", "b {state}", "--run")]
)
def test_the_command_that_keeps_runs_in_a_queue_is_named(run, count, culprit):
    program = ProgramFlags(run=run).read([count])
    assert not program.runs_apart
    assert f"one at a time: {culprit} has no {{state}}" in program.notices()[-1]


def test_uv_fetches_packages_without_running_the_program(tmp_path):
    (tmp_path / "bot.py").write_text("# /// script\n# ///\n")
    assert _steps(["uv", "run", "bot.py", "{message}"], tmp_path) == [
        ("uv", "sync", "--script", "bot.py")
    ]
    assert _steps(["uv", "run", "--with", "httpx", "-m", "bot", "{message}"], tmp_path) == [
        ("uv", "run", "--with", "httpx", "python", "-c", "")
    ]


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGHUP], ids=["kill", "closed-terminal"])
def test_nothing_outlives_the_runner(tmp_path, ending):
    (scratch := tmp_path / "tmp").mkdir()
    pids = tmp_path / "pids"
    apart = f"{PYTHON} -c 'import os, time; os.setsid(); time.sleep(600)'"
    script = f"{apart} & echo $$ $! > {pids}.new; mv {pids}.new {pids}; exec env -i sleep 600"
    (tmp_path / "server.sh").write_text(script)
    command = [sys.executable, "-m", "compare", "test", REFUND, "--patience", "600"]
    command += ["--start", f"sh {tmp_path}/server.sh", "--post", "/", "--body", "{message}"]
    # Under nohup the runner would inherit that a hang-up is ignored.
    heeding = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)
    with subprocess.Popen(
        command, env=os.environ | {"TMPDIR": str(scratch)}, preexec_fn=heeding
    ) as runner:
        while not pids.exists():
            assert runner.poll() is None
            time.sleep(0.02)
        started = [psutil.Process(int(pid)) for pid in pids.read_text().split()]
        runner.send_signal(ending)
    deadline = time.monotonic() + 60
    while any(scratch.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert list(scratch.iterdir()) == []
    assert [p for p in started if p.is_running() and p.status() != psutil.STATUS_ZOMBIE] == []
