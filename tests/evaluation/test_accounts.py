import asyncio

import pytest

from compare.lab.extras.evaluation.grading import score, wilson
from compare.lab.extras.evaluation.journal import Journal, Trial, open_journal
from compare.lab.extras.evaluation.pricing import CallTokens, find_tariff
from compare.lab.extras.evaluation.trials import Budget
from compare.lab.impls.variant import Variant
from compare.shared.errors import InputError


def trial(task, verdict, reason=""):
    fields = {"impl": "x", "code": "c", "number": 1, "calls": [], "latency_ms": 1}
    return Trial(task=task, verdict=verdict, reason=reason, **fields)


def test_pass_k_averages_over_tasks_and_leaves_unjudged_trials_out():
    verdicts = {"a": ["pass"] * 3, "b": ["pass", "pass", "fail"], "c": ["error"]}
    row = score(
        "a", Variant(), [trial(task, v) for task, some in verdicts.items() for v in some], None
    )
    assert [figure["value"] for figure in row["pass_k"]] == [0.8333, 0.6667, 0.5]
    assert (row["passed"], row["failed"], row["errors"], row["cost_usd"]) == (5, 1, 1, None)


def test_a_perfect_score_still_has_an_interval():
    assert wilson(1, 30) == pytest.approx((0.8865, 1), abs=1e-4)


def test_a_released_journals_pass_without_tokens_has_no_known_cost():
    free = trial("a", "pass").model_copy(update={"calls": [CallTokens(0, 0, 0, 0)] * 7})
    row = score("a", Variant(), [free], find_tariff(Variant(), "3/15"))
    assert (row["uncounted_calls"], row["input_tokens"], row["cost_usd"]) == (7, None, None)


def test_prices():
    sonnet = find_tariff(Variant(model_id="claude-sonnet-4-6"), None)
    assert sonnet.cost([CallTokens(1000, 100, 0, 0)]) == pytest.approx(0.0045)
    assert sonnet.cost([CallTokens(1000, 100, 900, 0)]) < 0.003
    gpt = [find_tariff(Variant(wire=w, model_id="gpt-5"), None) for w in ("openai", "responses")]
    assert (
        gpt[0].cost([CallTokens(1000, 100, 0, 0)]) == gpt[1].cost([CallTokens(1000, 100, 0, 0)]) > 0
    )
    local = Variant(wire="openai", model_id="my-model")
    assert find_tariff(local, None) is None
    assert find_tariff(local, "1/2").cost([CallTokens(1000, 500, 0, 0)]) == pytest.approx(0.002)
    with pytest.raises(InputError, match="IN/OUT"):
        find_tariff(local, "nan/1")


async def test_trials_at_the_same_time_stay_within_the_budget():
    budget = Budget(10, [3])

    async def lane():
        while await budget.admit():
            await asyncio.sleep(0)
            budget.settle(2)

    await asyncio.gather(*(lane() for _ in range(8)))
    assert budget.spent == 9


def test_a_journal_survives_a_torn_line_and_has_one_writer(tmp_path):
    path = tmp_path / "j.jsonl"
    with open_journal(path) as journal:
        journal.add(trial("a", "fail", "half a pair: \ud83d"))
        with pytest.raises(InputError, match="already running"), open_journal(path):
            pass
    path.write_bytes(path.read_bytes() + b'\n{"format": 1, "impl')
    Journal(path).add(trial("b", "pass"))
    assert [kept.task for kept in Journal(path).trials] == ["a", "b"]
    Journal(path).start_afresh()
    assert Journal(path).trials == []
