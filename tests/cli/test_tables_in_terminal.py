"""The terminal draws the tables that the report has, with the figures that only it shows."""

import pytest

from compare.cli.views.bench import print_bench
from compare.cli.views.evaluation import print_report
from compare.cli.views.replay import print_summary
from compare.core import results
from compare.core.system import paths
from compare.core.system.terminal import out
from compare.core.table import Table
from compare.lab.bench.rows import BENCH
from compare.lab.extras.evaluation.rows import EVAL, eval_table
from compare.lab.extras.replay.rows import REPLAY, summarise
from compare.shared.errors import InputError


def shipped(kind):
    return results.latest(kind, paths.SHIPPED_RESULTS, ["native"])


def line(capsys, start="native"):
    lines = (" ".join(text.split()) for text in capsys.readouterr().out.splitlines())
    return next(text for text in lines if text.startswith(start))


def test_a_replay_shows_its_tool_calls(capsys):
    row = shipped(REPLAY)["results"][0] | {"verdict": "faithful", "tool_calls": 17}
    print_summary(summarise([row]), [row])
    assert line(capsys) == f"native, {row['profile']} 1 0 0 17 0 1.000"


def test_an_eval_shows_its_passes_and_output_tokens(capsys):
    saved = shipped(EVAL)
    saved["results"][0] |= {"passed": 7, "failed": 2, "output_tokens": 4321.0}
    print_report(saved)
    assert {"7/9", "4,321"} <= set(line(capsys).split())


def test_an_unfinished_eval_has_no_figure_for_the_trials_it_did_not_reach():
    (row,) = shipped(EVAL)["results"]
    table = eval_table([row | {"pass_k": row["pass_k"][:2]}], 3)
    assert table.rows[0][table.headers.index("pass^3")] == "–"


def test_a_benchmark_shows_the_ratio_to_the_floor(capsys):
    saved = shipped(BENCH)
    row = saved["results"][0] | {"median": 5, "ci95": [4, 6], "ratio_to_floor": 1.25}
    print_bench(saved | {"results": [row]})
    assert line(capsys) == f"native {row['profile']} 5 [4, 6] ×1.25"


def test_a_cell_stays_text(capsys):
    out.print(Table("", ["[bold]Impl"], [["[red]a\x1b[2J"]]))
    assert capsys.readouterr().out.split()[::2] == ["[bold]Impl", "[red]a\ufffd[2J"]


def test_a_replay_that_skipped_a_conversation_is_read_and_a_damaged_one_is_not(tmp_path):
    saved = shipped(REPLAY) | {"skipped": [{"conversation": "a#1", "reason": "it is empty"}]}
    results.save(file := tmp_path / "replay.json", saved)
    assert results.load(file, REPLAY) == saved
    saved["results"][0]["differences"] = [{"detail": "turn 1", "count": 1}]
    results.save(file, saved)
    with pytest.raises(InputError, match=r"results\.0\.differences\.0\.kind` is missing"):
        results.load(file, REPLAY)
