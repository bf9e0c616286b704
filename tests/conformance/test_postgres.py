"""`--checkpoints` on a real PostgreSQL server, which these tests start on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from compare.core.system import paths
from compare.shared.checkpoints import thread_prefix

LANGGRAPH = ("langgraph-prebuilt", "langgraph-graph")
PASSWORD = "planted9f3a7c"


def programs():
    on_path = [Path(found).resolve() for found in [shutil.which("initdb")] if found]
    if found := on_path or sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        return found[-1].parent
    reason = "no PostgreSQL server is installed (Debian and conda-forge call it postgresql)"
    return pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)


@pytest.fixture(scope="module")
def url():
    bin_dir = programs()
    # PostgreSQL refuses to run as root, and `nobody` cannot enter pytest's own folders.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:

        def run(program, *arguments):
            command = [bin_dir / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
            shutil.chown(Path(folder, "password"), user)
        run("initdb", "-U", "agent", "--pwfile=password", "--auth=scram-sha-256", "--no-sync")
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        settings = f"-h 127.0.0.1 -p {port} -c unix_socket_directories='' -c fsync=off"
        run("pg_ctl", "-w", "-l", "server.log", "-o", settings, "start")
        try:
            yield f"postgresql://agent:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")


def stored_threads(url):
    query = "SELECT DISTINCT thread_id FROM checkpoints"
    done = subprocess.run(
        [programs() / "psql", "-XAtc", query, url], capture_output=True, text=True
    )
    return set(done.stdout.split())  # Empty before the first agent has made the table.


def everything_written(done, name, *folders):
    logs = (paths.cache_dir() / "logs").glob(f"{name}-*")
    files = [*logs, *(file for folder in folders for file in folder.rglob("*") if file.is_file())]
    assert files
    return done.stdout + done.stderr + "".join(f.read_text(errors="replace") for f in files)


@pytest.mark.slow
def test_the_crash_scenarios_pass(cli, url, tmp_path):
    name = "langgraph-graph"
    before = stored_threads(url)
    chosen = ["--impl", name, "--profile", "hardened", "--scenario", "crashes"]
    done = cli("check", *chosen, "--checkpoints", url, "--json", "--save", tmp_path / "saved.json")
    results = done.json["results"]
    assert {r["scenario"]: r["reason"] for r in results if r["verdict"] != "pass"} == {}
    assert len(results) == len(list((paths.SCENARIOS / "crashes").glob("*.yaml")))
    assert len(stored_threads(url) - before) == len(results)
    remembered = Path(os.environ["COMPARE_RESULTS"])
    assert PASSWORD not in everything_written(done, name, tmp_path, remembered)


@pytest.mark.slow
@pytest.mark.parametrize("name", LANGGRAPH)
def test_two_replicas_share_a_thread_and_charge_once(cli, url, name):
    chosen = ["--impl", name, "--profile", "hardened", "--checkpoints", url]
    results = cli("check", "--replicas", *chosen, "--json").json["results"]
    assert [(r["verdict"], r["store"], len(r["charges"])) for r in results] == [
        ("pass", "postgres", 1)
    ] * len(list((paths.SCENARIOS / "replicas").glob("*.yaml"))), [r["reason"] for r in results]


@pytest.mark.slow
def test_the_saver_alone_lets_two_replicas_both_pay(cli, url):
    chosen = ["--impl", "langgraph-graph", "--profile", "stock", "--checkpoints", url]
    done = cli("check", "--replicas", *chosen, "--scenario", "both-take-the-yes", "--json")
    assert [(r["verdict"], r["repeats"]) for r in done.json["results"]] == [("guarded", 1)]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["google-adk", "openai-agents"])
def test_a_paused_payment_outlives_a_kill(cli, url, name):
    chosen = ["--impl", name, "--profile", "hardened", "--scenario", "kill-while-pending"]
    (result,) = cli("check", *chosen, "--checkpoints", url, "--json").json["results"]
    assert result["verdict"] == "pass", result["reason"]


@pytest.mark.slow
def test_a_malformed_url_is_explained_without_its_password(cli, url, tmp_path):
    name = "langgraph-prebuilt"
    # The driver's own message quotes a token that it cannot percent-decode.
    malformed = url.replace(PASSWORD, f"{PASSWORD}%zz")
    done = cli("run", "--impl", name, "--checkpoints", malformed, "--state", tmp_path, "--json")
    assert done.returncode != 0
    assert "percent-encoded" in done.stdout + done.stderr
    assert PASSWORD not in everything_written(done, name, tmp_path)


def test_each_state_folder_keeps_a_prefix_of_its_own(tmp_path):
    one, other = tmp_path / "one", tmp_path / "other"
    one.mkdir()
    other.mkdir()
    prefix = thread_prefix(one)
    assert thread_prefix(one.rename(tmp_path / "moved")) == prefix != thread_prefix(other)
