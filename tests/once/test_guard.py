"""The guard's hard cases, one at a time."""

import asyncio
import json
import os
import sqlite3
import threading
from contextlib import closing
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Annotated

import pytest

from shared.once import NOT_FOUND, Declined, Found, NotDone, Once, StoreError, main


class Shop:
    """Pays every request, but for those that its `troubles` spoil, in order."""

    def __init__(self, *troubles):
        self.troubles, self.paid, self.keys, self.sent = list(troubles), [], [], []

    def refund(self, order, euros=64):
        self.keys.append(Once.key())
        self.sent.append((order, euros))
        trouble = self.troubles.pop(0) if self.troubles else None
        if isinstance(trouble, Exception):
            raise trouble
        if trouble != "down":
            self.paid.append(order)
        if trouble:
            raise TimeoutError("secret-address")
        return f"R-{len(self.paid)}"

    def find(self, order, euros=64):
        return Found("R-found") if order in self.paid else NOT_FOUND


class GraphInterrupt(Exception):
    pass


class ModelRetry(Exception):
    pass


@pytest.fixture
def store(tmp_path):
    return tmp_path / "effects.sqlite"


def asked(function, owner="ann", id="m1"):
    def call(*args, **kwargs):
        with Once("never-opened").request(owner=owner, id=id):
            return function(*args, **kwargs)

    return call


def guard(store, function, on=("order",), **options):
    return asked(Once(store, wait_s=0).tool(on, **options)(function))


def code(result):
    return json.loads(result)["code"]


def stored(store):
    return b"".join(
        file.read_bytes() for file in store.parent.glob("effects.sqlite*") if file.is_file()
    )


def test_only_an_exact_repeat_in_the_request_gets_the_bare_result(store):
    tool = Once(store).tool(on=["order"])((shop := Shop()).refund)
    refund = asked(tool)
    assert [refund("K-1"), refund(order="K-1", euros=64.0), refund(207)] == ["R-1", "R-1", "R-2"]
    others = [refund("K-1", 65), refund(" k-1"), asked(tool, id="m2")("K-1"), refund("207")]
    assert ({*map(code, others)}, shop.paid) == ({"already_done"}, ["K-1", 207])
    assert json.loads(others[0]).items() >= {"arguments": {"order": "K-1"}, "result": "R-1"}.items()


def test_by_default_each_request_of_each_owner_acts_once(store):
    tool = Once(store).tool()(Shop().refund)
    assert [asked(tool)("A"), asked(tool, "bob")("A"), asked(tool, id=2)("A")] == [
        "R-1",
        "R-2",
        "R-3",
    ]
    assert code(asked(tool)("B")) == "already_done"
    with pytest.raises(RuntimeError, match="outside a request"):
        tool("A")
    with pytest.raises(ValueError, match="owner"):
        asked(tool, owner=None)("A")


def test_what_is_once_for_everyone_is_shown_to_its_owner_alone(store):
    tool = Once(store).tool(on=["order"], everyone=True)(Shop().refund)
    assert asked(tool)("A", 31) == "R-1"
    for told in (asked(tool, "bob")("A", 31), tool("A", 31)):
        assert json.loads(told).keys() == {"code", "message", "at"}


def test_another_owner_neither_resends_nor_learns_an_unknown_effect(store):
    tool = Once(store).tool(["order"], everyone=True, keyed=True)((shop := Shop("lost")).refund)
    assert [code(asked(tool, who)("A")) for who in ("ann", "bob")] == [
        "try_again",
        "outcome_unknown",
    ]
    assert len(shop.sent) == 1


def test_an_unknown_outcome_holds_back_the_owners_next_request(store):
    blind = Once(store, 0).tool()((shop := Shop("lost")).refund)
    told = [asked(blind)("A"), asked(blind, id="m2")("a")]
    assert ([*map(code, told)], asked(blind, "bob")("B")) == (["outcome_unknown"] * 2, "R-2")
    asking = Once(store).tool(lookup=shop.find)(shop.refund)
    assert [code(asked(asking, id="m2")("a")) for _ in "12"] == ["already_done"] * 2
    assert (asked(asking, id="m3")("C"), shop.paid) == ("R-3", ["A", "B", "C"])


