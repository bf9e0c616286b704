"""Findings say only what the cells show."""

import csv
from xml.etree import ElementTree

import pytest

from compare.cli.views.junit import write_junit
from compare.core import results
from compare.core.system import paths
from compare.lab.check.rows import CHECK
from compare.lab.impls.folders import select_impls
from compare.lab.report.files import findings_markdown, write_report
from compare.lab.report.findings import NOT_MEASURED, findings
from compare.lab.report.scoreboard import scoreboard
from compare.lab.report.sources import gather
from tests.report.made_up import cell, paying, sources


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


def test_results_without_a_service_that_charges_twice_tell_of_repeats():
    cells = (cell("a", "double-call", repeats=1), cell("b", "double-call"))
    assert answers(*cells).startswith(
        "With a payment service that is not idempotent, stock a would"
    )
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
    told = answers(*cells)
    assert (
        "every stock impl charged twice when the model asked twice in one reply and when the "
        "payment's reply was lost (`lookup-double-call` and `lookup-lost-reply`). Stock a charged "
        "twice when the process was killed just after the charge (`lookup-kill`). On anthropic, b "
        "did not, but failed in another way."
    ) in told
    assert "wrong charge" not in told


def test_hardened_is_cleared_only_if_no_run_on_any_wire_charged_twice():
    stop = [{"code": "left_to_a_person", "verdict": "pass"}]
    cells = [
        paying("a", "lookup-kill", profile="hardened"),
        paying("a", "blind-kill", profile="hardened", findings=stop),
    ]
    told = answers(*cells)
    assert "No hardened impl charged twice in 2 runs" in told
    assert "1 of 1 passed, 1 of them by stopping" in told
    told = answers(
        *cells, paying("b", "lookup-kill", "charged_twice", profile="hardened", wire="x")
    )
    assert "Hardened b charged twice in 1 of 3 runs" in told
    assert "1 of 2 ended in one charge" in told


def test_a_finding_that_differs_by_wire_says_so_in_its_sentence():
    failing = {"anthropic": "ab", "openai": "cd", "responses": "bc", "gemini": "", "bedrock": "ab"}
    cells = [
        cell(impl, "cut-off-payment", *[("unfinished_call", 2)] * (impl in who), wire=wire)
        for wire, who in failing.items()
        for impl in "abcd"
    ]
    assert (
        "Stock a and b asked for approval of a payment call that the model had not finished "
        "(`cut-off-payment`; anthropic wire); on gemini, none did; on openai, it was c and d "
        "instead; on responses, c did too and a did not."
    ) in answers(*cells)


def test_a_framework_is_compared_with_itself_on_its_makers_wire():
    failing = {"bedrock": "x", "openai": "yz"}
    cells = [
        cell("strands", name, *[("failed", 2)] * (name in failed), wire=wire)
        for wire, failed in failing.items()
        for name in "wxyz"
    ]
    only_away = cell("strands", "v", ("failed", 2), wire="openai")
    assert (
        "On bedrock, stock strands passes 3 of the 4 scenarios that it ran on every wire, against "
        "2 on openai. It passes `y` and `z` there but not on every other wire, and fails `x` there"
    ) in answers(*cells, only_away, impls=select_impls(["strands"]))


def test_a_sentence_names_its_wire_only_where_that_is_not_the_usual_one():
    usual = [cell(impl, name) for impl in "ab" for name in ("reference", "no-hidden-requests")]
    odd = cell("a", "no-hidden-requests", ("side_requests", 2), wire="openai")
    assert "(`no-hidden-requests`; openai wire; 1 impl not measured)" in answers(*usual, odd)
    assert "anthropic" not in answers(*usual)
    assert "from the anthropic wire" in findings_markdown(sources(*usual, odd))


def test_no_headline_rests_on_a_constructed_scenario():
    made_up = cell("a", "cut-off-payment", ("unfinished_call", 2), source="constructed")
    assert "not finished" not in answers(made_up)
    assert "not finished" in answers(made_up | {"source": "documented"})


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
