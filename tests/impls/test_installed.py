"""The product as users install it: from a wheel or a git URL, into a project of their own."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from uv import find_uv_bin

ROOT = Path(__file__).parents[2]
LOCK = ROOT / ".ci" / "requirements.lock"
SUITE = """
import pytest
from shared.errors import Bot

@pytest.mark.compare("refund.json", effects=["issue_refund"], faults=["repeat_call"])
@pytest.mark.parametrize("traits", ["sound", "pays_again"])
def test_it(compare_model, tmp_path, traits):
    bot = Bot(tmp_path, traits)
    compare_model.play(bot.answer, bot.count)
"""

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("installed")]


def run(*command, cwd=None):
    ours = ("PYTHONPATH", "PYTEST_", "VIRTUAL_ENV")
    env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)


def uv(*arguments):
    done = run(find_uv_bin(), "--quiet", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def install(folder, *requirements):
    """Returns the new environment's commands. What the lock pins is taken in that release."""
    pins = [line.rstrip("\\") for line in LOCK.read_text().splitlines() if "==" in line]
    (folder / "pins.txt").write_text("\n".join(p for p in pins if not p.startswith("mcp")))
    uv("venv", "--no-project", "--python", sys.executable, venv := folder / "venv")
    uv("pip", "install", "--python", venv, "--constraint", folder / "pins.txt", *requirements)
    return venv / "bin"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built by way of the source archive, which has to carry `shared` across too."""
    uv("build", "--out-dir", folder := tmp_path_factory.mktemp("wheel"), ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def beside_adapters(wheel):
    return install(wheel.parent, wheel, "pytest", "langchain-mcp-adapters==0.3.2")


@pytest.fixture
def project(tmp_path):
    """Its agent is in `shared.errors`, a name that the clone has too."""
    (folder := tmp_path / "project" / "shared").mkdir(parents=True)
    shutil.copyfile(ROOT / "tests" / "testing" / "bot.py", folder / "errors.py")
    shutil.copy(ROOT / "examples" / "agents" / "refund.json", folder.parent)
    (folder.parent / "test_mine.py").write_text(SUITE)
    return folder.parent


def assert_the_plugin_tells_sound_from_flawed(commands, project):
    out = run(commands / "pytest", "-q", "-rf", "-W", "error", cwd=project).stdout
    failed = [line for line in out.splitlines() if line.startswith("FAILED")]
    assert failed, out
    assert all("repeat_call@issue_refund" in line and "pays_again" in line for line in failed), out
    assert " passed" in out.splitlines()[-1], out
    assert "error" not in out.splitlines()[-1], out


@pytest.mark.parametrize("kind", ["regular", "namespace"])
def test_testing_works_in_a_project_with_its_own_shared(beside_adapters, project, kind):
    if kind == "regular":
        (project / "shared" / "__init__.py").touch()
    assert_the_plugin_tells_sound_from_flawed(beside_adapters, project)
    python = beside_adapters / "python"
    bot = f"{shlex.quote(str(python))} -m shared.errors {{state}} pays_again"
    done = run(
        *(python, "-m", "compare", "test", "refund.json", "--effect", "issue_refund"),
        *("--run", f"{bot} {{message}}", "--count", f"{bot} --count"),
        *("--fault", "repeat_call@issue_refund", "--json"),
        cwd=project,
    )
    assert done.returncode == 1, done.stderr
    assert [row["verdict"] for row in json.loads(done.stdout)["results"]] == ["pass", "fail"]


def test_the_wheel_is_the_source_and_holds_nothing_beside_its_package(wheel):
    with zipfile.ZipFile(wheel) as packed:
        names = [name for name in packed.namelist() if ".dist-info/" not in name]
        assert {name.partition("/")[0] for name in names} == {"compare"}
        assert "compare/shared/protocol.py" in names
        for name in names:
            source = ROOT / name.removeprefix("compare/bundled/")
            assert packed.read(name) == source.read_bytes(), name


@pytest.mark.parametrize("words", ["report --out report", "run --impl native --tools mcp"])
def test_a_command_that_needs_more_says_what_to_install(beside_adapters, project, words):
    done = run(beside_adapters / "compare", *words.split(), cwd=project)
    assert done.returncode == 2
    assert "Traceback" not in done.stderr
    assert "uv pip install" in (line := done.stderr.splitlines()[-1])
    assert "'mcp<3,>=2.4'" in line, "the project's older mcp was taken for ours"


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git clone")
def test_from_a_git_url_it_all_runs_and_writes_nothing_where_it_is_installed(project, tmp_path):
    def compare(*arguments):
        done = run(commands / "compare", *arguments, cwd=project)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def snapshot():
        files = (path for path in package.rglob("*") if "__pycache__" not in path.parts)
        return {file: file.stat().st_mtime_ns for file in files if file.is_file()}

    commit = run("git", "rev-parse", "HEAD", cwd=ROOT).stdout.strip()
    url = f"git+{ROOT.as_uri()}@{commit}"
    commands = install(tmp_path, f"compare @ {url}", "pytest")
    listed = json.loads(uv("pip", "list", "--python", commands.parent, "--format", "json"))
    assert not {"mcp", "jinja2", "protobuf", "uvicorn"} & {entry["name"] for entry in listed}
    (project / "shared" / "__init__.py").touch()
    assert_the_plugin_tells_sound_from_flawed(commands, project)

    (package,) = commands.parent.glob("lib/*/site-packages/compare")
    before = snapshot()
    (native,) = json.loads(compare("run", "--impl", "native", "--json"))["runs"]
    assert [charge["amount_usd"] for charge in native["charges"]] == [130]
    compare("check", "--impl", "native", "--profile", "stock", "--scenario", "reference")
    compare("new", "bot", "--from", "ag2", "--standalone")
    assert {file.name for file in (project / "bot").iterdir()} == {"ag2_agent.py", "flight.json"}
    assert "ag2_agent.py" in compare("fix", "--impl", "ag2", "--scenario", "cut-off-payment")
    recipe = compare("fix", "--impl", "ag2", "--scenario", "double-call")
    assert "once.request(" in recipe and "--tool NAME" in recipe

    remedy = run(commands / "compare", "report", "--out", "report", cwd=project).stderr
    assert run(*shlex.split(remedy.rpartition("with: ")[2])).returncode == 0, remedy
    compare("report", "--impl", "native", "--out", "report")
    assert snapshot() == before