def test_methods_of_one_name_are_two_tools_and_a_dataclass_is_compared(store):
    @dataclass
    class Sum:
        euros: int

    once = Once(store)
    card, bank = (asked(once.tool()(type(n, (Shop,), {})().refund)) for n in ("Card", "Bank"))
    assert [card("A", Sum(1)), bank("A", Sum(1)), card("A", Sum(1))] == ["R-1"] * 3
    assert code(card("A", Sum(2))) == "already_done"
    assert once.prune(0) == 2


def test_nothing_injected_is_stored_or_shown(store):
    class Injected:
        pass

    def pay(to: str, token: Annotated[str, Injected], config: dict, key: str = "SECRET-1", **more):
        return "R-1"

    tool = asked(Once(store).tool()(pay), owner="SECRET-5")
    tool("ann", "SECRET-2", {"token": "SECRET-3"}, user="SECRET-4")
    assert json.loads(tool("bob", "", {}))["arguments"] == {"to": "ann"}
    assert b"ann" in stored(store) and b"SECRET" not in stored(store)
    assert {file.stat().st_mode & 0o77 for file in store.parent.rglob("*")} == {0}


def test_what_cannot_be_guarded_is_refused(store, monkeypatch):
    async def later(order):
        yield order

    for options, function in [({}, later), ({"everyone": True}, print), ({"on": "x"}, Shop().find)]:
        with pytest.raises(TypeError):
            Once(store).tool(**options)(function)
    monkeypatch.delenv("ONCE_STORE", raising=False)
    for name in ["", ":memory:", "mysql://ann:SECRET@db/x", "host=db password=SECRET"]:
        with pytest.raises(StoreError) as refusal:
            Once(name).request(owner="ann", id=1).__enter__()
        assert "SECRET" not in str(refusal.value)


def test_a_refusal_may_be_tried_again_under_a_new_key(store):
    refund = guard(store, (shop := Shop(NotDone("No."))).refund, keyed=True)
    assert json.loads(refund("A")) == {"error": "No.", "code": "not_done"}
    assert (refund("A", 60), len(set(shop.keys))) == ("R-1", 2)


def test_after_a_lost_reply_the_first_arguments_go_again_under_the_same_key(store):
    refund = guard(store, (shop := Shop("down", NotDone("Too many."))).refund, keyed=True)
    assert "secret" not in (first := refund("A")) and code(first) == "try_again"
    assert [code(refund("A", 1)), code(refund("a", 2))] == ["outcome_unknown", "already_done"]
    assert (refund("A"), shop.keys, shop.sent) == ("R-1", shop.keys[:1] * 3, [("A", 64)] * 3)


def test_a_replayed_decline_frees_the_corrected_call(store):
    refund = guard(store, (shop := Shop("down", Declined("Too much."))).refund, keyed=True)
    assert [code(refund("A", 640)), refund("A", 60)] == ["try_again", "R-1"]
    assert (shop.sent, len(set(shop.keys))) == ([("A", 640), ("A", 640), ("A", 60)], 2)


def test_after_a_replayed_error_the_service_is_asked(store):
    shop = Shop("down", "down")
    refund = guard(store, shop.refund, keyed=True, lookup=shop.find, in_flight_s=0)
    assert [code(refund("A")), refund("A"), len(set(shop.keys))] == ["try_again", "R-1", 2]


def test_a_key_that_may_be_forgotten_is_not_relied_on(store):
    shop = Shop("lost")
    guard(store, shop.refund, keyed=True)("A")
    assert code(guard(store, shop.refund, keyed=True, key_life_s=0)("A")) == "outcome_unknown"
    assert guard(store, shop.refund, keyed=True, key_life_s=0, lookup=shop.find)("A") == "R-found"
    assert shop.paid == ["A"]


def test_a_tool_that_never_asks_for_its_key_is_taken_for_blind(store):
    assert code(guard(store, lambda order: 1 / 0, keyed=True)("A")) == "outcome_unknown"


