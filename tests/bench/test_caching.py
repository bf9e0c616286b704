import json

import pytest

from compare.core.evidence.events import Exchange
from compare.lab.bench.caching import figures
from compare.lab.extras.evaluation.pricing import CallTokens, Tariff
from compare.lab.impls.variant import Variant


def call(*texts, tools=({"name": "t", "input_schema": {"type": "object"}},), **tokens):
    body = {"model": "m", "max_tokens": 9, "tools": tools, "cache_control": {"type": "ephemeral"}}
    body["messages"] = [{"role": "user", "content": text} for text in texts]
    return Exchange("anthropic", "/v1/messages", json.dumps(body), **tokens)


def test_a_summary_is_paid_for_and_breaks_the_prefix_once():
    calls = [
        call("a", input_tokens=1000, cache_write_tokens=1000),
        call("a", "b", input_tokens=1000, cache_read_tokens=1000),
        call("Summarise", tools=[], input_tokens=1000, output_tokens=100),
        call("In short", "c"),
    ]
    assert figures(calls) == pytest.approx(
        {"calls": 3, "marked_calls": 3, "prefix_breaks": 1}
        | {"uncached_usd": 3 * 3 + 1.5, "cached_usd": 3.75 + 0.3 + 3 + 1.5}
    )


def test_eval_credits_the_cache_only_of_a_real_model():
    cold, warm = [CallTokens(2000, 10, 0, 0)], [CallTokens(2000, 10, 1500, 0)]
    standin, real = Tariff(Variant()), Tariff(Variant(model_id="claude-sonnet-4-6"))
    assert real.cost(warm) < real.cost(cold) == standin.cost(cold) == standin.cost(warm)


@pytest.mark.slow
def test_the_benchmark_shows_what_caching_saves(cli):
    rows = cli("bench", "--part", "caching", "--impl", "native", "--json").json["results"]
    own = {(r["profile"], r["metric"]): r["median"] for r in rows if r["impl"] == "native"}
    assert own["stock", "cached_usd_long"] == own["stock", "uncached_usd_long"]
    assert own["hardened", "cached_usd_long"] < own["stock", "cached_usd_long"] / 4
    assert own["hardened", "prefix_breaks_long"] == 0 < own["hardened", "prefix_breaks_summarised"]
