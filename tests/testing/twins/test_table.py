"""Each pair is played under its own fault. With --whole-matrix, it gets the default sweep."""

import pytest

from tests.testing.twins.table import all_twins

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("twins", all_twins(), ids=lambda t: t.name)]


@pytest.fixture
def sweep(twins, shop, tmp_path, pytestconfig):
    def played(form):
        code, runs = twins.sweep(form, shop.url, tmp_path, pytestconfig.getoption("whole_matrix"))
        own = [run for run in runs if twins.fault in (run["fault"], run["label"])]
        return code, runs, own

    return played


def test_the_flawed_twin_fails_for_its_own_reason(twins, sweep):
    code, runs, own = sweep("flawed")
    failed = [run for run in own if run["verdict"] == "fail"]
    assert {run["code"] for run in failed} == {twins.code}, [run["reason"] for run in own or runs]
    assert all(twins.fix in run["fix"] for run in failed)
    assert code == 1


def test_the_fixed_twin_passes(twins, sweep):
    code, runs, own = sweep("fixed")
    assert [r["reason"] for r in runs if r["verdict"] not in ("pass", "not_applicable")] == []
    assert any(run["verdict"] == "pass" for run in own)
    assert code == 0
