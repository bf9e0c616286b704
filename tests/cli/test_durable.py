"""The `--durable` flag, on miniature impls whose engines do nothing."""

import json
import os
import socket

import pytest

from compare.core import results
from compare.lab.check.files import select_scenarios
from compare.lab.check.rows import CHECK
from compare.lab.hosting import state, temporal
from compare.lab.impls.expected import expected_verdict, read_expected, update_expected
from compare.lab.impls.folders import load_impl, select_impls
from compare.lab.impls.variant import Variant
from compare.shared.errors import InputError

WHY = "Its makers ship no integration."
REFERENCE = ("--profile", "stock", "--scenario", "reference")


@pytest.fixture(scope="module")
def able(miniature):
    return miniature(name="able", idle_layers=["durable_dbos", "durable_temporal"])


@pytest.fixture(scope="module")
def unable(miniature):
    folder = miniature(name="unable")
    with (folder / "pyproject.toml").open("a") as file:
        file.write(f'[tool.compare.durable]\nin-agent = ["step"]\nwhy-not.dbos = "{WHY}"\n')
    return folder


def test_the_engine_lies_under_the_hardening(able):
    layers = Variant(wire="openai", durable="dbos").layers(load_impl(able))
    assert layers == ("hardening", "durable_dbos", "wire_openai")


def test_an_agent_that_saves_each_step_runs_as_it_is(unable, tmp_path):
    impl, step = load_impl(unable), Variant(durable="step")
    assert step.lacks(impl) is None
    assert not step.as_run_by(impl).needs_extras
    assert state.claim(tmp_path, impl, Variant()) == state.claim(tmp_path, impl, step)


def test_an_impl_that_lacks_the_engine_says_why(cli, able, unable):
    alone = cli("run", "--impl", unable, "--durable", "dbos")
    assert alone.returncode == 2
    assert len(alone.stderr.splitlines()) == 1
    assert WHY.removesuffix(".") in alone.stderr
    both = cli("run", "--impl", able, "--impl", unable, "--durable", "dbos", "--json")
    assert both.returncode == 0
    assert [(run["impl"], run["durable"]) for run in both.json["runs"]] == [("able", "dbos")]
    assert both.json["skipped"] == [{"impl": "unable", "lacks": "durable_dbos.py", "why": WHY}]


def test_an_option_that_does_not_work_on_the_engine_is_refused(cli):
    done = cli("run", "--impl", "pydantic-ai", "--durable", "dbos", "--tools", "mcp")
    assert done.returncode == 2
    assert "mcp_tools.py that works with --durable dbos" in done.stderr
    assert Variant(durable="step", mcp=True).lacks(*select_impls(["pydantic-ai"])) is None


def test_results_on_an_engine_are_kept_apart(cli, able, unable, tmp_path):
    env = os.environ | {"COMPARE_RESULTS": str(tmp_path)}
    done = cli("check", "--impl", able, "--impl", unable, *REFERENCE, "--durable", "dbos", env=env)
    assert done.returncode == 0
    assert f"unable skipped: it lacks durable_dbos.py. {WHY}" in done.stdout
    assert results.latest(CHECK, tmp_path) is None
    shown = cli("show", "--impl", "able", *REFERENCE, "--durable", "dbos", "--json", env=env)
    assert shown.json["results"][0]["durable"] == "dbos"


@pytest.mark.parametrize(
    ("first", "second", "told"),
    [
        (Variant(), Variant(durable="dbos"), "saved without --durable"),
        (Variant(durable="dbos"), Variant(), "saved with --durable dbos"),
        (Variant(durable="dbos"), Variant(durable="temporal"), "saved with --durable dbos"),
        (
            Variant(durable="temporal"),
            Variant(durable="temporal", temporal_address="127.0.0.1:7233"),
            "and no --temporal",
        ),
    ],
)
def test_threads_are_opened_only_by_the_engine_that_keeps_them(able, tmp_path, first, second, told):
    impl = load_impl(able)
    folder = state.claim(tmp_path, impl, first)
    with pytest.raises(InputError, match=told):
        state.claim(tmp_path, impl, second)
    assert state.claim(tmp_path, impl, first) == folder
    # A release that knows no engines refuses format 2, and still opens the other folders.
    assert json.loads((folder / "state.json").read_text())["format"] == (2 if first.durable else 1)


def test_an_engine_inherits_expected_verdicts_and_lists_where_it_differs(miniature):
    impl, scenarios = load_impl(miniature()), select_scenarios(["reference", "declines"])
    plain, durable = Variant(), Variant(durable="dbos")
    update_expected(impl, [(plain, one.name, "fail") for one in scenarios])
    update_expected(impl, [(durable, scenarios[0].name, "pass")])
    assert [expected_verdict(impl, durable, one.name) for one in scenarios] == ["pass", "fail"]
    assert [expected_verdict(impl, plain, one.name) for one in scenarios] == ["fail", "fail"]
    assert read_expected(impl)["hardened/anthropic/react+dbos"] == {scenarios[0].name: "pass"}


def test_without_temporal_the_command_says_how_to_get_it(cli, able, tmp_path):
    env = os.environ | {"PATH": str(tmp_path)}
    done = cli("run", "--impl", able, "--durable", "temporal", env=env)
    assert done.returncode == 2
    assert "install it" in done.stderr


@pytest.mark.parametrize("address", ["7233", "http://a:1", "a:b", "a:99999", "me:pw@a:1", "a:1/x"])
def test_a_wrong_address_is_refused(address):
    with pytest.raises(InputError, match="HOST:PORT"):
        temporal.host_and_port(address)


def test_a_server_that_is_down_is_named():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Temporal server answers"):
            temporal.check_available(f"127.0.0.1:{deaf.getsockname()[1]}")


def test_no_engine_is_in_a_default_environment():
    engines = ("dbos", "temporalio", "pydantic-ai-harness")
    for impl in select_impls():
        assert not [name for name in impl.pins() if name.startswith(engines)], impl.name
        assert not [layer for layer in Variant().layers(impl) if layer.startswith("durable")]
    assert not Variant().needs_extras
