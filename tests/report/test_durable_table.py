"""The shipped durable table is whole, and shows what the advice and the docs say of it."""

import pytest

from compare.lab.impls.variant import ENGINES
from compare.lab.report.advice import advice
from compare.lab.report.durable import durable, replicas

pytestmark = pytest.mark.xdist_group("report")
AS_IT_IS = "step, as it is"


@pytest.fixture(scope="module")
def ways(shipped):
    table = durable(shipped)
    return {tuple(line[:2]): dict(zip(table.headers, line, strict=True)) for line in table.rows}


def advised(shipped, words):
    (need,) = (need for need in advice(shipped).needs if words in need.need)
    return need.take


def number(way, column):
    return float(way[column].removesuffix(" †").replace(",", ""))


def test_every_engine_of_every_impl_is_measured_and_survives_every_kill(shipped, ways):
    impls = [entry.impl for entry in shipped.entries]
    built = {(i.name, engine) for i in impls for engine in ENGINES if i.has(f"durable_{engine}")}
    assert built | {(i.name, AS_IT_IS) for i in impls if i.engines_in_agent} <= set(ways)
    for way in ways.values():
        assert way["Kills passed"] == "28 of 28", way
        assert not {"–", "failed"} & {v for k, v in way.items() if k != "MB a long thread"}, way
        assert number(way, "Payment again") >= 1


def test_the_advice_on_outliving_the_process(shipped, ways):
    for name in advised(shipped, "outlives the process"):
        way = ways[name, AS_IT_IS]
        assert (way["What runs again"], way["Lines"]) == ("the step cut short", "0")
    for name in ("langgraph-prebuilt", "langgraph-graph"):
        whole, delta = ways[name, AS_IT_IS], ways[name, "delta"]
        assert number(whole, "MB a long thread") > 200 > 10 > number(delta, "MB a long thread")
        assert all(whole[column] == delta[column] for column in whole if "again" in column)


def test_the_advice_on_replicas(shipped, ways):
    passing = {
        (name, store)
        for (name, _), way in ways.items()
        for store in ("Postgres", "Temporal")
        if way["Two replicas"] == f"5 of 5, {store}"
    }
    locking = {
        ("langgraph-graph", "Postgres"),
        ("langgraph-prebuilt", "Postgres"),
        ("pydantic-ai", "Temporal"),
    }
    assert locking == passing
    assert set(advised(shipped, "replicas")) <= {name for name, _ in locking}


def test_of_two_replicas_only_stock_ones_charge_twice(shipped):
    table = replicas(shipped)
    cells = {row[0]: dict(zip(table.headers, row, strict=True)) for row in table.rows}
    for name in ("langgraph-graph", "langgraph-prebuilt"):
        assert cells[f"{name}, stock"]["both-take-the-yes"] == "guarded"
        assert cells[f"{name}, hardened"]["both-take-the-yes"] == "pass"
    twice = {
        (row["profile"], cell["scenario"])
        for row in shipped.rows("durable")
        for cell in row.get("scenarios", ())
        if "charged twice" in cell["reason"]
    }
    assert twice == {("stock", "lookup-replicas"), ("stock", "blind-replicas")}


def test_the_advice_on_engines(shipped, ways):
    on_both = [name for name, way in ways if way == "temporal" and (name, "dbos") in ways]
    assert advised(shipped, "durable engine") == on_both
    for column in ("Lines", "Recovery, ms"):
        assert max(ways, key=lambda way: number(ways[way], column))[1] == "temporal"
    for engine in ("dbos", "temporal"):
        way, langgraph = ways["pydantic-ai", engine], ways["langgraph-prebuilt", AS_IT_IS]
        assert all(way[column] == langgraph[column] for column in way if "again" in column)


def test_a_lost_reply_costs_every_way_the_same(shipped):
    for row in (row for row in shipped.rows("durable") if row["part"] == "kills"):
        late = [kill for kill in row["kills"] if kill["moment"] == "before_delivery"]
        assert [sum(len(k[steps]) for k in late) for steps in ("model_calls", "tools")] == [6, 4]
