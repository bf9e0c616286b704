import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from compare.lab.impls.folders import select_impls

settings.register_profile("seeded", derandomize=True)
settings.load_profile("seeded")

MINIATURES = Path(__file__).parent / "miniatures"
collect_ignore = ["miniatures"]


def pytest_addoption(parser):
    parser.addoption("--impl", action="append", help="Test only this impl, a name or a folder.")
    parser.addoption(
        "--whole-matrix",
        action="store_true",
        help="Run every scenario on both profiles and wires, not only the stated part.",
    )


def pytest_configure(config):
    if config.getoption("impl") or config.getoption("whole_matrix"):
        config.option.markexpr = config.option.markexpr.removesuffix("not slow")


def pytest_generate_tests(metafunc):
    """A test that takes `impl` runs once for each."""
    if "impl" in metafunc.fixturenames and not list(
        metafunc.definition.iter_markers("parametrize")
    ):
        impls = select_impls(metafunc.config.getoption("impl"))
        metafunc.parametrize("impl", impls, ids=lambda impl: impl.name)


def pytest_collection_modifyitems(config, items):
    if config.getoption("impl"):
        items[:] = [item for item in items if {"impl", "cell"} & set(item.fixturenames)]


@pytest.fixture(autouse=True, scope="session")
def _apart_from_the_user(tmp_path_factory):
    """No test can reach a real model, or replace the user's latest results."""
    with pytest.MonkeyPatch.context() as patch:
        for provider in ("ANTHROPIC", "OPENAI"):
            for setting in ("API_KEY", "AUTH_TOKEN", "BASE_URL"):
                patch.delenv(f"{provider}_{setting}", raising=False)
        # Or each start of the command would compile the whole runner again.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        patch.setenv("COMPARE_RESULTS", str(tmp_path_factory.mktemp("results")))
        yield


@pytest.fixture(scope="session")
def cli():
    """Runs the real command. The result has `.json` when `--json` was given."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "compare", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert "Traceback" not in done.stderr, done.stderr
        done.json = json.loads(done.stdout) if "--json" in command and done.stdout else None
        return done

    return run


@pytest.fixture(scope="session")
def miniature(tmp_path_factory):
    """Makes an impl folder whose stock profile is sound, and whose hardened one has the flaw."""

    def make(flaw="Sound", name=None, idle_layers=()):
        folder = tmp_path_factory.mktemp("impl") / (name or flaw.lower())
        shutil.copytree(MINIATURES, folder, ignore=shutil.ignore_patterns("__pycache__"))
        about = '[tool.compare]\nwires = ["anthropic", "openai", "responses"]\n'
        (folder / "pyproject.toml").write_text(f'[project]\nname = "mini"\nversion = "0"\n{about}')
        (folder / "requirements.lock").write_text("")
        (folder / "hardening.py").write_text(f"import flaws\nclass Flawed(flaws.{flaw}): pass\n")
        for layer in idle_layers:
            (folder / f"{layer}.py").write_text("import agent\nclass Idle(agent.Agent): pass\n")
        return folder

    return make
