"""The docs' example of a framework that is not bundled, run as a user's own folder."""

import shutil
from pathlib import Path

from compare.impls.source import fixes

EXAMPLE = Path(__file__).parents[2] / "examples" / "openai-agents"
SOUND = ("reference", "pays-early-yes", "kill-while-pending")
MENDED = {"unknown-tool": "fail", "fails-after-resume": "guarded"}


def test_the_example_gives_its_expected_verdicts_outside_the_repo(cli, tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / EXAMPLE.name)
    assert {name for fix in fixes(folder / "hardening.py") for name in fix.names} == set(MENDED)

    flags = [word for name in (*SOUND, *MENDED) for word in ("--scenario", name)]
    done = cli("check", "--impl", folder, *flags, "--json", cwd=tmp_path)
    verdicts = {"stock": {}, "hardened": {}}
    for row in done.json["results"]:
        verdicts[row["profile"]][row["scenario"]] = row["verdict"]
    passes = dict.fromkeys((*SOUND, *MENDED), "pass")
    assert verdicts == {"stock": passes | MENDED, "hardened": passes}
    assert done.returncode == 0, "expected.json says otherwise"
    lock = "requirements.lock"
    assert (folder / lock).read_text() == (EXAMPLE / lock).read_text(), "the lock is stale"
