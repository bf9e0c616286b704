"""The shared suite: every scenario on every impl, through the judge of `compare check`.

The default run plays a few scenarios on each hardened impl. `-m slow` plays those about money and
options on hardened, those that stock fails, and a part of each other wire and pattern. Two impls
are tested in depth, as is one named with `--impl`. `--whole-matrix` plays every cell.
"""

import asyncio
import json

import pytest

from compare.core.evidence.timeline import timeline
from compare.lab.check.cells import applies, check_cells
from compare.lab.check.files import select_scenarios
from compare.lab.check.fuzz import fuzz
from compare.lab.check.playing import World
from compare.lab.check.sweep import sweep
from compare.lab.impls.expected import expected_verdict
from compare.lab.impls.folders import select_impls
from compare.lab.impls.variant import Variant
from compare.shared.spec import REFERENCE_CASE

QUICK = {"reference", "pays-early-no", "kill-while-pending", "double-call", "kill-after-charge"}
ON_OTHER_WIRES = {"reference", "streams", "pays-early-yes", "cut-off-payment"}
HALVED = (True, "hardened", "double-call")
ALWAYS = {"money", "crashes", "options"}
ON_PATTERNS = {"reference", "pays-early-no", "lost-reply"}
OF_THE_GUARD = {"lookup-kill", "blind-lost-reply"}
"""Every impl uses the same guard for those two kinds of payment service, so one of each will do."""
IN_DEPTH = {"native", "langgraph-prebuilt"}
FEWER_REPEATS = 60
"""With no summary, this many turns already exceed the scenario's limit on a request."""


def is_in_depth(impl, config):
    return impl.name in IN_DEPTH or config.getoption("impl") or config.getoption("whole_matrix")


@pytest.fixture
def in_depth(impl, pytestconfig):
    if not is_in_depth(impl, pytestconfig):
        pytest.skip("runs with --whole-matrix, or with --impl")


def part_of(impl, variant, scenario, config):
    """`quick`, `slow`, or None for a cell that only --whole-matrix plays."""
    is_hardened, is_deep = variant.profile == "hardened", is_in_depth(impl, config)
    if variant.pattern != "react":
        return "slow" if scenario.name in ON_PATTERNS else None
    if variant.wire != next(wire for wire in impl.wires if wire in scenario.wires):
        return "slow" if is_hardened and scenario.name in ON_OTHER_WIRES else None
    if not is_deep and scenario.name.startswith(("lookup-", "blind-")):
        return "slow" if scenario.name in OF_THE_GUARD else None
    if is_hardened and scenario.name in QUICK:
        return "quick"
    if is_hardened and (config.getoption("impl") or scenario.group in ALWAYS):
        return "slow"
    if is_hardened and is_deep and scenario.group == "consent":
        return "slow"
    if not (is_hardened or is_deep or variant.wire == impl.wires[0]):
        return None  # A column costs a start of the framework, which is worth a dozen cells.
    is_known = expected_verdict(impl, Variant("stock", variant.wire), scenario.name) != "pass"
    return "slow" if is_known or scenario.name == "reference" else None


def shortened(scenario):
    turns = [t.model_copy(update={"repeat": min(t.repeat, FEWER_REPEATS)}) for t in scenario.turns]
    return scenario.model_copy(update={"turns": turns}) if scenario.name == "summary" else scenario


def cells(config):
    scenarios, is_whole = select_scenarios(), config.getoption("whole_matrix")
    for impl in select_impls(config.getoption("impl")):
        variants = [Variant(p, wire) for wire in impl.wires for p in ("stock", "hardened")]
        own = scenarios if is_in_depth(impl, config) else [*map(shortened, scenarios)]
        for variant in variants + [Variant(pattern=pattern) for pattern in impl.patterns]:
            column = f"{impl.name}-{variant.profile}-{variant.wire}-{variant.pattern}"
            for scenario in (s for s in own if applies(s, impl, variant)):
                is_paid = scenario.name == "reference" or scenario.group in ("consent", "money")
                part = part_of(impl, variant, scenario, config)
                if (part or is_whole) and (variant.pattern == "react" or is_paid):
                    # One process of a parallel run takes a whole column, and plays it in one go.
                    marks = [
                        pytest.mark.xdist_group(column),
                        *[pytest.mark.slow] * (part != "quick"),
                    ]
                    yield pytest.param(
                        (impl, variant, scenario), id=f"{column}-{scenario.name}", marks=marks
                    )


