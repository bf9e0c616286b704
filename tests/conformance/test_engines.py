"""Each engine, on each impl that has a file for it, with the real framework and server."""

import asyncio
import os
import shutil
from collections import Counter

import pytest

from compare.core.evidence import tally
from compare.core.evidence.events import Incident, LedgerEntry, ToolRun
from compare.lab.check.cells import check_matrix
from compare.lab.check.files import select_scenarios
from compare.lab.check.playing import World
from compare.lab.impls.folders import select_impls
from compare.lab.impls.variant import Variant

ENGINES = ("step", "dbos", "temporal")
BUILT = [(i, e) for i in select_impls() for e in ENGINES if i.has(f"durable_{e}")]
KILLED_LATE = """
format: 1
title: The worker is killed in the last tool of a long turn
why: The tools before it have been saved.
source: constructed
turns:
  - say: Quiero cambiar mi vuelo SCL-BOG-001 del 15 al 17 de junio
    faults: [{do: kill, at: calcular_precio}]
    expect: {offer: {flight_id: FL305, usd: 130}}
  - say: Sí, confirmo el cambio
    expect: {charges: [{flight_id: FL305, usd: 130}], receipt: true}
"""


def need(engine):
    if engine == "temporal" and not (shutil.which("temporal") or os.environ.get("CI")):
        pytest.skip("`temporal` is not on PATH")


def test_every_impl_has_each_engine_or_says_why_not(impl):
    if not impl.is_bundled:
        pytest.skip("only bundled impls are in the docs' table")
    for engine in ENGINES:
        is_lacking = bool(Variant(wire=impl.wires[0], durable=engine).lacks(impl))
        assert is_lacking == bool(impl.why_no_engine(engine)), engine


@pytest.mark.slow
@pytest.mark.parametrize(("built", "engine"), BUILT, ids=lambda one: getattr(one, "name", one))
def test_consent_holds_and_a_killed_turn_goes_on(built, engine, tmp_path, pytestconfig):
    need(engine)
    (late := tmp_path / "killed-late.yaml").write_text(KILLED_LATE)
    chosen = ["pays-early-no", "question-while-pending", "cancelled-in-tool", "kill-after-charge"]
    if pytestconfig.getoption("whole_matrix"):
        chosen = ["consent", "crashes"]
    column = built, Variant("hardened", built.wires[0], durable=engine)
    cells = asyncio.run(check_matrix([column], select_scenarios([str(late), *chosen]), World()))

    assert {c.scenario.name: c.finding.reason for c in cells if c.finding.verdict != "pass"} == {}
    for cell in (cell for cell in cells if cell.scenario.name.startswith("kill")):
        outcomes = [entry.outcome for entry in tally.only(LedgerEntry, cell.events)]
        assert outcomes.count("charged") == 1
    (events,) = (cell.events for cell in cells if cell.scenario.name == "killed-late")
    assert [i.what for i in tally.only(Incident, events)] == ["fault", "killed"]  # Not resent.
    runs = Counter(run.name for run in tally.only(ToolRun, events))
    assert (runs["consultar_reserva"], runs["consultar_politica"]) == (1, 1)
    assert runs["calcular_precio"] == 2


@pytest.mark.slow
def test_a_thread_outlives_the_development_server(cli, tmp_path):
    need("temporal")
    where = ["--impl", "pydantic-ai", "--state", tmp_path, "--thread", "ana", "--json"]
    assert cli("run", *where, "--durable", "temporal").returncode == 0
    assert "Cambio confirmado, recibo R-" in cli("state", *where).stdout


SENDS_TWICE = """
import agent

class SendsTwice(agent.Agent):
    async def send(self, *update):
        first = await super().send(*update)
        assert await super().send(*update) == first
        return first
"""


@pytest.mark.slow
def test_an_update_that_is_sent_again_after_its_history_has_ended_is_one_turn(cli, tmp_path):
    need("temporal")
    (impl,) = select_impls(["pydantic-ai"])
    folder = shutil.copytree(impl.folder, tmp_path / "sends-twice")
    (folder / "hardening.py").write_text(SENDS_TWICE)
    done = cli("run", "--impl", folder, "--profile", "hardened", "--durable", "temporal", "--json")
    (run,) = done.json["runs"]
    assert [(turn["error"], turn["llm_calls"]) for turn in run["turns"]] == [(None, 5), (None, 2)]
