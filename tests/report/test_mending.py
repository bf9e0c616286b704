"""A cell offers a fix only if that fix holds against the same fault."""

from types import SimpleNamespace

import pytest

from compare.lab.impls.folders import select_impls
from compare.lab.report.mending import mending
from compare.lab.report.sources import PROFILES
from tests.report.made_up import cell, paying, sources

GUARD = SimpleNamespace(names=("double-call", "lookup-kill"))
LOCK = SimpleNamespace(names=("two-messages-at-once",))
NONE_KNOWN = "None is known: the hardened profile does not pass this either."
STOCK = paying("native", "lookup-kill", "charged_twice")


def offered(*cells, fixes=(GUARD, LOCK)):
    (entry,) = sources(*cells, impls=select_impls(["native"])).entries
    return mending(entry, cells[0], fixes)


def hardened(*codes, **more):
    return paying("native", "lookup-kill", *codes, profile="hardened", **more)


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ([hardened()], {"recipe": "lookup"}),
        ([hardened("charged_twice")], {"instead": NONE_KNOWN}),
        ([hardened(), hardened("no_receipt", wire="openai")], {"recipe": "lookup"}),
    ],
    ids=["mended", "not mended", "fails on another wire"],
)
def test_a_double_charge(others, expected):
    assert offered(STOCK, *others) == expected


def test_a_repeat_that_the_service_ignored_gets_the_recipe_that_is_always_safe():
    assert offered(cell("native", "lost-reply", repeats=1)) == {"recipe": "blind"}
    assert offered(cell("native", "lost-reply")) == {}


def test_a_repeat_that_the_guard_makes_too_gets_the_recipe_with_a_key():
    stock, guarded = (cell("native", "lost-reply", repeats=1, profile=p) for p in PROFILES)
    assert offered(stock, guarded) == {"recipe": "key"}
    assert offered(guarded, stock)["instead"].startswith("None is needed")


def test_a_repeat_that_the_impls_own_fix_prevents_gets_that_fix_alone():
    stock = cell("native", "two-messages-at-once", ("avoidable_repeat", 2), repeats=1)
    mended = cell("native", "two-messages-at-once", profile="hardened")
    assert offered(stock, mended) == {"fixes": [1]}
    assert offered(mended, stock) == {"mended": True}


def test_a_fix_that_would_charge_twice_alone_keeps_the_guard_as_its_other_part():
    fixes = [SimpleNamespace(names=("lookup-kill",)), GUARD]
    forgot = paying("native", "lookup-kill", "receipt_not_given")
    assert offered(forgot, hardened(), fixes=fixes) == {"fixes": [0], "recipe": "lookup"}
