"""An example as a reader has it: a copy outside the repo, run by its own documented commands."""

import importlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def module(example, name):
    """Imports one file of an example into this process."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(EXAMPLES / example)
        return importlib.import_module(name)


def commands(text, start):
    lines = (line.strip() for line in text.replace("\\\n", "").splitlines())
    return [line for line in lines if line.startswith(start)]


def conversation(file, *turns):
    """Writes a recording. A turn is a message, and then calls as (tool, arguments, result)."""
    messages = []
    for said, *calls in turns:
        messages.append({"role": "user", "content": said})
        for name, arguments, result in calls:
            call = {"name": name, "arguments": arguments}
            messages.append({"role": "assistant", "tool_calls": [call]})
            messages.append({"role": "tool", "content": result})
        messages.append({"role": "assistant", "content": f"That was reply {len(messages)}."})
    file.write_text(json.dumps({"messages": messages}))
    return file


class Copy:
    def __init__(self, example, tmp_path_factory):
        self.folder = tmp_path_factory.mktemp("copy") / example
        shutil.copytree(EXAMPLES / example, self.folder)

    @property
    def env(self):
        # Without bytecode, each start would compile the SDK again.
        env = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
        path = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
        frugal_temporal = {"GOGC": "400", "GOMAXPROCS": "1"}
        python = str(Path(sys.executable).resolve())
        return env | frugal_temporal | {"PATH": path, "UV_PYTHON": python}

    def run(self, command, **env):
        done = subprocess.run(
            ["sh", "-c", command],
            cwd=self.folder,
            env=self.env | env,
            capture_output=True,
            text=True,
            timeout=900,
            check=False,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    @contextmanager
    def serving(self, command):
        """Yields the origin of a `compare serve` command, which gets a free port."""
        words = shlex.split(re.sub(r"--port \d+", "--port 0", command))
        options = {"cwd": self.folder, "env": self.env, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(words, **options) as server:
            try:
                yield server.stdout.readline().strip()
            finally:
                server.terminate()

    def run_header(self, script):
        """What the script prints under the commands in its header that need no key."""
        header = (self.folder / script).read_text().split('"""')[1]
        [serve], [agent] = commands(header, "compare serve"), commands(header, "OPENAI_BASE_URL")
        address = f"http://127.0.0.1:{serve.split()[-1]}"
        assert address in agent
        with self.serving(serve) as origin:
            done = self.run(agent.replace(address, origin))
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def run_readme(self, number=0):
        """The label, verdict and effects of each run of a `compare test` in the README."""
        command = commands((self.folder / "README.md").read_text(), "compare test")[number]
        done = self.run(f"{command} --patience 180 --json")
        assert done.stdout, done.stderr
        rows = json.loads(done.stdout)["results"]
        assert done.returncode == any(row["verdict"] == "fail" for row in rows), done.stderr
        return [(row["label"], row["verdict"], row["effects"]) for row in rows]
