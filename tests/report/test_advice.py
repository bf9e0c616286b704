"""The advice says what the shipped results show, and only of the impls in the report."""

import re
from dataclasses import replace

import pytest

from compare.lab.report import advice_markdown
from compare.lab.report.advice import advice
from compare.lab.report.sources import Sources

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
        assert all(
            g.cells(given.advised[name]) for g in need.rests_on for name in need.take or names
        )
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
    assert "pydantic-ai" in ranked[:2]
    long = stock_verdicts(shipped, "thread-too-long")
    assert [name for name, verdict in long.items() if verdict == "pass"] == ["strands"]
    assert (
        sum(e.column("stock", "openai")["keep-alive"]["code"] == "hung" for e in shipped.entries)
        > 2
    )


def test_a_reason_counts_passes_from_the_results(shipped):
    def entry(name, failed):
        (whole,) = only(shipped, name).entries
        cells = list(whole.column("stock", "openai").values())[:5]
        verdicts = ["fail"] * failed + ["pass"] * (5 - failed)
        return replace(
            whole, cells=[c | {"verdict": v} for c, v in zip(cells, verdicts, strict=True)]
        )

    given = advice(Sources([entry("pydantic-ai", 3), entry("strands", 0), entry("native", 1)], {}))
    assert "passes 2 of 5 scenarios, and the others pass 4 to 5." in given.needs[1].reason


def test_a_subset_gets_only_its_own_advice(shipped):
    given = advice(only(shipped, "strands"))
    assert [need.take for need in given.needs] == [[], ["strands"]]
    assert given.archived == []
    (warning,) = advice(only(shipped, "autogen")).archived
    assert re.fullmatch("AutoGen is archived.+Microsoft Agent Framework.", warning)


def test_a_users_impl_of_the_same_name_gets_only_what_holds_for_all(shipped):
    (entry,) = only(shipped, "autogen").entries
    text = advice_markdown.opening(advice(Sources([replace(entry, impl=None)], {})))
    assert "once.tool(" in text
    assert "AutoGen" not in text


def test_results_that_contradict_a_reason_are_found(shipped):
    (entry,) = only(shipped, "strands").entries
    broken = entry.column("hardened")["reference"] | {"verdict": "fail"}
    given = advice(Sources([replace(entry, cells=[broken])], {}))
    assert given.against(given.needs[1]) == [broken]
