"""`compare eval` as a user runs it, against a loopback server that plays the provider."""

import asyncio
import json
import os
import signal
import sys

import pytest

from compare.core.evidence.messages import Completion, Hang, HttpFailure, Reshaped, Text
from compare.core.wire.server import Counts, serving
from compare.lab.airline.standin.policy import respond

KEY = "sk-planted-0123456789"
ONE = ("--impl", "native", "--task", "reference", "--json")


@pytest.fixture
def start(tmp_path):
    env = os.environ | {"COMPARE_RESULTS": str(tmp_path), "ANTHROPIC_API_KEY": KEY}
    pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.PIPE}
    command = (sys.executable, "-m", "compare", "eval", *ONE)
    return lambda *flags: asyncio.create_subprocess_exec(*command, *flags, env=env, **pipes)


async def ended(starting):
    process = await starting
    out, err = await process.communicate()
    return process.returncode, json.loads(out) if out else err.decode()


def live(origin):
    return "--model", "anthropic:claude-sonnet-4-6", "--base-url", origin


async def test_an_interrupted_run_resumes_without_paying_again(start, tmp_path):
    counts, second_trial = Counts(), asyncio.Event()

    async def provider(prompt):
        if counts.llm_calls == 8 and not second_trial.is_set():
            second_trial.set()
            return Hang()
        return await respond(prompt)

    async with serving(provider, 0, counts) as origin:
        flags = (*live(origin), "--trials", "2", "--concurrency", "1")
        first = await start(*flags)
        await asyncio.wait_for(second_trial.wait(), 300)
        first.send_signal(signal.SIGINT)
        await first.communicate()
        code, report = await ended(start(*flags))
    [row] = report["results"]
    assert (first.returncode, code, report["resumed"], row["passed"]) == (130, 0, 1, 2)
    assert counts.llm_calls == 7 + 2 + 7
    spent = (counts.input_tokens * 3 + counts.output_tokens * 15) / 1e6
    # The provider is asked to cache, and its reads cost less.
    assert spent / 2 < report["total_cost_usd"] < spent
    assert report["standin"] is None
    assert KEY not in next(tmp_path.rglob("*.jsonl")).read_text()


async def test_a_bad_key_is_not_held_against_the_impl_and_stops_the_run(start):
    async def provider(_):
        return HttpFailure(401)

    async with serving(provider, 0, counts := Counts()) as origin:
        code, report = await ended(start(*live(origin), "--trials", "20", "--concurrency", "1"))
    [row] = report["results"]
    assert (code, row["failed"], row["errors"], counts.llm_calls) == (1, 0, 3, 3)
    assert "401" in row["failures"][0]["reason"]


async def test_the_stand_in_errs_by_seed_and_stops_at_the_cost_limit(start):
    code, report = await ended(start("--trials", "50", "--error-rate", "0.5", "--max-cost", "0.2"))
    [row] = report["results"]
    assert code == 1 and "--max-cost" in report["stopped"]
    assert 0.1 < report["total_cost_usd"] <= 0.2
    assert row["passed"] and row["failed"] == row["planted"] > 0


async def test_without_token_counts_the_cost_is_unknown_and_a_limit_stops_the_run(start):
    async def provider(_):
        wrong = Completion((Text("No sé."),), "end")
        return Reshaped(wrong, lambda sent: [sent[0] | {"usage": None}])

    async with serving(provider, 0, Counts()) as origin:
        flags = ("--model", "openai:gpt-5", "--wire", "responses", "--base-url", origin)
        code, report = await ended(start(*flags, "--trials", "5", "--max-cost", "0.000001"))
    [row] = report["results"]
    assert (code, row["failed"], report["remaining"]) == (1, 1, 4)
    assert "no token counts" in report["stopped"]
    assert report["total_cost_usd"] is row["cost_usd"] is row["input_tokens"] is None
    assert report["uncounted_calls"] == row["llm_calls"]


async def test_a_cost_limit_needs_a_price(start):
    flags = ("--model", "openai:my-model", "--base-url", "http://127.0.0.1:1", "--max-cost", "1")
    code, message = await ended(start(*flags))
    assert code == 2 and "--price" in message
