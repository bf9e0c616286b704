"""A benchmark that was run in parts says which machine measured each, and when."""

from compare.core import results
from compare.lab.bench.rows import BENCH
from compare.lab.bench.running import keep_parts
from compare.lab.bench.statistics import summarise
from compare.lab.bench.subjects import floor
from compare.lab.report.sources import Sources, gather
from compare.lab.report.speed import provenance


def measure(part, cpu, day="2026-01-01"):
    subject = floor()
    subject.note(f"{part}_ms", 1)
    rows = summarise([subject], part)
    saved = results.header(BENCH, [subject.impl]) | {
        "model": "standin",
        "seed": 0,
        "quick": False,
        "errors": [],
        "results": rows,
    }
    machine = {"cpu": cpu, "cores": 2, "system": "Linux", "python": "3.11"}
    keep_parts(saved | {"machine": machine, "created": f"{day}T00:00:00"})


def test_each_part_keeps_the_machine_that_measured_it(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPARE_RESULTS", str(tmp_path))

    def said():
        saved = results.latest(BENCH, tmp_path) | {"origin": "yours"}
        return provenance(Sources([], {"bench": saved}))

    measure("latency", "Laptop")
    measure("memory", "Server")
    measure("weight", "Server")
    assert "Laptop, 2 cores, Linux, Python 3.11 (latency);" in said()
    assert "Server, 2 cores, Linux, Python 3.11 (memory, weight)," in said()

    measure("latency", "Server")
    assert "Server, 2 cores, Linux, Python 3.11, seed 0" in said()
    assert "Laptop" not in said()


def test_a_part_that_is_kept_keeps_its_day(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPARE_RESULTS", str(tmp_path))
    measure("memory", "Server", "2026-01-01")
    measure("weight", "Server", "2026-02-02")
    measure("latency", "Server", "2026-03-03")
    sources = gather([], shipped_only=False)
    assert {row["part"]: row["saved"][:10] for row in sources.bench} == {
        "memory": "2026-01-01",
        "weight": "2026-02-02",
        "latency": "2026-03-03",
    }
    assert "Kept from 2026-01-01: memory." in provenance(sources)
