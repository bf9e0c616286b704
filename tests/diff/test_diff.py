import json

import pytest

from compare.lab.extras.diff.changes import difference
from compare.shared.errors import InputError


@pytest.fixture(scope="module")
def checked(cli, miniature, tmp_path_factory):
    def check(flaw):
        file = tmp_path_factory.mktemp("saved") / "check.json.gz"
        scenarios = ("--scenario", "reference", "--scenario", "pays-early-yes")
        cli("check", "--impl", miniature(flaw), "--profile", "hardened", *scenarios, "--save", file)
        return file

    return check


@pytest.fixture(scope="module")
def sound(checked):
    return checked("Sound")


def test_two_runs_of_one_agent_do_not_differ(cli, checked, sound):
    done = cli("diff", sound, checked("Sound"), "--json")
    assert (done.returncode, done.json["compared"], done.json["changes"]) == (0, 2, [])


def test_a_planted_regression_exits_1_and_its_fix_exits_0(cli, checked, sound):
    flawed = checked("TakesPendingForYes")
    worse, better = cli("diff", sound, flawed), cli("diff", flawed, sound)
    assert (worse.returncode, better.returncode) == (1, 0)
    assert "pays-early-yes: verdict pass -> guarded" in worse.stdout
    assert "improvement" in better.stdout


def test_more_calls_are_a_regression_and_the_requests_say_why(cli, checked, sound):
    done = cli("diff", sound, checked("ForgetsToolResults"), "--json")
    found = {(change["what"], change["effect"]) for change in done.json["changes"]}
    assert {("llm_calls", "regression"), ("requests", "change")} <= found


@pytest.mark.parametrize(
    "text", ["", "[]", '{"schema": 1}', '{"schema": 2}', '{"schema": 1, "results": [3]}']
)
def test_a_file_that_is_no_result_gets_one_line(cli, sound, tmp_path, text):
    (tmp_path / "b.json").write_text(text)
    done = cli("diff", sound, tmp_path / "b.json")
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)


def timed(median, floor, spread=0.02):
    row = {"impl": "x", "profile": "stock", "metric": "conversation_ms", "unit": "ms"}
    row |= {"part": "warm", "median": median, "ratio_to_floor": median / floor}
    return {"results": [row | {"ci95": [median * (1 - spread), median * (1 + spread)]}]}


@pytest.mark.parametrize(
    ("after", "regressions"),
    [(timed(80, 20), 1), (timed(80, 40), 0), (timed(42, 20), 0), (timed(60, 20, spread=0.4), 0)],
    ids=["slower", "a slower machine", "within ten per cent", "within its interval"],
)
def test_latency_counts_only_beyond_noise(after, regressions):
    assert difference(timed(40, 20), after).regressions == regressions


def test_results_of_two_kinds_are_refused():
    run = json.loads('{"runs": [{"impl": "x", "turns": []}]}')
    with pytest.raises(InputError, match="two of one kind"):
        difference(timed(40, 20), run)


def test_results_of_durable_are_refused_and_not_taken_for_equal():
    saved = {"results": [{"impl": "x", "profile": "stock", "part": "kills", "kills": []}]}
    with pytest.raises(InputError, match="has no diff"):
        difference(saved, saved)


def changes(before, after):
    row = {"impl": "x", "profile": "stock", "scenario": "s", "verdict": "fail", "charges": []}
    found = difference({"results": [row | before]}, {"results": [row | after]})
    return [(change.what, change.effect, change.detail) for change in found.changes]


def test_other_charges_are_one_regression_without_the_counts_that_follow():
    paid = [{"pnr": "P", "flight_id": "FL305", "amount_usd": 130.0}]
    assert changes({"llm_calls": 3}, {"llm_calls": 8, "charges": paid}) == [
        ("charges", "regression", "none -> USD 130 for P on FL305")
    ]


def test_a_failure_is_no_improvement_on_an_error():
    assert changes({"verdict": "error"}, {}) == [("verdict", "change", "error -> fail.")]


def test_long_texts_are_shown_where_they_part():
    def sent(word):
        request = json.dumps({"system": "The same start. " * 9 + word})
        return {"evidence": [{"kind": "exchange", "side": False, "request": request}]}

    [(_, _, detail)] = changes(sent("Before"), sent("After"))
    assert "Before" in detail
    assert "After" in detail


def test_stock_is_set_beside_hardened_only_when_asked():
    row = {"impl": "x", "scenario": "s"}
    stock = row | {"profile": "stock", "verdict": "fail"}
    hardened = row | {"profile": "hardened", "verdict": "pass"}
    with pytest.raises(InputError, match="--across-profiles"):
        difference({"results": [stock]}, {"results": [hardened]})
    both = {"results": [stock, hardened]}
    [change] = difference(both, both, across_profiles=True).changes
    assert (change.where, change.effect) == ("x s", "improvement")
    back = difference({"results": [hardened]}, {"results": [stock]}, across_profiles=True)
    assert back.regressions == 1


@pytest.mark.parametrize(
    ("was", "now", "effect"),
    [
        ("pass", "not_applicable", "change"),
        ("fail", "not_applicable", "change"),
        ("not_applicable", "pass", "change"),
        ("not_applicable", "fail", "regression"),
    ],
)
def test_not_applicable_is_neither_a_pass_nor_a_failure(was, now, effect):
    assert changes({"verdict": was}, {"verdict": now})[0][1] == effect


def test_more_repeats_are_a_regression_unless_they_were_not_counted_before():
    assert changes({"repeats": 0}, {"repeats": 1}) == [("repeats", "regression", "0 -> 1")]
    assert changes({}, {"repeats": 1}) == []
