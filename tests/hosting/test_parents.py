import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import time
from dataclasses import asdict, replace

import psutil
import pytest

from compare.lab.hosting.parents import WarmParents
from compare.lab.hosting.workers import Worker, WorkerError
from compare.lab.impls import environments
from compare.lab.impls.folders import load_impl
from compare.lab.impls.variant import Variant
from compare.shared.protocol import Limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")

PROBE = """
import asyncio, itertools, json, os, pathlib, random, socket, subprocess, sys, tempfile, threading
import agent
counter = itertools.count()
{on_import}
class Probe(agent.Agent):
    async def answer(self, thread, message):
        value = eval(message)
        return json.dumps(await value if asyncio.iscoroutine(value) else value, default=str)
"""
SETUP = {
    "ports": [0],
    "prefix": "",
    "system_prompt": "",
    "tools": [],
    "needs_approval": [],
    "effects": {},
    "model": {"wire": "anthropic", "name": "m", "base_url": "", "api_key": ""},
    "limits": asdict(Limits()),
    "state_dir": ".",
    "options": {},
}
SLEEPER = "subprocess.Popen(['sleep', '60']).pid"


@pytest.fixture
def probe(miniature):
    """Makes an impl that answers a Python expression with its value."""

    def make(on_import=""):
        folder = miniature(name="probe")
        (folder / "hardening.py").write_text(PROBE.format(on_import=on_import))
        return load_impl(folder)

    return make


@pytest.fixture
async def parents(monkeypatch):
    monkeypatch.delenv("COMPARE_FORK", raising=False)
    async with WarmParents() as pool:
        yield pool


@pytest.fixture
def library(miniature, monkeypatch, tmp_path):
    """Installs a module named `lazy`, in an environment of the test's own."""
    monkeypatch.setenv("COMPARE_CACHE", str(tmp_path))
    python = environments.ensure(load_impl(miniature()))
    (packages,) = python.parents[1].glob("lib/*/site-packages")
    return (packages / "lazy.py").write_text


async def ask(worker, expression):
    await worker.start()
    await worker.request("open", session="s", **SETUP)[1]
    return json.loads(
        await worker.request("answer", session="s", thread="t", message=expression)[1]
    )


async def ask_new(impl, parents, expression, forked=True):
    async with Worker(impl, Variant(), parents=parents) as worker:
        value = await ask(worker, expression)
        assert worker.forked == forked
        return value


