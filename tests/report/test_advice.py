"""The advice says what the shipped results show, and only of the impls in the report."""

import re
from dataclasses import replace

import pytest

from compare.report import advice_markdown
from compare.report.advice import advice
from compare.report.sources import Sources

pytestmark = pytest.mark.xdist_group("report")


def only(sources, *names):
    return Sources([entry for entry in sources.entries if entry.name in names], {})


def stock_verdicts(sources, scenario):
    return {e.name: e.column("stock", "openai")[scenario]["verdict"] for e in sources.entries}


def test_every_impl_is_advised_and_no_shipped_cell_contradicts_a_reason(shipped):
    given = advice(shipped)
    names = {entry.name for entry in shipped.entries}
    assert {name for need in given.needs for name in need.take} == set(given.frameworks) == names
    for need in given.needs:
        assert given.against(need) == [], need.need
        assert all(g.cells(given.advised[name]) for g in need.rests_on for name in need.take)
    texts = " ".join([*given.whichever, *(need.reason for need in given.needs)])
    assert set(re.findall(r"`(\w+(?:-\w+)+)`", texts)) <= {*shipped.scenarios(), *names}


def test_the_reasons_that_compare_impls_hold(shipped):
    passes = {
        entry.name: sum(
            entry.column("stock", "openai")[name]["verdict"] == "pass"
            for name in shipped.common("openai")
        )
        for entry in shipped.entries
    }
    ranked = sorted(passes, key=passes.get, reverse=True)
    assert (ranked[0], ranked[-1]) == ("pydantic-ai", "ag2")
    assert "autogen" in ranked[:3]
    long = stock_verdicts(shipped, "thread-too-long")
    assert [name for name, verdict in long.items() if verdict == "pass"] == ["strands"]
    assert {e.column("stock", "openai")["keep-alive"]["code"] for e in shipped.entries} == {"hung"}
    for entry in only(shipped, "autogen", "openai-agents").entries:
        left = [
            c for c in entry.cells if (c["profile"], c["verdict"]) == ("hardened", "unsupported")
        ]
        assert len({cell["scenario"] for cell in left}) == 6


def test_a_subset_gets_only_its_own_advice(shipped):
    given = advice(only(shipped, "strands"))
    assert [need.take for need in given.needs] == [["strands"]]
    assert given.archived == []
    (warning,) = advice(only(shipped, "autogen")).archived
    assert re.fullmatch("AutoGen is archived.+Microsoft Agent Framework.", warning)


def test_a_users_impl_of_the_same_name_gets_only_what_holds_for_all(shipped):
    (entry,) = only(shipped, "autogen").entries
    text = advice_markdown.opening(advice(Sources([replace(entry, impl=None)], {})))
    assert "idempotent" in text
    assert "AutoGen" not in text


def test_results_that_contradict_a_reason_are_found(shipped):
    (entry,) = only(shipped, "strands").entries
    broken = entry.column("hardened")["reference"] | {"verdict": "fail"}
    given = advice(Sources([replace(entry, cells=[broken])], {}))
    assert given.against(given.needs[0]) == [broken]
