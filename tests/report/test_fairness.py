"""A framework is credited with its own settings, and a pause is read from the evidence."""

import pytest

from compare.core import results
from compare.core.evidence.events import Incident, Said, ToolRun
from compare.lab.impls.folders import load_impl
from compare.lab.report.call_limits import call_limits
from compare.lab.report.pauses import pauses
from compare.lab.report.scoreboard import scoreboard
from tests.report.made_up import cell, paying, sources


def first_row(table):
    return [" ".join(text.split()) for text in table.rows[0]]


def timed(*events):
    for at, event in enumerate(events):
        event.at = at
    return results.dump_events(events)


def test_a_call_limit_is_credited_with_what_it_prevents_and_no_more():
    names = ("lookup-double-call", "lookup-lost-reply", "lookup-kill")
    limited = [
        paying("a", "lookup-double-call"),
        paying("a", "lookup-lost-reply", "no_receipt"),
        paying("a", "lookup-kill", "charged_twice"),
        cell("a", "second-purchase", ("wrong_ledger", 4)),
        cell("a", "two-passengers"),
    ]
    made = sources(*(paying("a", n, "charged_twice") for n in names), **{"call-limit": limited})
    counts = ["3 of 3", "1 of 3, and 1 failed otherwise"]
    assert first_row(scoreboard(made))[1:3] == counts
    assert first_row(call_limits(made))[2:] == [*counts, names[2], "is refused", "goes through"]


def test_the_first_table_splits_the_lines_and_shows_both_profiles_calls(tmp_path):
    (tmp_path / "agent.py").touch()
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "hardening.py").write_text(
        "import time\n"
        "def wait():\n    time.sleep(1)\n"
        "# Fix (custom) for hang: it waits.\n"
        "def retry():\n    wait()\n"
        "# Fix (custom) for lookup-kill, hang: it pays again.\n"
        "once = True\n"
        "# Fix (setting) for import_ms: it is slow.\n"
        "lazy = True\n"
    )
    name = (impl := load_impl(tmp_path)).name
    made = sources(
        paying(name, "lookup-kill", "charged_twice"),
        cell(name, "hang", ("hung", 2), group="provider"),
        cell(name, "reference", llm_calls=10),
        cell(name, "reference", profile="hardened", llm_calls=7),
        impls=[impl],
    )
    assert first_row(scoreboard(made))[-3:-1] == ["1 + 4 + 2", "10 → 7"]


@pytest.mark.parametrize(("ended", "words"), [(1.5, "yes"), (0.5, "no")])
def test_tools_overlap_only_if_one_starts_before_the_other_ends(ended, words):
    runs = ToolRun("t", "a", {}, ended=ended), ToolRun("t", "b", {}, ended=2)
    made = sources(cell("a", "parallel-calls", evidence=timed(*runs)))
    assert first_row(pauses(made))[-1] == words


@pytest.mark.parametrize(
    ("place", "words"),
    [(0, "waits, and a no drops it"), (1, "runs before the answer"), (2, "runs after a no too")],
)
def test_a_neighbour_is_placed_against_the_pause_and_the_no(place, words):
    events = [Incident("fault", "add_call at text"), Said("t", "No")]
    events.insert(place, ToolRun("t", "calcular_precio", {}))
    made = sources(cell("a", "beside-a-pause-no", evidence=timed(*events)))
    assert first_row(pauses(made))[1].endswith(words)
