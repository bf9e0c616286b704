import contextlib
import shutil
import subprocess
import sys

import pytest

from compare.lab.airline.setup import set_up
from compare.lab.hosting import state
from compare.lab.impls.folders import load_impl
from compare.lab.impls.variant import Variant
from compare.lab.run.conversation import play
from compare.lab.run.saved_threads import read_threads
from compare.shared.errors import InputError
from compare.shared.spec import REFERENCE_CASE


@pytest.fixture(scope="module")
def sound(miniature):
    return load_impl(miniature())


@pytest.fixture(scope="module")
def offered(cli, sound, tmp_path_factory):
    folder = tmp_path_factory.mktemp("offered")
    done = cli(
        "run", "--impl", sound.folder, "--state", folder, "--say", REFERENCE_CASE[0], "--json"
    )
    assert done.json["runs"][0]["warm_latency_ms"] is None
    return folder


@pytest.fixture
def kept(offered, tmp_path):
    return shutil.copytree(offered, tmp_path / "state")


def say_yes(folder, *impls, thread="main"):
    return play(impls, set_up(Variant(), state_dir=folder), thread, ["sí"])


async def test_a_thread_in_a_chat_is_refused_until_the_chat_is_killed(sound, miniature, kept):
    other = load_impl(miniature(name="other"))
    command = [sys.executable, "-m", "compare", "chat", "--impl", sound.folder, "--state", kept]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as chat:
        try:
            assert any(b"Try:" in line for line in chat.stderr)
            with pytest.raises(InputError, match=r"thread main of .* is in use"):
                await say_yes(kept, other, sound)
            assert not (kept / "other" / state.AIRLINE).exists()
            (saved,) = await read_threads([sound], Variant(), kept, "main")
            assert saved["messages"]
            with state.holding(kept / "sound", "another"):
                pass
        finally:
            chat.kill()
    (run,) = await say_yes(kept, sound)
    assert len(run.describe()["charges"]) == 1


@pytest.mark.parametrize(
    ("size", "words"), [(None, "is missing"), (0, "is empty"), (5000, "cut short"), (8192, "")]
)
async def test_a_lost_airline_beside_saved_threads_is_refused(sound, kept, size, words):
    file = kept / "sound" / state.AIRLINE
    left = file.read_bytes()[:size]
    file.unlink() if size is None else file.write_bytes(left)
    with pytest.raises(InputError, match=f"airline.sqlite.*{words}.*another --state folder"):
        await say_yes(kept, sound)
    assert not file.exists() if size is None else file.read_bytes() == left


async def test_a_damaged_thread_is_named_and_left_as_it_is(sound, miniature, kept):
    file, airline = kept / "sound" / "threads" / "main", kept / "sound" / state.AIRLINE
    file.write_bytes(cut := file.read_bytes()[:50])
    before = airline.read_bytes()
    with pytest.raises(InputError, match=r"thread main in .* is damaged.*restore"):
        await say_yes(kept, sound)
    damaged, whole = await say_yes(kept, sound, load_impl(miniature(name="other")))
    assert ("is damaged" in damaged.error, whole.error) == (True, None)
    (saved,) = await read_threads([sound], Variant(), kept, "main")
    assert "is damaged" in saved["error"]
    assert (file.read_bytes(), airline.read_bytes()) == (cut, before)


async def test_an_impl_that_cannot_show_its_threads_still_goes_on(miniature, kept):
    (folder := miniature()).joinpath("hardening.py").write_text(
        "import agent\nclass Mute(agent.Agent):\n    async def saved(self, thread): raise OSError\n"
    )
    (run,) = await say_yes(kept, load_impl(folder))
    assert (run.error, len(run.describe()["charges"])) == (None, 1)


def test_a_second_mcp_server_or_question_on_a_thread_is_refused(cli, tmp_path):
    from compare.lab.extras import over_mcp

    over_mcp.open_airline(None, tmp_path).close()
    with contextlib.ExitStack() as held:
        held.enter_context(over_mcp.holding(tmp_path, "main"))
        second = cli("mcp", "--state", tmp_path, input="")
        assert (second.returncode, "in use" in second.stderr) == (2, True)
        held.enter_context(over_mcp.asking(tmp_path, "main"))
        assert "is asking" in cli("consent", "--state", tmp_path, input="").stderr
