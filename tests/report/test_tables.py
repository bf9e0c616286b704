"""Each table says what it is of: its wire, its day and its payment service."""

import re

from compare.core import results
from compare.core.system import paths
from compare.lab.extras.evaluation.rows import EVAL
from compare.lab.impls.folders import select_impls
from compare.lab.impls.source import code_lines
from compare.lab.kinds import KINDS
from compare.lab.report import contents, searches
from compare.lab.report.scoreboard import scoreboard
from compare.lab.report.sources import gather
from compare.lab.report.weight import weight
from tests.report.made_up import cell, paying, sources


def timing(impl, metric, saved, **more):
    row = {"impl": impl, "profile": "hardened", "wire": "openai", "metric": metric, "median": 7.0}
    return row | {"unit": "ms", "n": 6, "ci95": [6.0, 8.0], "saved": saved} | more


def test_every_shipped_table_names_its_wire(shipped):
    names_one = re.compile(rf"\b({'|'.join(shipped.wires)})\b|(the|every) wire\b")
    for table in contents.measured(contents.TABLES, shipped):
        told = " ".join([*table.headers, table.note])
        assert {"Wire", "Wires"} & set(table.headers) or names_one.search(told), table.title


def test_a_figure_that_is_older_than_the_matrix_says_so():
    def notes(day):
        bench = [timing("a", metric, day) for metric in ("call_overhead_ms", "rss_mb")]
        made = sources(cell("a", "reference"), bench=bench)
        return scoreboard(made).note, contents.TABLES["cold"](made).note

    board, cold = notes("2026-03-02")
    assert "on the openai wire on 2026-03-02, before the matrix" in board
    assert "Measured on 2026-03-02. The hardened figures are older than the matrix" in cold
    assert not re.search("before the matrix|older", " ".join(notes("2026-03-03")))


def test_impls_that_were_measured_on_different_days_keep_their_own(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPARE_RESULTS", str(tmp_path))
    (tmp_path / "eval").mkdir()
    days = {"native": "2026-03-01", "strands": "2026-03-02"}
    for name, day in days.items():
        saved = results.latest(EVAL, paths.SHIPPED_RESULTS, [name]) | {"created": day}
        results.save(tmp_path / "eval" / f"{name}.json.gz", saved)
    rows = gather(select_impls(list(days)), shipped_only=False).rows("eval")
    assert {row["impl"]: row["saved"] for row in rows} == days


def test_lines_are_counted_in_the_source_and_the_guards_apart():
    (impl,) = select_impls(["native"])
    bench = [timing("native", metric, "2026-01-01") for metric in ("packages", "hardening_lines")]
    made = sources(cell("native", "reference"), impls=[impl], bench=bench)
    assert str(code_lines(impl.folder / "hardening.py")) in weight(made).rows[0]
    for table in (weight(made), scoreboard(made)):
        assert f"{code_lines(paths.SHARED / 'once.py')} lines in `shared/once.py`" in table.note


def test_a_sweep_on_other_payments_stands_beside_the_usual_one(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPARE_RESULTS", str(tmp_path))
    monkeypatch.setattr(paths, "SHIPPED_RESULTS", tmp_path / "none")
    impls = select_impls(["native"])

    def keep(kind, row, **more):
        results.remember(
            KINDS[kind],
            results.header(KINDS[kind], impls) | {"model": "standin", "results": [row]} | more,
        )

    whole = {"title": "", "why": "", "links": [], "evidence": [], "charges": [], "expected": "pass"}
    whole |= dict.fromkeys(("llm_calls", "side_requests", "input_tokens", "output_tokens"), 0)
    point = whole | {"payment_attempts": 2, "fault": "kill", "at": "turn 2", "name": "n"}
    keep("check", cell("native", "reference", **point))
    keep("sweep", cell("native", "reference", repeats=1, **point))
    keep("sweep", paying("native", "reference", "charged_twice", **point), payments="blind")
    found = gather(impls, shipped_only=False)
    (usual,), (blind,) = (searches.sweeps(found, charging=c).rows for c in (False, True))
    assert (usual[3], usual[-1]) == ("1 of 1", "1")
    assert (*blind[3:5], blind[-1]) == ("blind", "0 of 1", "1")
