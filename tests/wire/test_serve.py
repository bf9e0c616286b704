"""`compare serve` as a process of its own, and `compare run` pointed at it."""

import json
import os
import signal
import socket
import subprocess
import sys
from http.client import HTTPConnection

import pytest

from compare.core.system import paths
from compare.shared.protocol import PROVIDERS
from tests.wire.clients import base_url

COMPARE = [sys.executable, "-m", "compare"]
KEY = "sk-planted-4f1c9e7d2b"


@pytest.fixture
def server():
    command = [*COMPARE, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=-1, stderr=-1, text=True) as process:
        yield process
        process.kill()


def counts(origin):
    connection = HTTPConnection(origin.removeprefix("http://"))
    connection.request("GET", "/counts")
    with connection.getresponse() as response:
        return json.load(response)


def test_a_run_counts_what_the_server_saw_and_keeps_no_key(server, tmp_path, wire):
    origin = server.stdout.readline().strip()
    done = subprocess.run(
        [
            *(*COMPARE, "run", "--impl", "native", "--json", "--model", f"{PROVIDERS[wire]}:gpt-5"),
            *("--wire", wire),
            *("--base-url", base_url(wire, origin), *["--stream"] * (wire == "openai")),
            *("--state", tmp_path / "state", "--save", tmp_path / "run.json"),
        ],
        env=os.environ
        | {f"{PROVIDERS[wire].upper()}_API_KEY": KEY, "COMPARE_RESULTS": str(tmp_path)},
        capture_output=True,
        check=True,
    )
    [run], seen = json.loads(done.stdout)["runs"], counts(origin)
    for name in ("llm_calls", "side_requests", "input_tokens", "output_tokens"):
        assert run[name] == seen[name]
    assert (run["llm_calls"], len(run["charges"])) == (7, 1)

    files = [*tmp_path.rglob("*"), paths.cache_dir() / "logs" / "native-hardened.log"]
    written = [file.read_bytes() for file in files if file.is_file()]
    assert len(written) >= 4
    assert not any(KEY.encode() in data for data in [done.stdout, done.stderr, *written])

    server.send_signal(signal.SIGINT)
    _, said = server.communicate(timeout=20)
    assert (server.returncode, "Traceback" in said, "Served 7 LLM calls" in said) == (
        0,
        False,
        True,
    )


def test_a_port_in_use_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        done = subprocess.run([*COMPARE, "serve", "--port", port], capture_output=True, text=True)
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout, f"Port {port} is in use" in line) == (2, "", True)
