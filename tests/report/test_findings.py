"""A report's scores and files say only what the cells show."""

import csv
import json
from xml.etree import ElementTree

import pytest

from compare.cli.views.junit import write_junit
from compare.core import results
from compare.core.system import paths
from compare.lab.check.rows import CHECK
from compare.lab.impls.folders import select_impls
from compare.lab.report.files import write_report
from compare.lab.report.scoreboard import scoreboard
from compare.lab.report.sources import gather
from tests.report.made_up import cell, paying, sources


def test_results_without_a_service_that_charges_twice_give_no_count():
    cells = (cell("a", "double-call", repeats=1), cell("b", "double-call"))
    assert scoreboard(sources(*cells)).rows[0][1:3] == ("–", "–")


def test_a_run_that_broke_before_it_could_pay_again_does_not_look_safe():
    cells = [
        *(paying(impl, "lookup-double-call", "charged_twice") for impl in "abc"),
        *(paying(impl, "lookup-lost-reply", "charged_twice") for impl in "abc"),
        paying("a", "lookup-kill", "charged_twice"),
        paying("b", "lookup-kill", "no_receipt"),
        paying("c", "lookup-kill"),
    ]
    counts = [" ".join(row[1].split()) for row in scoreboard(sources(*cells)).rows]
    assert counts == ["3 of 3", "2 of 3, and 1 failed otherwise", "2 of 3"]


def test_passes_are_counted_over_what_all_ran_and_a_missing_cell_is_no_pass():
    board = scoreboard(
        sources(
            *(cell("a", name) for name in "wxyz"),
            *(cell("b", name, ("failed", 2)) for name in "wxy"),
            cell("b", "z", verdict="not_applicable"),
            cell("c", "w"),
        )
    )
    column = board.headers.index("Passed, stock")
    assert [row[column].split() for row in board.rows] == [
        ["3", "of", "3"],
        ["0", "of", "3"],
        ["–"],
    ]
    assert "on the anthropic wire" in board.note


def test_a_trial_leaves_the_report_as_it_was(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPARE_RESULTS", str(tmp_path))
    shipped = results.latest(CHECK, paths.SHIPPED_RESULTS, ["native"])
    trial = {"impls": [shipped["impls"][0] | {"version": "2.20.0"}], "on_trial": ["native"]}
    results.remember(CHECK, shipped | trial | {"results": shipped["results"][:1]}, ["scenario"])
    (entry,) = gather(select_impls(["native"]), shipped_only=False).entries
    assert len(entry.cells) == len(shipped["results"])


@pytest.mark.parametrize("odd", ["\x1b[31m", "\uffff", "]]>"])
def test_odd_text_leaves_junit_and_csv_well_formed(tmp_path, odd):
    texts = dict.fromkeys(("title", "why", "reason", "scenario"), f"={odd}")
    row = cell("a", "", ("failed", 1), evidence=[], links=[], expected="pass") | texts
    write_junit(tmp_path / "junit.xml", {"kind": "check", "results": [row]})
    assert ElementTree.parse(tmp_path / "junit.xml").find(".//failure") is not None
    write_report(sources(row), tmp_path)
    with (tmp_path / "check.csv").open(encoding="utf-8-sig", newline="") as file:
        (read,) = csv.DictReader(file)
    assert read["title"].startswith("'=")
    assert "\x1b" not in "".join(read.values())


def test_findings_json_lists_the_cells_behind_each_sentence(tmp_path):
    write_report(gather(select_impls(["native"]), shipped_only=True), tmp_path)
    claims = {c["code"]: c for c in json.loads((tmp_path / "findings.json").read_text())["claims"]}
    assert claims["charged_twice"]["sentence"] in (tmp_path / "report.md").read_text()
    assert {
        (c["profile"], c["scenario"], c["verdict"]) for c in claims["charged_twice"]["cells"]
    } == {("stock", "lookup-lost-reply", "fail")}
    assert {cell["profile"] for cell in claims["hardened_charges"]["cells"]} == {"hardened"}


def test_a_report_of_a_users_own_impl_states_none_of_our_findings(tmp_path):
    row = cell("a", "x", evidence=[], links=[], title="", why="")
    write_report(sources(row), tmp_path)
    assert json.loads((tmp_path / "findings.json").read_text())["claims"] == []
