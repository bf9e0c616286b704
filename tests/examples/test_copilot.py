"""Small talk is not searched, answers have real sources, and thumbs reorder later searches."""

from contextlib import closing

import pytest

from tests.examples.classics import EXAMPLES, Copy, module

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("copilot")]


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    return Copy("copilot", tmp_path_factory)


@pytest.fixture
def desk(tmp_path):
    with closing(module("copilot", "desk").Desk(tmp_path)) as desk:
        yield desk


def ranking(desk, query):
    return [source.name for source in desk.search(query)]


def card(desk, query):
    return desk.file("call", query, query, "An answer.", desk.search(query))


def test_the_header_runs(copy):
    cards, later = copy.run_header("copilot.py").split("Noted.")
    greeting, question, *sources = cards.splitlines()
    assert greeting.startswith("Card 1 (small_talk)")
    assert question.startswith("Card 2 (question)") and "[M1]" in question
    assert {line.split()[1] for line in sources} == {"policies:", "manuals:", "tickets:"}
    assert "[T1]" in sources[-1] and "[T1]" in later.splitlines()[1]


def test_it_passes_the_readmes_faults(copy):
    assert [row[1:] for row in copy.run_readme()] == [("pass", 2)] * 2


@pytest.mark.compare(
    EXAMPLES / "copilot/recording.json",
    effects="triage",
    faults=[f"{name}@triage:2" for name in ("repeat_call", "cut_off", "unknown_tool")],
)
def test_only_the_question_is_searched(compare_model, desk, tmp_path, monkeypatch):
    searched, search = set(), type(desk).search
    monkeypatch.setattr(type(desk), "search", lambda d, q: searched.add(q) or search(d, q))
    main = module("copilot", "copilot").main
    compare_model.play(lambda said: main(["--state", str(tmp_path), said]), desk.count)
    assert searched == {"router red light"}


@pytest.mark.parametrize("query", ["slow wifi", "invoice payment", "cancel contract fee"])
def test_thumbs_change_later_rankings(desk, tmp_path, query):
    first, *_, last = before = ranking(desk, query)
    number = card(desk, query)
    desk.thumb(number, first, -1)
    with closing(type(desk)(tmp_path)) as later:
        assert ranking(later, query)[0] != first
        desk.thumb(number, first, 1)  # It replaces the thumb down.
        assert ranking(later, query) == before
        desk.thumb(number, first, -1)
        desk.thumb(number, last, 1)
        assert ranking(later, query)[0] == last


def test_a_thumb_reaches_like_questions_and_no_others(desk):
    like, unlike = "why is my wifi so slow", "router light"
    assert (ranking(desk, like)[0], "M3" in ranking(desk, "network")) == ("T4", True)
    before = ranking(desk, unlike)
    desk.thumb(card(desk, "slow wifi"), "M3", 1)
    assert (ranking(desk, like)[0], ranking(desk, unlike)) == ("M3", before)


@pytest.mark.parametrize("command", ["/up 1 P5", "/up 7 T4", "/up T4", "/sideways 1 T4"])
def test_a_thumb_needs_a_source_that_was_shown(desk, command):
    card(desk, "slow wifi")
    with pytest.raises(ValueError, match=r"did not show|is written like"):
        module("copilot", "copilot").thumb(desk, command)


def test_a_query_is_words_and_not_search_syntax(desk):
    assert ranking(desk, 'wifi" NEAR( -slow* name:^') == ranking(desk, "slow wifi") != []
    assert ranking(desk, "?!") == ranking(desk, "zebra") == []


def test_an_invented_citation_is_marked(desk):
    checked = module("copilot", "copilot").checked
    answer = checked("Move it [M3, P9]. Or pay [P4].", desk.search("slow wifi"))
    assert answer == "Move it [M3][no source]. Or pay [no source]."
