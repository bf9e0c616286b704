import os
import subprocess
import sys

import pytest

from compare.shared.spec import REFERENCE_CASE


def first_turn(done):
    return done.json["runs"][0]["turns"][0]


def depend_on(folder, *requirements):
    project = f'[project]\nname = "mine"\nversion = "0"\ndependencies = {list(requirements)}\n'
    (folder / "pyproject.toml").write_text(project)


@pytest.fixture
def own_cache(tmp_path):
    return os.environ | {"COMPARE_CACHE": str(tmp_path / "cache")}


def test_a_new_impl_works_picks_up_edits_and_is_never_overwritten(cli, tmp_path):
    mine = tmp_path / "my agent"
    assert cli("new", mine).returncode == 0
    agent = mine / "agent.py"
    agent.write_text(agent.read_text().replace("return reply.text", "return reply.text + ' ¡Mío!'"))
    done = cli("run", "--impl", mine, "--json")
    assert (done.returncode, done.json["runs"][0]["impl"]) == (0, "my agent")
    assert first_turn(done)["reply"].endswith("¡Mío!")

    again = cli("new", mine, "--from", "crewai")
    assert again.returncode == 2
    assert "¡Mío!" in agent.read_text()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("class Assistant: ...", "define a class named Agent"),
        ("import no_such_package", "No module named 'no_such_package' (agent.py, line 1)"),
        ("class Agent(:", "SyntaxError"),
        ("class Agent:\n    def answer(self): ...", "has no recover()"),
    ],
)
def test_a_broken_impl_gets_its_cause(cli, miniature, source, words):
    folder = miniature()
    (folder / "agent.py").write_text(source)
    done = cli("run", "--impl", folder, "--profile", "stock", "--json")
    assert done.returncode == 1
    assert words in first_turn(done)["error"]


def test_dependencies_follow_the_pyproject_and_with_leaves_the_lock_alone(
    cli, miniature, own_cache
):
    folder = miniature()
    (folder / "requirements.lock").unlink()
    (folder / "hardening.py").write_text(
        "import agent, six\n"
        "class Tells(agent.Agent):\n"
        "    async def answer(self, thread, message): return six.__version__\n"
    )

    def run(*more):
        return cli("run", "--impl", folder, "--say", "hola", "--json", *more, env=own_cache)

    depend_on(folder, "six==1.16.0")
    assert first_turn(run())["reply"] == "1.16.0"
    locked = (folder / "requirements.lock").read_text()
    assert "http" not in locked
    assert first_turn(run("--with", "Six==1.15.0"))["reply"] == "1.15.0"
    assert (folder / "requirements.lock").read_text() == locked
    assert "no chosen impl installs seven" in run("--with", "seven==7").stderr
    assert "PACKAGE==VERSION" in run("--with", "six").stderr

    depend_on(folder, "six==1.16.0", "six==1.15.0")
    assert "six==1.15.0" in first_turn(run())["error"]


def test_upgrade_moves_the_lock_and_reports_a_regression(cli, miniature, own_cache):
    folder = miniature()
    (folder / "hardening.py").write_text(
        "import flaws, six\n"
        "class Breaks(flaws.Sound if six.__version__ == '1.15.0' else flaws.PaysTwice): pass\n"
    )
    depend_on(folder, "six==1.15.0")
    cli("lock", "--impl", folder, env=own_cache)
    depend_on(folder, "six<=1.16.0")
    done = cli("upgrade", "--impl", folder, "--scenario", "reference", env=own_cache)
    assert done.returncode == 1
    assert "six 1.15.0 -> 1.16.0" in done.stdout
    assert "pass -> fail" in done.stdout
    assert "six==1.16.0" in (folder / "requirements.lock").read_text()


def test_builds_survive_a_race_and_an_interruption_and_are_cleaned(
    cli, miniature, own_cache, tmp_path
):
    folder = miniature()
    say = ("run", "--impl", folder, "--say", REFERENCE_CASE[0])

    def is_built():
        return cli("list", "--impl", folder, "--json", env=own_cache).json["impls"][0]["built"]

    assert not is_built()
    command = [sys.executable, "-m", "compare", *say]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    racers = [subprocess.Popen(command, env=own_cache, **pipes) for _ in range(3)]
    logs = [racer.communicate()[1] for racer in racers]
    assert [racer.returncode for racer in racers] == [0, 0, 0]
    assert sum("building" in log for log in logs) == 1

    (marker,) = (tmp_path / "cache").glob("envs/*/ready")
    marker.unlink()
    (marker.parent / "pyvenv.cfg").write_text("half written")
    assert cli(*say, env=own_cache).returncode == 0
    assert is_built()

    assert cli("clean", "--json", env=own_cache).json["removed"] == 1
    assert not is_built()
