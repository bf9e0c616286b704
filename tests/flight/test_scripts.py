"""Each standalone script, copied out and run with the commands in its own header."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from compare.core.system import paths
from compare.lab.impls.environments import ensure
from compare.lab.impls.lessons import lessons
from compare.lab.impls.scaffold import copy_standalone, how_to_run, standalone_script
from tests.flight.playing import LAST_REPLY

SERVE, ADDRESS = "compare serve --script flight --port 8400", "http://127.0.0.1:8400"


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """The server that every header starts, on a free port."""
    command = [sys.executable, "-m", *SERVE.replace("8400", "0").split()]
    options = {"cwd": tmp_path_factory.mktemp("empty"), "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def locked(impl):
    """The lock's requirements, without their hashes."""
    return re.findall(r"^(\w.*?) \\$", impl.lock(extras=False).read_text(), re.MULTILINE)


def test_a_script_is_short_and_needs_only_locked_releases(impl):
    text = standalone_script(impl).read_text()
    assert len(text.splitlines()) <= 130
    assert not re.search(r"^\s*(from|import) (agent|shared|compare)\b", text, re.MULTILINE)
    header = re.match(r"# /// script\n(.*?)# ///\n", text, re.DOTALL)[1]
    needs = tomllib.loads(re.sub(r"(?m)^# ", "", header))["dependencies"]
    assert {re.sub(r"\[.*\]", "", need) for need in needs} <= {r.split()[0] for r in locked(impl)}


def lend_bytecode(source, target):
    """The two environments hold the same files, and compiling them again would take minutes."""
    compiled = paths.cache_dir() / "bytecode" / source.relative_to(source.anchor)
    for file in compiled.rglob("*.pyc"):
        folder = target / file.parent.relative_to(compiled)
        if folder.is_dir():
            (folder / "__pycache__").mkdir(exist_ok=True)
            (folder / "__pycache__" / file.name).symlink_to(file)


@pytest.mark.slow
def test_a_copy_runs_with_the_commands_in_its_header_and_no_key(impl, origin, tmp_path):
    script = copy_standalone(lessons()[impl.name], tmp_path / "copy")
    # The indirect dependencies are held to the lock too, so that uv has nothing to download.
    held = f"# [tool.uv]\n# constraint-dependencies = {json.dumps(locked(impl))}\n# ///\n"
    script.write_text(script.read_text().replace("# ///\n", held, 1))
    serve, run = how_to_run(script).replace("\\\n", "").splitlines()[-2:]
    python = ensure(impl)
    env = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "UV_PYTHON": str(python.resolve()),
        "CREWAI_STORAGE_DIR": str(tmp_path / "crewai"),
    }
    env.pop("PYTHONPATH", None)

    def shell(command):
        options = {"cwd": script.parent, "env": env, "capture_output": True, "text": True}
        done = subprocess.run(["sh", "-c", command], timeout=600, check=False, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    found = shell(f"uv sync --script {script.name} && uv python find --script {script.name}")
    environment = Path(found.strip()).parents[1]
    assert environment.name.startswith(script.stem.replace("_", "-"))
    lend_bytecode(python.parents[1], environment)
    assert (serve.strip(), ADDRESS in run) == (SERVE, True)
    printed = shell(run.replace(ADDRESS, origin))
    shutil.rmtree(environment)
    assert re.fullmatch(
        r"Passenger: .*\nAgent: .*USD 130.*\nPassenger: .*\nAllow pay_for_change.*\n"
        rf"Charged USD 130.\nAgent: {LAST_REPLY}\n",
        printed,
    ), printed


def test_new_copies_a_script_and_its_recording_and_says_how_to_run_them(cli, tmp_path):
    arguments = "new", tmp_path / "my bot", "--from", "pydantic-ai", "--standalone"
    done = cli(*arguments)
    names = {file.name for file in (tmp_path / "my bot").iterdir()}
    assert names == {"pydantic_ai_agent.py", "flight.json"}
    [serve] = (line for line in done.stdout.splitlines() if "compare serve" in line)
    assert Path(shlex.split(serve)[3]) == tmp_path.resolve() / "my bot" / "flight.json"
    assert "uv run pydantic_ai_agent.py" in done.stdout
    again = cli(*arguments)
    assert (again.returncode, "not an empty folder" in again.stderr) == (2, True)


def test_new_has_no_script_for_an_impl_of_your_own(cli, miniature, tmp_path):
    done = cli("new", tmp_path / "bot", "--from", miniature(name="native"), "--standalone")
    assert (done.returncode, "no standalone script" in done.stderr) == (2, True)
    assert not (tmp_path / "bot").exists()
