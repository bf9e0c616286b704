"""Each finding says what the shipped results show. A failure prints the words that would."""

from collections import Counter

import pytest

from compare.core.evidence.phrases import listed
from compare.lab.bench.caching import LONG
from compare.lab.check.rows import CHARGING_GROUPS, charged_twice, has_code
from compare.lab.impls.folders import select_impls
from compare.lab.report.findings import findings
from compare.lab.report.sources import PROFILES, gather

pytestmark = pytest.mark.xdist_group("findings")
UNMEASURED = "the shipped results lack this; renew them as docs/method.md says"
TITLES = {
    "ag2": "AG2",
    "crewai": "CrewAI",
    "langgraph-prebuilt": "LangChain",
    "ms-agent-framework": "Microsoft Agent Framework",
}


def titles(names):
    return listed([TITLES.get(name, name) for name in sorted(names)])


def doubled(cells):
    return sum(map(charged_twice, cells))


def stock_charges(shipped, cells):
    impls = {cell["impl"] for cell in cells}
    always = impls - {cell["impl"] for cell in cells if not charged_twice(cell)}
    share = "all" if always == impls else f"{len(always)} of the"
    return [f"{share} {len(impls)} stock impls charged twice"]


def call_limits(shipped, _):
    limited = {
        at: cells
        for at, entry in enumerate(shipped.entries)
        if (cells := [cell for cell in shipped.limited(entry) if is_charging(cell)])
    }
    assert limited, UNMEASURED
    plain = [
        [c for c in shipped.entries[at].column("stock", own[0]["wire"]).values() if is_charging(c)]
        for at, own in limited.items()
    ]
    every = [cell for own in limited.values() for cell in own]
    recovered = {c["impl"] for c in every if "lost-reply" in c["scenario"] and is_pass(c)}
    killed = {c["impl"] for c in every if "kill" in c["scenario"] and charged_twice(c)}
    return [
        f"limits of {titles({cell['impl'] for cell in every})} cut",
        f"from at least {min(map(doubled, plain))} of {len(plain[0])} runs",
        f"to at most {max(map(doubled, limited.values()))},",
        f"{titles(recovered) if recovered else 'none'} recovers a lost receipt",
        f"{len(killed)} of the {len(limited)} still charge twice after a kill",
    ]


def is_charging(cell):
    return cell["group"] in CHARGING_GROUPS


def is_pass(cell):
    return cell["verdict"] == "pass"


def hardened_charges(shipped, cells):
    assert all(map(is_pass, cells)), "a hardened run fails, and the sentence must say so"
    stopped = [cell for cell in cells if has_code(cell, "left_to_a_person")]
    assert {cell["group"] for cell in stopped} == {"blind"}
    return [f"no impl charged twice in {len(cells)} runs", f"in {len(stopped)} of them"]


def caching(shipped, _):
    def long(name, profile, metric):
        row = shipped.metric(name, profile, f"{metric}_long")
        return row["median"] if row and row["wire"] == "anthropic" else 0

    names = [entry.name for entry in shipped.entries]
    by_default, asking = ([n for n in names if long(n, p, "marked_calls")] for p in PROFILES)
    assert asking, UNMEASURED
    cuts = [
        1 - long(name, "hardened", "cached_usd") / long(name, "hardened", "uncached_usd")
        for name in asking
    ]
    return [
        f" {len(LONG)}-turn conversation by {min(cuts):.0%} to {max(cuts):.0%}",
        f"only {titles(by_default)} ask by default",
    ]


def servers(shipped, cells):
    assert "constructed" not in {cell["source"] for cell in cells}
    (total,) = set(Counter((cell["impl"], cell["profile"]) for cell in cells).values())

    def span(profile):
        own = [cell for cell in cells if cell["profile"] == profile and is_pass(cell)]
        passes = [sum(cell["impl"] == entry.name for cell in own) for entry in shipped.entries]
        return f"{min(passes)} to {max(passes)}"

    return [
        f"stock impls pass {span('stock')} of the {total} scenarios",
        f"hardened ones pass {span('hardened')}.",
    ]


FIGURES = {
    "charged_twice": stock_charges,
    "call_limits": call_limits,
    "hardened_charges": hardened_charges,
    "caching": caching,
    "servers": servers,
}


@pytest.fixture(scope="module")
def shipped():
    return gather(select_impls(), shipped_only=True)


@pytest.mark.parametrize("code", FIGURES)
def test_a_finding_has_the_figures_of_the_shipped_results(shipped, code):
    stated = {finding.code: finding for finding in findings(shipped)}
    assert stated.keys() == FIGURES.keys()
    right = FIGURES[code](shipped, stated[code].cells(shipped))
    missing = [words for words in right if words not in stated[code].sentence]
    assert not missing, f"in compare/lab/report/findings.toml, {code} must say {missing}"
