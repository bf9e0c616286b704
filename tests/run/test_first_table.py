from dataclasses import replace
from pathlib import Path

import pytest

from compare.cli.views.first_table import print_table
from compare.core import results
from compare.core.system import paths
from compare.lab.airline.setup import set_up
from compare.lab.impls.folders import load_impl, select_impls
from compare.lab.impls.source import code_lines
from compare.lab.impls.variant import Variant
from compare.lab.kinds import KINDS
from compare.lab.run import conversation, shipped
from compare.lab.run.conversation import play
from compare.shared.spec import REFERENCE_CASE

NATIVE, OTHER = select_impls(["native", "langgraph-prebuilt"])
LINES = code_lines(NATIVE.folder / "hardening.py")


@pytest.fixture
def loads(tmp_path, monkeypatch):
    """Stands two small results in for the shipped ones, and lists each that gets parsed."""
    verdicts = {
        NATIVE: {"blind-a": "pass", "b": "not_applicable", "c": "fail", "own": "pass"},
        OTHER: {"blind-a": "pass", "b": "guarded", "c": "pass"},
    }
    documents, parsed = {}, []
    for impl, its in verdicts.items():
        cell = {"wire": "openai", "pattern": "react", "repeats": 1}
        rows = [cell | {"profile": "stock", "scenario": s, "verdict": v} for s, v in its.items()]
        rows += [row | {"profile": "hardened", "verdict": "pass"} for row in rows]
        sizes = [{"metric": "installed_mb", "median": 32.6}]
        for kind, kept in (("check", rows), ("bench", sizes)):
            file = tmp_path / kind / f"{impl.name}.json.gz"
            documents[file] = results.header(KINDS[kind], [impl]) | {"results": kept}
            results.save(file, documents[file])
    monkeypatch.setattr(paths, "SHIPPED_RESULTS", tmp_path)
    monkeypatch.setattr(results, "load", lambda file, *_: parsed.append(file) or documents[file])
    monkeypatch.setenv("COMPARE_CACHE", str(tmp_path / "cache"))
    return parsed


def test_standings_count_only_what_every_impl_ran_and_what_applies(loads):
    found = shipped.standings([NATIVE, OTHER])
    assert found[NATIVE] == shipped.Standing("openai", 1, 2, (1, 1), LINES, 32.6, ("c",))
    assert (found[OTHER].passed, found[OTHER].judged) == (2, 3)
    assert shipped.standings([NATIVE, OTHER]) == found
    assert len(loads) == 4, "each file is parsed once"


def test_a_trial_or_a_users_own_impl_has_no_standing(loads, tmp_path):
    own = replace(NATIVE, folder=tmp_path, locks=tmp_path)
    assert shipped.standings([replace(NATIVE, locks=tmp_path), own]) == {}


@pytest.mark.parametrize(
    "change", [{"model_id": "m"}, {"trace": ""}, {"checkpoints_url": "postgresql://"}]
)
def test_nothing_that_costs_or_leaves_a_mark_is_played_again(change):
    setup = set_up(Variant())
    assert conversation.can_time(setup)
    assert not conversation.can_time(replace(setup, variant=Variant(**change)))
    assert not conversation.can_time(replace(setup, state_dir=Path("kept")))


async def test_the_table_fits_and_warm_plays_are_in_no_count(miniature, request, capsys):
    mine = load_impl(miniature(name="a-name-too-long-to-share-a-line-with-figures"))
    (run,) = await play([mine], set_up(Variant()), "main", REFERENCE_CASE)
    row = run.describe()
    assert row["warm_latency_ms"] > 0
    assert (row["llm_calls"], len(row["turns"]), len(row["charges"])) == (7, 2, 1)

    request.getfixturevalue("loads")
    capsys.readouterr()
    elsewhere = replace(run, impl=OTHER, variant=Variant(wire="openai"))
    lacking = {select_impls(["ag2"])[0]: "the responses wire"}
    print_table([run, replace(run, impl=NATIVE), elsewhere], lacking)
    *lines, last = capsys.readouterr().out.splitlines()
    text = " ".join(" ".join(lines).split())
    assert max(map(len, lines)) <= 80
    assert "not measured native" in text
    assert f"1/2 1/1 {LINES} 33" in text
    assert "skipped lacks the responses wire" in text
    assert "Wire: anthropic (langgraph-prebuilt: openai)" in text
    assert last.startswith("Next: compare check") and last.endswith("--scenario c")
