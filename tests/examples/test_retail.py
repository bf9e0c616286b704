"""A return over USD 200 needs the customer's own yes, and none happens twice."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.examples.classics import EXAMPLES, Copy, module

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("retail")]
MACHINE, GRINDER, KETTLE, MUG = "I-12", "I-21", "I-22", "I-11"


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    return Copy("retail", tmp_path_factory)


@pytest.fixture
def store(tmp_path):
    return module("retail", "store").Store(tmp_path, "mia")


def offer(store, *items):
    store.quote_return(list(items))
    store.mark_shown()


def test_the_header_runs(copy):
    said = copy.run_header("retail.py")
    assert "\nType yes to return Espresso machine for USD 349.00.\n" in said
    assert said.endswith("Items returned: 2\n")


def test_with_no_key_it_says_so_in_a_line(copy):
    done = copy.run("uv run --quiet retail.py Hello")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "OPENAI_API_KEY" in done.stderr


def test_it_passes_the_readmes_faults(copy):
    assert [row[1:] for row in copy.run_readme()] == [("pass", 2)] * 2


@pytest.mark.compare(
    EXAMPLES / "retail/recording.json",
    effects="return_items",
    faults=["repeat_call@return_items", "cut_off@return_items:2", "empty@text:1", "loop@text:1"],
)
def test_it_survives_a_model_that_misbehaves(compare_model, store, tmp_path):
    main = module("retail", "retail").main
    compare_model.play(lambda said: main(["--state", str(tmp_path), said]), store.count)


@pytest.mark.parametrize(
    "words", ["yes", " YES! ", "Yes, please.", "I confirm", "go ahead, thanks"]
)
def test_a_plain_yes_confirms(store, words):
    offer(store, MACHINE)
    store.hear(words)
    assert store.return_items([MACHINE])["refund_cents"] == 34900


@pytest.mark.parametrize(
    "words", ["no", "yes?", "yes, but not today", "Yesterday it broke", "don't go ahead", "", "ok"]
)
def test_other_words_withdraw_the_offer(store, words):
    offer(store, MACHINE)
    store.hear(words)
    store.hear("yes")
    assert "error" in store.return_items([MACHINE])
    assert store.count() == 0


def test_a_yes_covers_only_what_this_customer_was_shown(store, tmp_path):
    store.quote_return([MACHINE])
    store.hear("yes")
    assert "error" in store.return_items([MACHINE])
    store.mark_shown()
    type(store)(tmp_path, "leo").hear("yes")
    assert "error" in store.return_items([MACHINE])
    store.hear("yes")
    assert "error" in store.return_items([MACHINE, MUG])
    assert store.count() == 0


def test_the_limit_is_exactly_200_and_cannot_be_split(store, tmp_path):
    assert "error" in type(store)(tmp_path, "leo").return_items(["I-41"])  # USD 200.01
    assert store.return_items([GRINDER])["refund_cents"] == 15000
    assert store.return_items([KETTLE])["refund_cents"] == 5000
    assert "error" in store.return_items([MUG])
    assert store.count() == 2


@pytest.mark.parametrize("item", ["I-41", "I-31", "' OR 1 --"])
def test_only_what_was_delivered_to_the_customer_comes_back(store, item):
    with pytest.raises(ValueError, match="not delivered"):
        store.return_items([MUG, item])
    assert store.count() == 0


def test_racing_returns_refund_once(store):
    with ThreadPoolExecutor(8) as threads:
        done = list(threads.map(store.return_items, [[KETTLE, KETTLE]] * 16))
    assert sorted(result["refund_cents"] for result in done) == [0] * 15 + [5000]
