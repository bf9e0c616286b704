"""The README's example of a failure, made by playing the first test of docs/test-your-agent.md."""

import contextlib
import json
import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from compare.core.evidence.runs import has_failed
from compare.core.system.loopback import listen
from compare.testing.rows import RecordingRun
from compare.testing.telling import timeline_of

_BLOCK = re.compile(r"(<!-- played: first-test -->\n).*?(<!-- end -->)", re.DOTALL)
_FILE = re.compile(r"^```\w+ file=(\S+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
_PORT = "9000"
_COMMAND = (
    "compare test refund.json --service PAY_URL=$SANDBOX \\\n"
    "    --run 'python3 bot.py {thread} {id} {message}' --fault lose_reply"
)


def current_readme(root: Path) -> str:
    page = (root / "docs" / "test-your-agent.md").read_text(encoding="utf-8")
    block = _told(_failure(page))
    readme = (root / "README.md").read_text(encoding="utf-8")
    return _BLOCK.sub(lambda found: f"{found[1]}{block}\n{found[2]}", readme)


def _told(run: RecordingRun) -> str:
    """Without times, so that it is the same on every machine."""
    steps = [f"  {line.actor:<8} {line.text}" for line in timeline_of(run["evidence"], whole=False)]
    _, command, code = run["recipe"].rpartition("\n\nIf the service")[0].split("\n\n", 2)
    return "\n".join(
        [
            *("```text", f"$ {_COMMAND}", f"FAIL {run['label']}", run["reason"], *steps, "```", ""),
            f"The output goes on to the fix. `{command.removeprefix('$ ')}` writes the guard, and "
            "these lines put it to use:",
            *("", "```python", code, "```"),
        ]
    )


def _failure(page: str) -> RecordingRun:
    with listen(0) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in _FILE.findall(page):
            (folder / file).write_text(text.replace(_PORT, str(port)), encoding="utf-8")
        command = _COMMAND.replace("\\\n", "").replace("$SANDBOX", f"http://127.0.0.1:{port}")
        with _shop(folder, port):
            done = subprocess.run(
                [sys.executable, "-m", *shlex.split(command), "--save", "saved.json"],
                cwd=folder,
                env=os.environ | {"COMPARE_RESULTS": str(folder / "results")},
                capture_output=True,
                text=True,
                check=False,
            )
        if done.returncode != 1:
            raise RuntimeError(f"the first test no longer fails:\n{done.stdout}{done.stderr}")
        runs: list[RecordingRun] = json.loads((folder / "saved.json").read_bytes())["results"]
    return next(filter(has_failed, runs))


@contextlib.contextmanager
def _shop(folder: Path, port: int) -> Iterator[None]:
    with subprocess.Popen(
        [sys.executable, "shop.py"], cwd=folder, stderr=subprocess.DEVNULL
    ) as shop:
        try:
            while shop.poll() is None and not _is_listening(port):
                time.sleep(0.05)
            yield
        finally:
            shop.kill()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
