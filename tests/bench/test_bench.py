import random
from dataclasses import replace

import pytest

from compare.core.evidence import tally
from compare.core.evidence.events import Approval, Exchange, Replied, Said, ToolRun
from compare.lab.bench import latency
from compare.lab.bench.latency import overhead_ms
from compare.lab.bench.running import bench_columns
from compare.lab.bench.statistics import interval, summarise
from compare.lab.bench.subjects import Bench, BenchSubject, floor
from compare.lab.hosting.host import Host
from compare.lab.impls.folders import load_impl, select_impls
from compare.lab.impls.variant import Variant


def test_overhead_is_turn_time_less_that_in_the_model_and_the_airline_per_call():
    events = [
        Said("t", "hola", at=0),
        Exchange("anthropic", "/v1/messages", "", at=0.005, ended=1.005),
        Approval("t", "tool", {}, "yes", at=1.006, ended=1.106),
        ToolRun("t", "tool", {}, at=1.106, ended=1.506),
        Exchange("anthropic", "/v1/messages/count_tokens", "", side=True, at=1.507, ended=1.508),
        Exchange("anthropic", "/v1/messages", "", at=1.509, ended=2.509),
        Replied("t", "adiós", at=2.510),
    ]
    assert overhead_ms(events) == pytest.approx(5)


def test_the_interval_widens_when_processes_disagree():
    assert interval([[10, 10.1, 9.9]] * 4) <= (10, 10.1)
    low, high = interval([[10, 10.1, 9.9], [20, 20.1, 19.9]] * 2)
    assert low <= 10.1
    assert high >= 19.9


def test_rows_give_ratios_to_the_floor_and_name_ties(miniature):
    chance = random.Random(0)
    subjects = [floor(), *(BenchSubject(load_impl(miniature(name=n)), Variant()) for n in "ab")]
    for subject, centre in zip(subjects, (2, 8, 8), strict=True):
        for sample in range(60):
            subject.note("conversation_ms", chance.gauss(centre, 0.1), sample % 6)
    base, first, second = summarise(subjects, "latency")
    assert first["ratio_to_floor"] == pytest.approx(4, rel=0.05)
    assert (base["tied_with"], first["tied_with"]) == ([], ["b/hardened"])
    assert (second["unit"], second["n"]) == ("ms", 60)


@pytest.mark.parametrize(
    ("metric", "sizes"), [("rss_mb", (90, 120, 121)), ("state_kb_5_tools", (19, 19.772, 19.773))]
)
def test_sizes_within_their_noise_are_a_tie(miniature, metric, sizes):
    subjects = [floor(), *(BenchSubject(load_impl(miniature(name=n)), Variant()) for n in "ab")]
    for subject, size in zip(subjects, sizes, strict=True):
        subject.note(metric, size)
    ties = [row["tied_with"] for row in summarise(subjects, "latency")]
    assert ties == [[], ["b/hardened"], ["a/hardened"]]


async def test_calibration_runs_the_delayed_floor():
    """A spin cannot end early, so this holds on a machine of any speed."""
    subject = BenchSubject(floor().impl, Variant("stock", pattern="delayed"))
    async with Host() as host:
        bench = Bench(host, [subject], random.Random(0), quick=True)
        async with bench.workers() as workers, bench.sessions(workers) as sessions:
            assert workers[subject].layers == ("pattern_delayed",)
            assert overhead_ms(await bench.reference(sessions[subject])) >= 5


async def test_the_floor_makes_the_same_requests_as_the_native_loop_on_the_same_sdk():
    subjects = [floor(), BenchSubject(*select_impls(["native"]), Variant("stock"))]
    async with Host() as host:
        bench = Bench(host, subjects, random.Random(0), quick=True)
        async with bench.workers() as workers, bench.sessions(workers) as sessions:
            played = [await bench.reference(sessions[subject]) for subject in subjects]
    bare, native = ([len(call.request) for call in tally.llm_calls(events)] for events in played)
    assert len(bare) == 7
    assert bare == native
    assert subjects[0].impl.version == subjects[1].impl.version


def test_the_command_measures_what_works_and_names_what_does_not(cli, miniature):
    impls = ("--impl", miniature(), "--impl", miniature("DoesNothing"))
    done = cli("bench", *impls, "--profile=hardened", "--part=tools", "--part=weight", "--json")
    assert done.returncode == 1
    assert {row["impl"] for row in done.json["results"]} == {"floor", "sound"}
    assert "did not end in one charge" in done.json["errors"][0]["error"]
    for row in done.json["results"]:
        assert row["ci95"][0] <= row["median"] <= row["ci95"][1]
    assert "conversation_ms_50_tools" in {row["metric"] for row in done.json["results"]}


def test_an_impl_without_the_wire_of_the_floor_runs_on_its_own_first(miniature):
    impl = load_impl(miniature())
    spoken = (["openai", "anthropic"], ["responses", "openai"])
    columns = bench_columns([replace(impl, about={"wires": w}) for w in spoken], ["stock"])
    assert [variant.wire for _, variant in columns] == ["anthropic", "responses"]


async def test_restarts_are_measured_beside_a_cold_start(miniature):
    subject = BenchSubject(load_impl(miniature()), Variant())
    async with Host() as host:
        await latency.measure_restart(Bench(host, [subject], random.Random(0), quick=True))
    rows = {row["metric"]: row for row in summarise([subject], "restart")}
    assert (rows["restart_ms"]["n"], rows["first_reply_ms"]["n"]) == (7, 1)
    ratio = rows["restart_ms"]["median"] / rows["first_reply_ms"]["median"]
    assert rows["restart_ratio"]["median"] == pytest.approx(ratio, abs=0.001)
