import json
import re
import subprocess
import sys

from compare.testing.marked import Marked
from tests.testing.samples import ONE_TURN, REFUND, ROOT

SUITE = f"""
import asyncio, os, pytest
from tests.testing.bot import Bot

faults = ["repeat_call", "window_exceeded@text:1"]

@pytest.mark.compare({str(REFUND)!r}, effects=["issue_refund"], faults=faults)
def test_flawed(compare_model, tmp_path):
    assert os.environ["OPENAI_API_KEY"] == "not-a-key"
    bot = Bot(tmp_path, "pays_again")
    compare_model.play(bot.answer, bot.count)

@pytest.mark.compare({str(REFUND)!r}, effects="issue_refund", faults="repeat_call@issue_refund")
def test_awaited(compare_model, tmp_path):
    bot = Bot(tmp_path)
    answer = lambda message: asyncio.to_thread(bot.answer, message)
    asyncio.run(compare_model.aplay(answer, bot.count))
    assert bot.count() == compare_model.expected_effects

def test_the_environment_is_restored():
    assert os.environ["OPENAI_API_KEY"] == "the-users-own-key"
"""


def run_suite(folder, text, *flags, **variables):
    (folder / "test_mine.py").write_text(text)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "compare.testing.plugin", "-q", *flags],
        cwd=folder,
        env={"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **variables},
        capture_output=True,
        text=True,
    )
    return done.stdout


def test_a_users_test_runs_once_for_each_fault(tmp_path):
    printed = run_suite(tmp_path, SUITE, OPENAI_API_KEY="the-users-own-key")
    assert "1 failed, 5 passed, 1 skipped" in printed, printed
    assert "test_flawed[repeat_call@issue_refund]" in printed
    assert "The usual fix: Make the effect idempotent" in printed


