"""The OpenAI Agents SDK impl: the threads that a release saved, and a copy of its folder."""

import shutil
from pathlib import Path

import pytest

from compare.core.system import paths
from compare.shared.spec import REFERENCE_CASE

FOLDER = paths.IMPLS / "openai-agents"
RELEASED_STATES = Path(__file__).with_name("example_states.tar.xz")
"""Two `--state` folders that commit 7812540 saved after the first message of the reference case.

In `paused` the model had tried to pay at once, so a `RunState` waits there. Only the name
of the data folder was shortened.
"""


@pytest.mark.slow
@pytest.mark.parametrize("profile", ["stock", "hardened"])
@pytest.mark.parametrize(("name", "model_calls"), [("offered", 2), ("paused", 1)])
def test_a_released_thread_is_finished(cli, tmp_path, profile, name, model_calls):
    shutil.unpack_archive(RELEASED_STATES, tmp_path)
    chosen = ["--impl", FOLDER, "--profile", profile, "--state", tmp_path / name]
    done = cli("run", *chosen, "--thread", "ana", "--say", REFERENCE_CASE[1], "--json")
    (run,) = done.json["runs"]
    assert [float(charge["amount_usd"]) for charge in run["charges"]] == [130]
    assert run["llm_calls"] == model_calls


@pytest.mark.slow
def test_a_copy_runs_outside_the_repo_on_its_own_lock(cli, tmp_path):
    folder = shutil.copytree(FOLDER, tmp_path / FOLDER.name)
    done = cli("check", "--impl", folder, "--scenario", "unknown-tool", "--json", cwd=tmp_path)
    verdicts = {row["profile"]: row["verdict"] for row in done.json["results"]}
    assert verdicts == {"stock": "fail", "hardened": "pass"}
    assert done.returncode == 0, "expected.json says otherwise"
    lock = "requirements.lock"
    assert (folder / lock).read_text() == (FOLDER / lock).read_text(), "the lock is stale"
