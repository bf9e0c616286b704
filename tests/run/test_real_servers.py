"""`run` and `chat` against a server of the test's own, as against a user's."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from compare.lab.airline.setup import set_up
from compare.lab.hosting.host import Host
from compare.lab.hosting.workers import Worker
from compare.lab.impls.variant import Variant
from compare.shared.spec import REFERENCE_CASE

HELLO = {"role": "assistant", "content": "Hola."}
LIMITED = {"error": {"code": 429, "message": "Provider returned error"}}


def hello(handler, asked):
    choice = {
        "index": 0,
        "finish_reason": "stop",
        "delta" if asked.get("stream") else "message": HELLO,
    }
    body = {"id": "1", "object": "chat.completion", "model": "m", "choices": [choice]}
    send(handler, 200, body, as_event=asked.get("stream"))


def send(handler, status, body, as_event=False):
    handler.send_response(status)
    handler.send_header("content-type", "text/event-stream" if as_event else "application/json")
    handler.end_headers()
    text = json.dumps(body)
    handler.wfile.write((f"data: {text}\n\n" if as_event else text).encode())


@contextmanager
def server(*answers):
    """Yields the flags that reach it, and its requests. The last answer repeats."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            answers[min(len(requests), len(answers)) - 1](self, requests[-1])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.02], daemon=True).start()
        url = f"http://127.0.0.1:{http.server_port}/v1"
        yield ["--impl", "native", "--model", "openai:m", "--base-url", url], requests
        http.shutdown()


@pytest.mark.parametrize("command", ["run", pytest.param("chat", marks=pytest.mark.slow)])
def test_a_timeout_an_error_and_each_retry_are_told_before_the_answer(command):
    told = threading.Event()

    def hold(*_):
        told.wait(60)

    def answer_once_told(*request):
        hold()
        hello(*request)

    def overloaded(handler, _):
        send(handler, 503, {"error": {"message": "Loading model"}})

    with server(hold, overloaded, answer_once_told) as (flags, requests):
        flags += ["--timeout", "3", "--max-tokens", "77", *["--say", "Hola"] * (command == "run")]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        with subprocess.Popen(
            [sys.executable, "-m", "compare", command, *flags], text=True, **pipes
        ) as done:
            done.stdin.write("Hola\n")
            done.stdin.close()
            lines = []
            for line in done.stderr:
                lines += [line.strip().removeprefix("native: ")] * ("the model" in line)
                if "try 3" in line:
                    told.set()
            assert "Hola." in done.stdout.read()
    assert lines[0].startswith("the model request timed out after")
    assert lines[1:] == [
        "asking the model again (try 2)",
        "the model request failed with status 503: Loading model",
        "asking the model again (try 3)",
    ]
    assert [request["max_completion_tokens"] for request in requests] == [77] * 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "streams", "as_event"),
    [
        (LIMITED, False, False),
        (LIMITED, True, True),
        (LIMITED, True, False),
        ({"choices": [{"finish_reason": "error", "delta": {}, **LIMITED}]}, True, True),
    ],
)
def test_native_retries_a_429_inside_a_200(cli, body, streams, as_event):
    with server(lambda h, _: send(h, 200, body, as_event), hello) as (flags, requests):
        done = cli("run", *flags, "--say", "Hola", *["--stream"] * streams)
    assert (done.returncode, len(requests)) == (0, 2), done.stdout


@pytest.mark.slow
def test_an_eval_with_another_max_tokens_is_not_resumed(cli):
    with server(hello) as (flags, requests):
        flags += ["--trials", "1", "--task", "reference"]
        for more in ([], ["--max-tokens", "77"]):
            cli("eval", *flags, *more)
    assert {request["max_completion_tokens"] for request in requests} == {4096, 77}


@pytest.mark.slow
async def test_max_tokens_is_on_the_wire(impl):
    for wire in impl.wires:
        setup = set_up(Variant(wire=wire, max_tokens=777))
        async with (
            Host() as host,
            Worker(impl, setup.variant) as worker,
            setup.session(host, worker) as session,
        ):
            await session.say("main", REFERENCE_CASE[0])
        bodies = [
            json.loads(e.request) for e in session.events if e.kind == "exchange" and not e.side
        ]
        assert bodies
        for body in bodies:
            settings = body | body.get("generationConfig", {}) | body.get("inferenceConfig", {})
            assert [v for k, v in settings.items() if k.startswith("max")] == [777], wire
