"""Servers of the tests' own, and a way to run one message through a program."""

import json
import shlex
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from compare.testing.programs.program import Program
from compare.testing.programs.running import Running
from compare.testing.programs.waiting import Habits

ORIGIN = "http://127.0.0.1:1"
"""For programs that ask no model."""
ANSWER = '{"id": "re_1", "object": "refund"}'


@contextmanager
def listener(host="127.0.0.1", port=0):
    """Yields a server whose `seen` holds the paths that were asked for."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            self.rfile.read(int(self.headers.get("content-length", 0)))
            server.seen.append(self.path)
            if self.path == "/abort":
                self.close_connection = True
                return
            self.send_response(200)
            self.send_header("content-length", len(ANSWER))
            self.end_headers()
            self.wfile.write(ANSWER.encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((host, port), Handler) as server:
        server.seen, server.url = [], f"http://{host}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def blocked(events):
    return [event.detail for event in events if getattr(event, "what", "") == "blocked"]


async def fetched(url, *clients, fronts=None, real=False, **options):
    """What each client got, and the hosts that were blocked."""
    run = shlex.join([sys.executable, str(Path(__file__).with_name("clients.py")), url, *clients])
    program, events = Program.read(run, patience_s=120, **options), []
    async with Running(program, ORIGIN, events, {}, fronts or {}, Habits(), real) as running:
        replied = await running.say("go")
    assert replied.error is None
    return json.loads(replied.text), blocked(events)