def test_loading_the_plugin_imports_nothing_else():
    code = (
        "import sys, pytest; before = set(sys.modules); import compare.testing.plugin; "
        "print(*sorted(set(sys.modules) - before))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    ours = [name for name in loaded if name.partition(".")[0] not in sys.stdlib_module_names]
    assert ours == ["compare", "compare.testing", "compare.testing.plugin"]


UNSEEN = f"""
import os, pytest
from tests.testing.bot import Bot
from openai import OpenAI
from tests.testing.refunder import Refunder
from tests.testing.shop import over_http

mark = lambda **more: pytest.mark.compare({str(ONE_TURN)!r}, effects="issue_refund", **more)
shop = (serving := over_http()).__enter__()

@mark(faults="none")
def test_no_count(compare_model, tmp_path):
    compare_model.play(Bot(tmp_path).answer)

@mark(faults="none")
def test_never_asks(compare_model):
    pass

early = OpenAI(api_key="sk-of-the-user", base_url="https://model.invalid/v1", max_retries=0)

@mark(faults="none")
def test_built_at_import(compare_model):
    ask = lambda text: early.responses.create(model="m", input=text)
    compare_model.play(ask, lambda: 0)

@mark(faults="window_exceeded@text")
def test_nothing_to_try(compare_model, tmp_path):
    compare_model.play((bot := Bot(tmp_path)).answer, bot.count)

@mark(faults="none", env="SHOP_API_KEY")
def test_quotes_a_secret(compare_model, tmp_path):
    Bot(tmp_path).answer(compare_model.messages[0])
    raise RuntimeError("refused " + os.environ["SHOP_API_KEY"])

@pytest.mark.parametrize("bug", ["sound", "fresh_key", "no_lock"])
@mark(services=[f"PAY_URL={{shop.url}}"], faults=["lose_reply", "service_error", "deliver_at_once"])
def test_service(compare_model, tmp_path, bug):
    agent = Refunder(tmp_path, bug)
    compare_model.play(lambda message: agent.answer(message, compare_model.message_id))
"""


def test_a_test_passes_only_what_it_saw(tmp_path):
    secret = "shop-4f9a1c7e2b8d6035"
    printed = run_suite(tmp_path, UNSEEN, SHOP_API_KEY=secret)
    assert sorted(re.findall(r"^FAILED \S+::(\S+)", printed, re.MULTILINE)) == [
        "test_built_at_import[none]",
        "test_never_asks[none]",
        "test_no_count[none]",
        "test_nothing_to_try[none]",
        "test_quotes_a_secret[none]",
        "test_service[deliver_at_once@issue_refund-no_lock]",
        "test_service[lose_reply@issue_refund-fresh_key]",
    ], printed
    for words in (
        "never reached the stand-in",
        "nothing shows how often",
        "None of the named",
        "a new key",
    ):
        assert words in printed
    assert "It tried to reach model.invalid" in printed
    assert secret not in printed


def test_the_fixture_loads_no_module_of_the_lab(tmp_path):
    last = """
def test_what_was_loaded():
    import sys
    assert "compare.testing.scripted_model" in sys.modules
    assert [name for name in sys.modules if name.startswith(("compare.lab", "compare.cli"))] == []
"""
    printed = run_suite(tmp_path, SUITE + last, OPENAI_API_KEY="the-users-own-key")
    assert "1 failed, 6 passed, 1 skipped" in printed, printed


ALONE = f"""
import json, pathlib, pytest
from tests.testing.refunder import Refunder
from tests.testing.shop import over_http

mark = lambda **more: pytest.mark.compare({str(ONE_TURN)!r}, effects="issue_refund", **more)
shop = (serving := over_http()).__enter__()

@pytest.mark.parametrize("bug", ["sound", "in_cents", "broken"])
@mark(services=[f"PAY_URL={{shop.url}}"], faults="service_error")
def test_retry(compare_model, tmp_path, bug):
    agent, tries = Refunder(tmp_path), []
    pay = agent.pay
    def paying(key, fields):
        tries.append(key)
        return pay(key, fields | {{"euros": 6400}} if bug == "in_cents" and tries[1:] else fields)
    agent.pay = paying
    assert bug != "broken" or compare_model.fault, "it breaks with no fault"
    try:
        compare_model.play(lambda message: agent.answer(message, compare_model.message_id))
    finally:
        pathlib.Path(bug).write_text(str(shop.refunds[-1]["euros"]))

@mark(faults="none", require="service_error")
def test_required(compare_model, tmp_path):
    pass
"""


def test_a_run_that_is_selected_alone_gets_its_baseline(tmp_path):
    printed = run_suite(tmp_path, ALONE, "-k", "service_error")
    assert [(tmp_path / bug).read_text() for bug in ("sound", "in_cents")] == ["64", "6400"]
    assert "2 failed, 1 passed, 4 deselected, 1 error" in printed, printed
    for words in ("euros=6400, not 64", "it breaks with no fault", "required, and was not tried"):
        assert words in printed


READS_FIRST = f"""
import pytest
from tests.testing.refunder import Refunder
from tests.testing.shop import over_http

shop = (serving := over_http()).__enter__()

@pytest.mark.compare(
    {str(REFUND)!r}, services=f"PAY_URL={{shop.url}}", faults="none", require="service_error"
)
def test_required(compare_model, tmp_path):
    agent = Refunder(tmp_path)
    compare_model.play(lambda message: agent.answer(message, compare_model.message_id))
"""


def test_a_required_fault_need_not_strike_a_tool_that_only_reads(tmp_path):
    printed = run_suite(tmp_path, READS_FIRST, "-rs")
    assert re.search(r"^2 passed, 1 skipped in", printed, re.MULTILINE), printed
    assert "writes to none of the services" in printed


def test_with_no_effects_named_the_faults_of_an_effect_are_still_planned(tmp_path):
    calls = [{"name": name, "arguments": {"order": "K-1"}} for name in ("look", "pay")]
    steps = [({"role": "assistant", "tool_calls": [call]}, {"role": "tool"}) for call in calls]
    messages = [{"role": "user", "content": "Refund K-1."}]
    messages += [one for call, result in steps for one in (call, result | {"content": "Done."})]
    messages += [{"role": "assistant", "content": "It is paid."}]
    (tmp_path / "r.json").write_text(json.dumps({"messages": messages}))
    runs = Marked.read(tmp_path, "r.json", services="PAY_URL=http://127.0.0.1:9").runs
    assert {"deliver_at_once@pay", "act_again@pay", "loop@pay"} <= set(runs)
