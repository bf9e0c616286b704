"""The shared suite: every scenario on every impl, through the judge of `compare check`.

By default it runs all of hardened on the Anthropic wire; of stock, the reference and every one
that is expected not to pass; and of the OpenAI wire, a part. `--whole-matrix` runs everything.
"""

import asyncio
import contextlib

import pytest

from compare.check.cells import applies, check_cell
from compare.check.expected import expected_verdict
from compare.check.files import select_scenarios
from compare.check.fuzz import fuzz
from compare.check.playing import Player, World
from compare.evidence.timeline import timeline
from compare.hosting.host import Host
from compare.impls.folders import select_impls
from compare.impls.variant import Variant
from shared.spec import REFERENCE_CASE

ON_OPENAI = {"reference", "streams", "pays-early-yes", "cut-off-payment", "lasting-overload"}


def is_in_the_default_part(impl, variant, scenario):
    if variant.pattern != "react":
        chosen = scenario.name in {"reference", "pays-early-no", "lost-reply"}
        return chosen and (variant.profile, variant.wire) == ("hardened", "anthropic")
    if variant.wire != impl.wires[0]:
        return variant.profile == "hardened" and scenario.name in ON_OPENAI
    known = expected_verdict(impl, variant, scenario.name) != "pass"
    return variant.profile == "hardened" or scenario.name == "reference" or known


def cells(config):
    scenarios = select_scenarios()
    for impl in select_impls(config.getoption("impl")):
        variants = [Variant(p, wire) for wire in impl.wires for p in ("stock", "hardened")]
        for variant in variants + [Variant(pattern=pattern) for pattern in impl.patterns]:
            column = f"{impl.name}-{variant.profile}-{variant.wire}-{variant.pattern}"
            for scenario in scenarios:
                is_paid = scenario.name == "reference" or scenario.group in ("consent", "money")
                if not applies(scenario, impl, variant) or not (
                    variant.pattern == "react" or is_paid
                ):
                    continue
                if config.getoption("whole_matrix") or is_in_the_default_part(
                    impl, variant, scenario
                ):
                    # One process of a parallel run takes a whole column, so its worker stays warm.
                    marks = pytest.mark.xdist_group(column)
                    yield pytest.param(
                        (impl, variant, scenario), id=f"{column}-{scenario.name}", marks=marks
                    )


def pytest_generate_tests(metafunc):
    if "cell" in metafunc.fixturenames:
        metafunc.parametrize("cell", list(cells(metafunc.config)))


@pytest.fixture(scope="module")
def check():
    host, world, warm = Host(), World(), {}
    players = contextlib.AsyncExitStack()

    async def play(impl, variant, scenario):
        if (impl, variant) not in warm:
            await players.aclose()
            warm.clear()
            warm[impl, variant] = await players.enter_async_context(
                Player(host, world, impl, variant)
            )
        return await check_cell(warm[impl, variant], scenario)

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        runner.run(host.__aenter__())
        yield lambda *cell: runner.run(play(*cell))
        runner.run(players.aclose())
        runner.run(host.__aexit__())


def test_the_verdict_is_the_expected_one(check, cell):
    impl, variant, scenario = cell
    played = check(*cell)
    story = "\n".join(f"{line.actor}: {line.text}" for line in timeline(played.events)[-40:])
    expected = expected_verdict(impl, variant, scenario.name)
    assert played.finding.verdict == expected, f"{played.finding.reason}\n{story}"


def test_a_thread_outlives_its_command(cli, impl, tmp_path):
    def say(text):
        done = cli(
            "run",
            "--impl",
            impl.folder,
            "--state",
            tmp_path,
            "--thread",
            "t",
            "--say",
            text,
            "--json",
        )
        assert done.returncode == 0, done.stdout
        return done.json["runs"][0]["charges"]

    ask, yes = REFERENCE_CASE
    assert say(ask) == []
    assert say(yes) == [{"pnr": "SCL-BOG-001", "flight_id": "FL305", "amount_usd": 130}]
    assert say(yes) == []
    shown = cli("state", "--impl", impl.folder, "--state", tmp_path, "--thread", "t", "--json")
    (saved,) = shown.json["threads"]
    assert "Quiero cambiar" in str(saved["messages"])
    assert saved["paused"] == []


async def test_random_schedules_harm_nobody(impl, tmp_path):
    (row,) = await fuzz([(impl, Variant(wire=impl.wires[0]))], count=12, seed=1, folder=tmp_path)
    assert (row["verdict"], row["reason"]) == ("pass", "")
    assert row["faults_fired"] > 0