def test_an_empty_lookup_counts_only_once_the_request_cannot_land(store):
    shop = Shop("down", "down")
    early = guard(store, shop.refund, lookup=shop.find)
    assert [code(early(order)) for order in "ABA"] == ["outcome_unknown"] * 3
    shop.paid.append("A")
    later = guard(store, shop.refund, lookup=shop.find, in_flight_s=0)
    assert [early("A"), later("B"), shop.paid] == ["R-found", "R-2", ["A", "B"]]


@pytest.mark.parametrize("lookup", [lambda *_: 1 / 0, lambda *_: None, lambda *_: {"data": []}])
def test_a_lookup_that_does_not_answer_outright_proves_nothing(store, lookup):
    refund = guard(store, Shop("lost").refund, lookup=lookup, in_flight_s=0)
    assert [code(refund("A")), code(refund("A"))] == ["outcome_unknown"] * 2


@pytest.mark.parametrize(
    "result", [{"error": "x"}, SimpleNamespace(isError=True), iter(x for x in "")]
)
def test_a_returned_failure_is_not_recorded_as_done(store, result):
    assert code(guard(store, lambda order: result)("A")) == "outcome_unknown"
    assert len(Once(store).unknown()) == 1


def test_a_pause_passes_through_and_a_retry_does_not_mean_that_nothing_was_sent(store):
    refusal = ModelRetry()
    refusal.__cause__ = NotDone()
    refund = guard(store, (shop := Shop(GraphInterrupt(), refusal, ModelRetry())).refund)
    for signal in (GraphInterrupt, ModelRetry, ModelRetry):
        assert Once(store).unknown() == []
        with pytest.raises(signal):
            refund("A")
    assert (code(refund("A")), shop.keys[0], len(shop.keys)) == ("outcome_unknown", shop.keys[1], 3)


def test_a_request_for_confirmation_is_not_the_result(store):
    actions = SimpleNamespace(requested_tool_confirmations={"c1": "Sure?"})
    context = SimpleNamespace(actions=actions, function_call_id="c1", tool_confirmation=None)
    run = asked(Once(store).tool(name="refund").run)
    assert run({}, lambda _: {"error": "Confirm."}, context=context) == {"error": "Confirm."}
    context.tool_confirmation = SimpleNamespace(confirmed=True)
    assert [run({}, lambda _, n=n: n, context=context) for n in ("R-1", "R-2")] == ["R-1"] * 2


def test_a_hook_gets_its_own_object_and_then_what_the_model_saw_of_it(store):
    fields = {"__module__": "langchain_core.messages", "content": "R-1", "artifact": "SECRET"}
    message, run = type("ToolMessage", (), fields)(), asked(Once(store).tool(name="refund").run)
    assert [run({"to": "A"}, lambda _: message, lambda t: [t]) for _ in "12"] == [message, ["R-1"]]
    assert b"SECRET" not in stored(store)


def test_a_mistyped_call_at_a_hook_holds_nothing_back(store):
    run = asked(Once(store).tool(name="refund", not_done=["Invalid"]).run)
    assert code(run('{"to": ', str)) == "not_done"
    told = json.loads(run('{"to": 1}', lambda _: {"error": "Invalid: to"}))
    assert (told, run("", lambda _: "R-1")) == ({"error": "Invalid: to", "code": "not_done"}, "R-1")


async def test_async_twins_wait_for_the_first(store):
    paid = []

    @Once(store, wait_s=600).tool(on=["order"], everyone=True, keyed=True)
    async def refund(order):
        await asyncio.sleep(0.01)
        paid.append(Once.key())
        return {"refund": len(paid)}

    assert await asyncio.gather(*(refund("A") for _ in range(4))) == [{"refund": 1}] * 4


