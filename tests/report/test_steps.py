"""A timeline's marks agree with the judge, in every shipped cell that did not pass."""

import pytest

from compare.lab.report.details import Numbers, steps

pytestmark = pytest.mark.xdist_group("report")


def test_each_failure_marks_one_step_in_the_turn_that_its_reason_names(shipped):
    cells = [cell for entry in shipped.entries for cell in entry.cells]
    failed = [cell for cell in cells if cell["verdict"] in ("fail", "guarded", "unsupported")]
    assert failed
    for cell in failed:
        place = cell["impl"], cell["wire"], cell["scenario"], cell["code"]
        turns = [turn for turn, *_, mark in steps(cell, Numbers()) if mark == "wrong"]
        assert len(turns) == 1, place
        if cell["reason"].startswith("In turn "):
            assert cell["reason"].startswith(f"In turn {turns[0]} "), place
