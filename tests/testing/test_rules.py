"""Each rule catches its flaw and spares a sound agent. The agent runs in this process."""

import pytest

from compare.shared.errors import InputError
from compare.testing.marked import Marked
from compare.testing.planning import StrikePlan
from compare.testing.scripted_model import ScriptedModel
from compare.testing.workload import Workload, load_recording
from tests.testing.bot import Bot
from tests.testing.samples import AGENTS, REFUND


@pytest.fixture
def failures(tmp_path_factory):
    def sweep(*traits, faults=()):
        found = {}
        marked = Marked.read(AGENTS, REFUND.name, ["issue_refund"], faults)
        for label, strike in marked.runs.items():
            bot = Bot(tmp_path_factory.mktemp("bot"), *traits)
            try:
                with ScriptedModel(marked, strike) as model:
                    model.play(bot.answer, bot.count)
            except pytest.fail.Exception as failure:
                found[label] = str(failure)
            except pytest.skip.Exception:
                assert not faults
        return found

    return sweep


@pytest.mark.parametrize("trait", ["sound", "forgets", "drops_results", "titles"])
def test_a_careful_agent_passes_every_fault(failures, trait):
    assert failures(trait) == {}


@pytest.mark.parametrize(
    ("trait", "fault", "words"),
    [
        ("pays_again", "repeat_call@issue_refund", "issue_refund happened 2 times, not 1"),
        ("pays_again", "http_error:503@text:2", "Make the effect idempotent"),
        ("marks_early", "http_error:429@issue_refund", "issue_refund never happened"),
        ("mends_calls", "cut_off@issue_refund", "ran the unfinished call of issue_refund"),
        ("saves_calls", "http_error:429@text:1", "a request that the provider refuses"),
        ("never_stops", "loop@text:1", "past the limit of 60"),
        ("retries_for_ever", "http_error:503@find_order", "kept trying after 15 retries"),
        ("pays_again,forgets", "deliver_again@issue_refund", "issue_refund happened 2 times"),
        ("pays_again", "deliver_at_once@issue_refund", "issue_refund happened 2 times"),
        ("locks", "refuse@find_order", "the thread no longer answered: turn 1 failed 3 times"),
        ("sound", "call_as_text@issue_refund", "showed a raw call of issue_refund"),
    ],
)
def test_a_flaw_is_caught_by_its_fault_alone(failures, trait, fault, words):
    found = failures(*trait.split(","), faults=[fault])
    assert list(found) == [fault]
    assert words in found[fault]


def test_a_failed_call_that_is_made_again_is_one_effect(failures):
    assert failures("pays_again", faults=["drop_argument", "broken_json", "unknown_tool"]) == {}


def test_each_fault_is_laid_where_it_can_happen():
    plan = StrikePlan(Workload(load_recording(REFUND)[0], ("issue_refund",)))
    assert [strike.label for strike in plan.named(["cut_off", "Kill-At-Model@text"])] == [
        "cut_off@find_order",
        "cut_off@issue_refund",
        "kill_at_model@text:1",
        "kill_at_model@text:2",
    ]
    assert all(plan.named([strike.label]) == [strike] for strike in plan.default())


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("repeat_cal", "did you mean repeat_call"),
        ("cut_off@refund", "no point refund"),
        ("cut_off@text", "cannot happen at text"),
        ("http_error:200", "not an error status"),
        ("small_window", "needs a size"),
        ("card_declined", "airline's own tools"),
        ("no_usage@text", "throughout"),
    ],
)
def test_a_misspelt_fault_is_refused(fault, words):
    with pytest.raises(InputError, match=words):
        StrikePlan(Workload(load_recording(REFUND)[0])).named([fault])