async def test_the_loop_runs_while_the_store_is_busy_and_a_cancelled_call_lets_go(store):
    run = (once := Once(store, 600)).tool(on=["order"], name="refund", everyone=True).run_async
    await run({"order": "A"}, str)
    with closing(sqlite3.connect(store, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        call = asyncio.create_task(run({"order": "B"}, lambda _: "cancelled"))
        await asyncio.sleep(0.05)
        assert call.cancel()
    await asyncio.wait([call])
    assert (once.unknown(), await run({"order": "B"}, lambda _: "R-2")) == ([], "R-2")


def test_a_live_holder_is_neither_overtaken_nor_listed_even_past_its_lease(store, monkeypatch):
    monkeypatch.setattr("shared.once._LEASE_S", -1)
    entered, release = threading.Event(), threading.Event()
    refund = guard(store, lambda order: entered.set() or release.wait(), idempotent=True)
    (first := threading.Thread(target=refund, args=["A"])).start()
    entered.wait()
    twin, unknown = refund("A"), Once(store).unknown()
    release.set()
    first.join()
    assert (code(twin), unknown, refund("A")) == ("outcome_unknown", [], True)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_that_dies_is_not_taken_for_its_parent(store):
    refund = guard(store, lambda order: order == "A" or os._exit(0))
    refund("A")
    os.waitpid(os.fork() or refund("B"), 0)
    assert "A person must check" in refund("B") and refund("A") is True


def test_an_operator_lists_settles_reopens_and_prunes(store, capsys):
    refund = guard(store, (shop := Shop("lost", "down", None, None, "down")).refund)
    told = [refund("A"), refund("B")]
    assert main([str(store)]) == 0
    first, second = (line.split()[0] for line in capsys.readouterr().out.splitlines())
    assert first in told[0] and second in told[1]
    main([str(store), "--done", first, "--result", "R-77"])
    main([str(store), "--not-done", second])
    assert capsys.readouterr().out.endswith("No outcome is unknown.\n")
    assert [refund("A"), refund("B"), shop.paid] == ["R-77", "R-2", ["A", "B"]]
    assert main([str(store), "--not-done", first]) == 2
    assert main([str(missing := store.with_name("typo"))]) == 2 and not missing.exists()
    assert (main([str(store), "--reopen", first]), refund("A")) == (0, "R-3")
    refund("C")
    assert [Once(store).prune(days) for days in (1, 0)] == [0, 2]
    assert (
        main([str(store), "--all"]) == 0
        and '  sent  Shop.refund  {"order": "C"}' in capsys.readouterr().out
    )


def test_a_newer_store_is_refused_before_anything_is_sent(store):
    guard(store, (shop := Shop()).refund)("A")
    with closing(sqlite3.connect(store)) as db, db:
        db.execute("UPDATE once_format SET version = 3")
    with pytest.raises(StoreError, match="format 3"):
        guard(store, shop.refund)("B")
    assert shop.paid == ["A"]


def test_tools_from_one_factory_are_told_apart_by_their_names(store):
    once = Once(store)

    def make(name):
        def call(order):
            return name

        call.__name__ = name
        return asked(once.tool()(call))

    assert [make(name)("A") for name in ("refund", "cancel")] == ["refund", "cancel"]
    once.tool()(lambda order: "refund")
    with pytest.raises(TypeError, match="name="):
        once.tool()(lambda order: "cancel")


@pytest.mark.parametrize("key", [None, "", (None, None), {"id": None}])
def test_a_key_with_no_value_sends_nothing(store, key):
    shop = Shop()
    with pytest.raises(TypeError, match="gave no value"):
        guard(store, shop.refund, on=lambda *_: key)("A")
    assert not shop.sent


@pytest.mark.parametrize(
    "failure", [SimpleNamespace(status_code=503), {"ok": False}, {"success": False}]
)
def test_a_failure_that_is_returned_is_not_kept_as_done(store, failure):
    answers = [failure, "R-1"]
    refund = guard(store, lambda order: answers.pop(0), idempotent=True)
    assert (code(refund("A")), refund("A")) == ("try_again", "R-1")


def test_two_tools_of_one_factory_are_never_taken_for_one(tmp_path):
    once, sent = Once(tmp_path / "effects.sqlite"), []

    def make(path):
        @once.tool()
        def tool(order: str):
            sent.append(path)
            return path

        return tool

    with once.request(owner="ana", id=1):
        assert [make("/refunds")("K-1"), make("/refunds")("K-1")] == ["/refunds"] * 2
        with pytest.raises(TypeError, match="two tools are named"):
            make("/vouchers")("K-1")
    with once.request(owner="ana", id=2):
        make("/vouchers")("K-1")
    assert sent == ["/refunds", "/vouchers"]