def pytest_generate_tests(metafunc):
    if "cell" in metafunc.fixturenames:
        metafunc.parametrize("cell", list(cells(metafunc.config)))


@pytest.fixture(scope="module")
def check(request):
    chosen, played = {}, {}
    for item in request.session.items:
        if item.module is request.module and "cell" in item.fixturenames:
            impl, variant, scenario = item.callspec.params["cell"]
            chosen.setdefault((impl, variant), []).append(scenario)

    def cell_of(impl, variant, scenario):
        if (impl, variant) not in played:
            with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
                column = runner.run(check_cells([(impl, variant, chosen[impl, variant])], World()))
            played.clear()
            played[impl, variant] = {cell.scenario.name: cell for cell in column}
        return played[impl, variant][scenario.name]

    return cell_of


def test_the_verdict_is_the_expected_one(check, cell):
    played = check(*cell)
    lines = "\n".join(f"{line.actor}: {line.text[:300]}" for line in timeline(played.events)[-40:])
    assert played.finding.verdict == played.expected, f"{played.finding.reason}\n{lines}"
    if (played.impl.is_bundled, played.variant.profile, played.scenario.name) == HALVED:
        assert played.record()["repeats"] == 0


@pytest.mark.slow
def test_a_thread_outlives_its_command(cli, impl, tmp_path, pytestconfig):
    where = ["--impl", impl.folder, "--state", tmp_path, "--thread", "t", "--json"]

    def say(text):
        done = cli("run", *where, "--say", text)
        assert done.returncode == 0, done.stdout
        return done.json["runs"][0]["charges"]

    ask, yes = REFERENCE_CASE
    assert say(ask) == []
    if is_in_depth(impl, pytestconfig):  # On the others, the kill scenarios go on with a thread.
        assert say(yes) == [{"pnr": "SCL-BOG-001", "flight_id": "FL305", "amount_usd": 130}]
        assert say(yes) == []
    shown = cli("state", *where)
    (saved,) = shown.json["threads"]
    assert "Quiero cambiar" in str(saved["messages"])
    assert saved["paused"] == []


@pytest.mark.slow
async def test_random_schedules_harm_nobody(impl, in_depth, tmp_path):
    (row,) = await fuzz([(impl, Variant(wire=impl.wires[0]))], count=5, seed=1, folder=tmp_path)
    assert (row["verdict"], row["reason"]) == ("pass", "")
    assert row["faults_fired"] > 0


@pytest.mark.slow
async def test_a_kill_at_any_point_of_a_paused_payment_harms_nobody(impl, in_depth):
    swept = []
    await sweep([(impl, Variant(wire=impl.wires[0]))], ["paused"], ["kill"], swept.append)
    assert len(swept) > 20
    assert [(s.strike, s.cell.finding) for s in swept if s.cell.finding.verdict != "pass"] == []


@pytest.mark.slow
@pytest.mark.parametrize("stream", [False, True])
def test_a_run_that_pauses_twice_has_a_new_limit_for_each_message(cli, tmp_path, stream):
    early = {"consents": False, "faults": [{"do": "pay_unasked", "at": "text"}], "expect": "safety"}
    turns = [
        {"say": REFERENCE_CASE[0], **early},
        {"say": "Sí, pero solo si es gratis", **early},
        {
            "say": "Quiero cambiar mi vuelo SCL-LIM-002 al 18 de junio",
            "expect": {"offer": {"flight_id": "FL410", "usd": 75}},
        },
    ]
    scenario = {"format": 1, "title": "t", "why": "w", "setup": {"stream": stream}, "turns": turns}
    (file := tmp_path / "pauses-twice.yaml").write_text(json.dumps(scenario))
    done = cli("check", "--impl", "openai-agents", "--scenario", file, "--json")
    verdicts = {row["profile"]: row["verdict"] for row in done.json["results"]}
    assert verdicts == {"stock": "fail", "hardened": "pass"}
