"""Real failures of the real uv, against a folder of wheels and a port that nothing serves."""

import socket
import sys
import zipfile

import pytest

from compare.core.system.files import exclusive
from compare.lab.impls.folders import select_impls
from compare.lab.impls.uv import run_uv
from compare.shared.errors import InputError


def failure(folder, wanted, *source):
    for name, tag in (("anywhere", "py3-none-any"), ("elsewhere", "cp27-cp27m-win32")):
        with zipfile.ZipFile(folder / f"{name}-1.0-{tag}.whl", "w") as wheel:
            about = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n"
            wheel.writestr(f"{name}-1.0.dist-info/METADATA", about)
    flags = ("--no-config", "--no-cache", "--python", sys.executable, "--target", folder / "env")
    with exclusive(folder / "lock") as held, pytest.raises(InputError) as refused:
        run_uv(select_impls(["native"])[0], held, "pip", "install", *flags, *source, wanted)
    return str(refused.value)


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        ("elsewhere==1.0", "no wheel for this platform"),
        ("anywhere==2.0", "no such package or version"),
        ("nowhere", "no such package or version"),
    ],
)
def test_the_connection_is_not_blamed_for_what_the_index_lacks(tmp_path, wanted, cause):
    told = failure(tmp_path, wanted, "--no-index", "--find-links", tmp_path)
    assert cause in told
    assert wanted in told
    assert "connection" not in told


def test_the_connection_is_blamed_when_it_fails(tmp_path, monkeypatch):
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        index = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        assert "check your connection" in failure(tmp_path, "anywhere", "--default-index", index)
