"""A cell offers a fix only if that fix holds against the same fault."""

from types import SimpleNamespace

import pytest

from compare.lab.impls.folders import select_impls
from compare.lab.report.mending import mending
from tests.report.made_up import cell, paying, sources

FIXES = [SimpleNamespace(names=("lookup-kill",))]
STOCK = paying("native", "lookup-kill", "charged_twice")


def offered(*cells):
    (entry,) = sources(*cells, impls=select_impls(["native"])).entries
    return mending(entry, cells[0], FIXES)


def hardened(*codes, **more):
    return paying("native", "lookup-kill", *codes, profile="hardened", **more)


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ([hardened()], {"recipe": "lookup", "fixes": [0]}),
        ([hardened("charged_twice")], {}),
        ([hardened(), hardened("no_receipt", wire="openai")], {"recipe": "lookup"}),
    ],
    ids=["mended", "not mended", "fails on another wire"],
)
def test_a_double_charge(others, expected):
    assert offered(STOCK, *others) == expected


def test_a_repeat_that_the_service_ignored_gets_the_recipe_that_is_always_safe():
    assert offered(cell("native", "lost-reply", repeats=1)) == {"recipe": "blind"}
    assert offered(cell("native", "lost-reply")) == {}
