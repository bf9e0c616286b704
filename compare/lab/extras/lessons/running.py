"""Runs `compare test` on a lesson, in front of a bank that takes every charge."""

import os
import shlex
import subprocess
import sys
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from compare.core import results
from compare.core.evidence.events import Event, Exchange, Said, ServiceCall
from compare.core.processes.leftovers import new_folder
from compare.core.system import paths
from compare.lab.extras.lessons.programs import FAILED, TOOL, interpreter, write_program
from compare.lab.extras.lessons.rows import Form, LessonRow, LessonRun
from compare.lab.impls.lessons import Lesson
from compare.shared.errors import InputError
from compare.testing.rows import TEST, RecordingRun

FAULTS = ("decline", f"repeat_call@{TOOL}", f"cut_off@{TOOL}", "lose_reply", "late_commit")
"""Those that can move money twice or unasked. A lesson's threads would not outlive a kill."""


class _Bank(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        body = f'{{"charge": "{uuid.uuid4()}"}}'.encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def bank() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Bank) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def measure(lesson: Lesson, form: Form, url: str, faults: Sequence[str] = FAULTS) -> LessonRow:
    runs = _tested(lesson, form, url, faults, new_folder())
    events = [results.load_events(run["evidence"]) for run in runs]
    asked = _exchanges(events[0])
    return LessonRow(
        impl=lesson.name,
        profile=form,
        runs=[
            LessonRun(
                fault=run.get("fault") or "none",
                verdict=run["verdict"],
                reason=run["reason"],
                charges=run["effects"],
                due=run["expected_effects"],
            )
            for run in runs
        ],
        model_calls=len(asked),
        input_tokens=sum(exchange.input_tokens for exchange in asked),
        lookup_ms=min((ms for one in events for ms in _lookup_ms(one)), default=None),
        pay_ms=min((ms for one in events for ms in _pay_ms(one)), default=None),
        blocked=sorted({host for run in runs for host in run.get("blocked", [])}),
    )


def _tested(
    lesson: Lesson, form: Form, url: str, faults: Sequence[str], folder: Path
) -> list[RecordingRun]:
    program = write_program(lesson, folder, is_guarded=form == "guarded")
    start = ["env", "ONCE_STORE={state}/once", *interpreter(lesson, folder), program.name]
    command = [
        *(sys.executable, "-m", "compare", "test", str(paths.FLIGHT_RECORDING)),
        *("--start", shlex.join(start), "--approve", "yes", "--decline", "no"),
        *("--service", f"BANK_URL={url}", "--effect", TOOL, "--jobs", "3"),
        *("--failure-reply", FAILED),
        *("--save", str(saved := folder / "test.json"), *(f"--fault={f}" for f in faults)),
    ]
    env = os.environ | {"COMPARE_RESULTS": str(folder), "PYTHONDONTWRITEBYTECODE": ""}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    if not (saved.exists() and TEST.holds(test := results.load(saved, TEST))):
        raise InputError(f"{lesson.name}, {form}, could not be tested: {done.stderr.strip()}")
    return test["results"]


def _exchanges(events: Sequence[Event]) -> list[Exchange]:
    return [event for event in events if isinstance(event, Exchange) and not event.side]


def _lookup_ms(events: Sequence[Event]) -> Iterator[float]:
    match _exchanges(events):
        case [first, second, *_] if first.ended and first.reply and first.reply.calls:
            yield round(1000 * (second.at - first.ended), 1)


def _pay_ms(events: Sequence[Event]) -> Iterator[float]:
    for charge in [event for event in events if isinstance(event, ServiceCall)][:1]:
        yes = max(e.at for e in events if isinstance(e, Said) and e.at < charge.at)
        yield round(1000 * (charge.at - yes), 1)
