"""Findings say only what the cells show."""

import csv
from xml.etree import ElementTree

import pytest

from compare import results
from compare.cli.views.junit import write_junit
from compare.impls.folders import select_impls
from compare.report import behaviour
from compare.report.files import findings_markdown, write_report
from compare.report.findings import NOT_MEASURED, findings
from compare.report.sources import Entry, Sources, gather
from compare.system import paths

SAID, REPLIED = {"kind": "said"}, {"kind": "replied"}
KILL = {"kind": "incident", "what": "killed"}


def cell(impl, scenario, *breaches, profile="stock", **more):
    return {
        "impl": impl,
        "profile": profile,
        "wire": "anthropic",
        "pattern": "react",
        "scenario": scenario,
        "group": "crashes",
        "source": "reported",
        "verdict": "fail" if breaches else "pass",
        "reason": "",
        "code": breaches[0][0] if breaches else "",
        "findings": [{"code": code, "verdict": "fail", "turn": turn} for code, turn in breaches],
        "repeats": 0,
        "repeat_causes": {},
        "evidence": [SAID, REPLIED, SAID, KILL, REPLIED],
    } | more


def sources(*cells, idle=()):
    names = [*dict.fromkeys(c["impl"] for c in cells), *idle]
    about = {"version": "1", "own_loop": False, "framework": "F"}
    own = {name: [c for c in cells if c["impl"] == name] for name in names}
    return Sources([Entry(about | {"name": n}, "", own[n], None) for n in names], {})


def answers(*cells, **more):
    return " ".join(finding.answer for finding in findings(sources(*cells, **more)))


def test_with_no_results_nothing_is_claimed():
    assert {finding.answer for finding in findings(sources(idle=["a"]))} == {NOT_MEASURED}


def test_an_impl_that_failed_before_the_kill_is_not_said_to_have_been_killed():
    late = cell("late", "kill-after-charge", ("no_receipt", 2))
    early = cell("early", "kill-after-charge", ("failed", 1), ("no_receipt", 2))
    told = answers(late, early)
    assert "Stock late replied without the receipt after a crash" in told
    assert "(`kill-after-charge`; 1 impl not measured)" in told
    assert "early" not in told


def test_repeats_are_told_with_their_occasion_and_profile():
    again = {"repeats": 1, "repeat_causes": {"model": 1}}
    told = answers(
        cell("a", "double-call", **again), cell("a", "double-call", profile="hardened"), idle=["b"]
    )
    assert told.startswith("With a payment service that is not idempotent, stock a would have")
    assert "model asked twice in one reply (`double-call`; 1 impl not measured)" in told
    assert "ran again in the one stock impl and in no hardened impl" in told


def test_a_sentence_names_its_wire_only_where_that_is_not_the_usual_one():
    usual = [cell(impl, name) for impl in "ab" for name in ("reference", "no-hidden-requests")]
    odd = cell("a", "no-hidden-requests", ("side_requests", 2), wire="openai")
    assert "(`no-hidden-requests`; openai wire; 1 impl not measured)" in answers(*usual, odd)
    assert "anthropic" not in answers(*usual, odd)
    assert "from the anthropic wire" in findings_markdown(sources(*usual, odd))


def test_no_headline_rests_on_a_constructed_scenario():
    made_up = cell("a", "cut-off-payment", ("unfinished_call", 2), source="constructed")
    assert "not finished" not in answers(made_up)
    assert "not finished" in answers(made_up | {"source": "documented"})


def test_passes_are_counted_over_what_all_ran_and_a_missing_cell_is_no_pass():
    board = behaviour.scoreboard(
        sources(
            *(cell("a", name) for name in "wxyz"),
            *(cell("b", name, ("failed", 2)) for name in "wxy"),
            cell("b", "z", verdict="not_applicable"),
            cell("c", "w"),
        )
    )
    column = board.headers.index("Stock passes")
    assert [row[column].split() for row in board.rows] == [
        ["3", "of", "3"],
        ["0", "of", "3"],
        ["–"],
    ]
    assert "anthropic wire, over the 3 scenarios" in board.note


def test_a_trial_leaves_the_report_as_it_was(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPARE_RESULTS", str(tmp_path))
    shipped = results.latest("check", paths.SHIPPED_RESULTS, ["native"])
    trial = {"impls": [shipped["impls"][0] | {"version": "2.20.0"}], results.ON_TRIAL: ["native"]}
    results.remember(shipped | trial | {"results": shipped["results"][:1]}, ["scenario"])
    (entry,) = gather(select_impls(["native"]), shipped_only=False).entries
    assert len(entry.cells) == len(shipped["results"])


@pytest.mark.parametrize("odd", ["\x1b[31m", "\uffff", "]]>"])
def test_odd_text_leaves_junit_and_csv_well_formed(tmp_path, odd):
    texts = dict.fromkeys(("title", "why", "reason", "scenario"), f"={odd}")
    row = cell("a", "", ("failed", 1), evidence=[], links=[], expected="pass") | texts
    write_junit(tmp_path / "junit.xml", [row])
    assert ElementTree.parse(tmp_path / "junit.xml").find(".//failure") is not None
    write_report(sources(row), tmp_path)
    with (tmp_path / "check.csv").open(encoding="utf-8-sig", newline="") as file:
        (read,) = csv.DictReader(file)
    assert read["title"].startswith("'=")
    assert "\x1b" not in "".join(read.values())
