"""A benchmark that was run in parts says which machine measured each."""

from compare import results
from compare.bench.rows import summarise
from compare.bench.running import keep_parts
from compare.bench.subjects import floor
from compare.report.sources import Sources
from compare.report.speed import provenance


def measure(part, cpu):
    subject = floor()
    subject.note(f"{part}_ms", 1)
    rows = summarise([subject], part)
    saved = results.document(
        "bench", [subject.impl], model="standin", seed=0, quick=False, errors=[], results=rows
    )
    machine = {"cpu": cpu, "cores": 2, "system": "Linux", "python": "3.11"}
    keep_parts(saved | {"machine": machine})


def test_each_part_keeps_the_machine_that_measured_it(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPARE_RESULTS", str(tmp_path))

    def said():
        saved = results.latest("bench", tmp_path) | {"origin": "yours"}
        return provenance(Sources([], {"bench": saved}))

    measure("latency", "Laptop")
    measure("memory", "Server")
    measure("weight", "Server")
    assert "Laptop, 2 cores, Linux, Python 3.11 (latency);" in said()
    assert "Server, 2 cores, Linux, Python 3.11 (memory, weight)," in said()

    measure("latency", "Server")
    assert "Server, 2 cores, Linux, Python 3.11, seed 0" in said()
    assert "Laptop" not in said()