def running(*pids):
    """Those that are still there after a generous wait."""

    def runs(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 10
    while any(map(runs, pids)) and time.monotonic() < deadline:
        time.sleep(0.01)
    return list(filter(runs, pids))


async def test_workers_share_a_parent_and_nothing_else(probe, parents):
    impl = probe("own = random.Random(); tempfile.gettempdir()")
    apart = "os.getpgrp(), random.random(), own.random(), os.getcwd(), tempfile.gettempdir()"
    expression = f"os.getppid(), next(counter), pathlib.Path.home(), {apart}"
    answers = await asyncio.gather(*(ask_new(impl, parents, expression) for _ in range(3)))
    answers.append(await ask_new(impl, parents, expression))
    parent, counts, *others = map(set, zip(*answers, strict=True))
    assert (len(parent), counts) == (1, {0})
    assert [len(values) for values in others] == [4] * 6


async def test_a_home_kept_from_the_import_is_each_workers_own(probe, parents):
    impl = probe("file = pathlib.Path.home() / 'notes'; file.write_text('a')")
    for _ in range(2):
        async with Worker(impl, Variant(), parents=parents) as worker:
            assert (await ask(worker, "file.read_text(), file.write_text('b')"))[0] == "a"
            assert worker.forked
            assert (worker.scratch / "home/notes").read_text() == "b"
            assert set(worker.written) == {str(worker.scratch / "home/notes")}


async def test_forking_stops_once_a_worker_writes_to_the_parents_folder(probe, parents):
    impl = probe("file = pathlib.Path.cwd() / 'notes'")
    await ask_new(impl, parents, "file.write_text('b')")
    assert not await ask_new(impl, parents, "file.exists()", forked=False)


async def test_a_kill_is_a_sigkill_of_the_worker_and_its_children(probe, parents):
    async with Worker(probe(), Variant(), parents=parents) as worker:
        pid, child, _ = await ask(worker, f"os.getpid(), {SLEEPER}, next(counter)")
        _, turn = worker.request("answer", session="s", thread="t", message="asyncio.sleep(60)")
        await worker.kill()
        with pytest.raises(WorkerError, match=r"^the worker died \(SIGKILL\)$"):
            await turn
        assert not psutil.pid_exists(pid)
        assert not running(child)
        assert await ask(worker, "next(counter)") == 0
        with pytest.raises(WorkerError, match=r"^the worker died \(exit code 3\)$"):
            await ask(worker, "os._exit(3)")


async def test_exit_handlers_run_when_a_worker_quits(probe, parents):
    impl = probe("import atexit; atexit.register(pathlib.Path('bye').touch)")
    async with Worker(impl, Variant(), parents=parents) as worker:
        await worker.start()
        await worker.quit(patience_s=30)
        assert (worker.scratch / "cwd/bye").exists()


@pytest.mark.parametrize("when", ["forked", "fresh", "importing"])
def test_nothing_outlives_a_runner_that_is_killed(probe, tmp_path, when):
    ready = tmp_path / "ready"
    hang = f"{SLEEPER}; open({str(ready)!r}, 'w'); threading.Event().wait()"
    impl = probe(hang if when == "importing" else "")
    script = f"""
import asyncio, runpy, pathlib
t = runpy.run_path({__file__!r})
async def main():
    impl = t["load_impl"](pathlib.Path({str(impl.folder)!r}))
    worker = t["Worker"](impl, t["Variant"](), parents=t["WarmParents"]())
    await t["ask"](worker, {hang.replace(";", ",")!r})
asyncio.run(main())
"""
    settings = {"COMPARE_FORK": str(int(when != "fresh")), "TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script], env=os.environ | settings) as runner:
        while not ready.exists():
            assert runner.poll() is None
            time.sleep(0.02)
        family = [p.pid for p in psutil.Process(runner.pid).children(recursive=True)]
        runner.kill()
    assert len(family) == (3 if when == "forked" else 2) + 2  # Those two clear up.
    assert not running(*family)
    assert list(tmp_path.glob("compare-*")) == []


async def test_the_monitor_holds_and_each_worker_reports_what_the_import_did(probe, parents):
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        early, late = one.getsockname(), two.getsockname()
        impl = probe(f"try: socket.create_connection({early})\nexcept OSError: pass")
        for _ in range(2):
            async with Worker(impl, Variant(), parents=parents) as worker:
                with pytest.raises(WorkerError, match="compare blocked a connection"):
                    await ask(worker, f"socket.create_connection({late})")
                assert worker.forked
                assert worker.blocked == [f"127.0.0.1:{port}" for _, port in (early, late)]


async def test_an_edit_reaches_the_next_worker_and_spares_a_running_one(probe, parents):
    impl = probe("text = pathlib.Path(__file__).with_name('prompt.txt').read_text()")
    (impl.folder / "prompt.txt").write_text("old")
    async with Worker(impl, Variant(), parents=parents) as worker:
        old_parent = await ask(worker, "os.getppid()")
        (impl.folder / "prompt.txt").write_text("newer")
        assert await ask_new(impl, parents, "text") == "newer"
        assert await ask(worker, "text") == "old"
        (impl.folder / "hardening.py").write_text(PROBE.format(on_import="text = 'code'"))
        await worker.kill()
        assert await ask(worker, "text") == "code"
    assert not running(old_parent)


@pytest.mark.parametrize(
    "on_import",
    [
        "threading.Thread(target=threading.Event().wait, daemon=True).start()",
        "kept = socket.socket()",
        "kept = open('log', 'w')",
        "kept = asyncio.new_event_loop()",
        SLEEPER,
    ],
)
async def test_an_import_that_cannot_be_copied_gets_fresh_processes(probe, parents, on_import):
    assert await ask_new(probe(on_import), parents, "os.getppid()", forked=False) == os.getpid()


async def test_a_thread_that_its_library_starts_again_is_no_obstacle(probe, parents):
    impl = probe(
        "def start():\n"
        "    threading.Thread(target=threading.Event().wait, name='x', daemon=True).start()\n"
        "start(); os.register_at_fork(after_in_child=start)"
    )
    assert "x" in await ask_new(impl, parents, "[t.name for t in threading.enumerate()]")


async def test_forking_can_be_turned_off(probe, parents, monkeypatch):
    await ask_new(replace(probe(), about={"fork": False}), parents, "1", forked=False)
    monkeypatch.setenv("COMPARE_FORK", "0")
    async with WarmParents() as unforked:
        await ask_new(probe(), unforked, "1", forked=False)


@pytest.mark.parametrize("on_import", ["import absent", "os._exit(3)", "sys.exit(4)"])
async def test_a_load_error_reads_as_that_of_a_fresh_process(probe, parents, on_import):
    impl, errors = probe(on_import), set()
    for pool in (None, parents, parents):
        with pytest.raises(WorkerError) as raised:
            await ask_new(impl, pool, "1")
        errors.add(str(raised.value))
    assert len(errors) == 1


async def test_a_parent_that_is_released_or_dies_is_replaced(probe, parents):
    impl = probe()
    async with Worker(impl, Variant(), parents=parents) as worker:
        first = await ask(worker, "os.getppid()")
        await parents.release(impl)
        assert await ask(worker, "os.getppid()") == first
    await parents.release(impl)
    assert not psutil.pid_exists(first)
    async with Worker(impl, Variant(), parents=parents) as worker:
        os.kill(await ask(worker, "os.getppid()"), signal.SIGKILL)
    assert await ask_new(impl, parents, "1") == 1


async def test_a_module_of_the_first_turn_is_loaded_ahead_from_then_on(probe, parents, library):
    library("import os; pid = os.getpid()")
    impl, by_parent = probe(), "__import__('lazy').pid == os.getppid()"
    assert [await ask_new(impl, parents, by_parent) for _ in range(2)] == [False, True]
    async with WarmParents() as next_command:
        assert await ask_new(impl, next_command, by_parent)


@pytest.mark.parametrize(
    "source",
    [
        "import asyncio; asyncio.get_running_loop()",
        "import threading as t; t.Thread(target=t.Event().wait, daemon=True).start()",
        "open('cache', 'w').close()",
        "os.environ['OTHER'] = '1'",
        "mode = os.environ.get('MODE')",
    ],
)
async def test_a_module_that_fails_or_has_effects_is_left_to_the_worker(
    probe, parents, library, source
):
    library(f"import os; pid = os.getpid()\n{source}")
    impl, own = probe(), "os.environ.update(MODE='x') or __import__('lazy').pid == os.getpid()"
    assert [await ask_new(impl, parents, own) for _ in range(2)] == [True, True]
