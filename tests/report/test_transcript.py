"""The README's failure is what `compare test` finds today."""

import re

import pytest

from compare.lab.report.docs import ROOT
from compare.lab.report.transcript import current_readme


@pytest.mark.slow
def test_the_readmes_failure_is_current():
    readme = current_readme(ROOT)
    assert readme == (ROOT / "README.md").read_text(), "run `python -m compare.lab.report.docs`"
    (played,) = re.findall("<!-- played.*?<!-- end", readme, re.DOTALL)
    assert "happened 2 times" in played
    assert "once.tool(" in played
    assert not re.search(r"\d ms|127\.0\.0\.1", played)
