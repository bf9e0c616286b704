"""The user's `.langgraph_api` comes through a test that is cut short."""

import subprocess
import sys
import time

import pytest

from compare import InputError
from compare.testing.programs.protocols.store import own_store

KILLED = """
import os, pathlib, sys
from compare.testing.programs.protocols.store import own_store
with own_store(store := pathlib.Path(".langgraph_api")):
    (store / "of a run").touch()
    os.kill(os.getpid(), 9)
"""


def names(folder):
    return sorted(path.name for path in folder.rglob("*"))


def filled(folder):
    folder.mkdir()
    (folder / "mine").touch()
    return folder


@pytest.mark.parametrize("has_store", [True, False])
def test_the_watcher_puts_it_back_after_a_kill(tmp_path, has_store):
    if has_store:
        filled(tmp_path / ".langgraph_api")
    before = names(tmp_path)
    assert subprocess.run([sys.executable, "-c", KILLED], cwd=tmp_path).returncode == -9
    deadline = time.monotonic() + 60
    while names(tmp_path) != before and time.monotonic() < deadline:
        time.sleep(0.05)
    assert names(tmp_path) == before and not (tmp_path / ".langgraph_api").is_symlink()


def test_the_next_test_puts_it_back_after_a_power_cut(tmp_path):
    filled(tmp_path / ".langgraph_api.kept")
    (store := tmp_path / ".langgraph_api").symlink_to(tmp_path / "gone" / "compare-substitute")
    with own_store(store):
        assert names(store) == []
    assert names(tmp_path) == [".langgraph_api", "mine"]


def test_threads_that_were_stored_since_are_not_replaced(tmp_path):
    filled(tmp_path / ".langgraph_api.kept")
    with (
        pytest.raises(InputError, match="move one"),
        own_store(filled(tmp_path / ".langgraph_api")),
    ):
        pass
    assert names(tmp_path) == [".langgraph_api", ".langgraph_api.kept", "mine", "mine"]
