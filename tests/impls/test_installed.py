"""The product as a wheel, away from the checkout."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_a_wheel_runs_the_main_job_and_writes_nothing_where_it_is_installed(tmp_path):
    def uv(*arguments):
        subprocess.run([find_uv_bin(), "--quiet", *arguments], check=True, cwd=tmp_path)

    def snapshot():
        return {path: path.stat().st_mtime_ns for path in site.rglob("*")}

    site = tmp_path / "site"
    uv("build", "--wheel", "--out-dir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    uv(
        "pip",
        "install",
        "-p",
        sys.executable,
        "--no-deps",
        "--compile-bytecode",
        "--target",
        site,
        wheel,
    )
    before = snapshot()
    # With the folder first on the path, the wheel's packages hide the checkout's.
    entry = "import compare.cli as c; assert sys.path[1] in c.__file__; sys.exit(c.main())"

    def compare(*arguments):
        done = subprocess.run(
            [
                sys.executable,
                "-c",
                f"import sys; sys.path.insert(1, {str(site)!r}); {entry}",
                *arguments,
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    runs = json.loads(compare("run", "--impl", "all", "--json"))["runs"]
    assert [[charge["amount_usd"] for charge in run["charges"]] for run in runs] == [[130]] * 11
    compare("check", "--impl", "native", "--profile", "stock", "--scenario", "reference")
    compare("report", "--impl", "native", "--out", "report")
    compare("new", "bot", "--from", "ag2", "--standalone")
    assert {file.name for file in (tmp_path / "bot").iterdir()} == {"ag2_agent.py", "flight.json"}
    assert "edits to ag2_agent.py" in compare("fix", "--impl", "ag2", "--scenario", "double-call")
    assert snapshot() == before
