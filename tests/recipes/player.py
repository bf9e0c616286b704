"""Runs in a framework's environment: loads each pasted program, and gives it its messages."""

import asyncio
import contextlib
import gc
import inspect
import io
import json
import os
import sys
import types
from pathlib import Path

LEDGER = Path(os.environ["LEDGER"])
LOOP = asyncio.new_event_loop()


def finish(value):
    return LOOP.run_until_complete(value) if inspect.isawaitable(value) else value


def send(program, owner, id, text, typed):
    """The thread's name stands for what a framework injects, so it is a secret."""
    LEDGER.write_text("")
    sys.stdin, printed, error = io.StringIO(typed * 9), io.StringIO(), None
    thread = f"injected-secret-{os.urandom(4).hex()}"
    try:
        with contextlib.redirect_stdout(printed):
            run = lambda: finish(program.answer(thread, text))  # noqa: E731
            program.in_request(owner, id, run) if owner else run()
    except Exception as raised:
        error = repr(raised)
    charged = (printed.getvalue() + LEDGER.read_text()).count("Charged USD")
    keys = [line for line in printed.getvalue().splitlines() if line.startswith("Key ")]
    asked = printed.getvalue().count("[y/N]")
    return {"charged": charged, "asked": asked, "keys": keys, "error": error}


gc.disable()
sys.path.append(str(Path.cwd()))
outcomes = []
for name, messages in json.load(sys.stdin):
    os.environ["ONCE_STORE"] = f"{name}.store"
    program = sys.modules[name] = types.ModuleType(name)
    exec(compile(Path(f"{name}.py").read_text(), f"{name}.py", "exec"), vars(program))
    outcomes += [send(program, *message) for message in messages]
Path("outcomes.json").write_text(json.dumps(outcomes))
os._exit(0)  # Some MCP clients keep a thread.
