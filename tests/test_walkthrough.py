"""The walkthrough's drawing and closing table, against the code itself."""

import re
import subprocess
from pathlib import Path

from compare.core.system import paths
from compare.lab.impls.environments import ensure, python_flags
from compare.lab.impls.folders import select_impls
from compare.lab.impls.scaffold import standalone_script

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs" / "walkthrough.md").read_text(encoding="utf-8")
DRAW = """
import runpy, sys
print(runpy.run_path(sys.argv[1])["graph"].get_graph().draw_mermaid(with_styles=False))
"""


def test_the_drawing_is_the_real_graph(tmp_path):
    [impl] = select_impls(["langgraph-graph"])
    command = [ensure(impl), *python_flags(), "-c", DRAW, standalone_script(impl)]
    env = {"HOME": str(tmp_path), "ANTHROPIC_API_KEY": "none"}
    drawn = subprocess.run(
        command, env=env, capture_output=True, text=True, check=True
    ).stdout.strip()
    [shown] = re.findall(r"```mermaid\n(.*?)\n```", PAGE, re.DOTALL)
    assert shown == drawn, f"docs/walkthrough.md is stale; its graph should read:\n{drawn}"


def test_the_closing_table_names_only_what_each_impl_uses():
    table = PAGE.rpartition("\n## ")[2]
    rows = dict(re.findall(r"^\| `([\w-]+)` \|(.*)$", table, re.MULTILINE))
    assert set(rows) == {impl.name for impl in select_impls(["all"])}
    for name, row in rows.items():
        source = (paths.IMPLS / name / "agent.py").read_text(encoding="utf-8")
        assert [code for code in re.findall("`(.+?)`", row) if code not in source] == [], name
