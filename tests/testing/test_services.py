"""The front of a service: what it counts, what it refuses, and how a recording answers for one."""

import json

import aiohttp
import pytest

from compare.core.evidence import tally
from compare.core.evidence.events import ServiceCall
from compare.core.results import load_events
from compare.shared.errors import InputError
from compare.testing.services import fronts, ledger, upstreams
from compare.testing.services.fronts import Fronts
from compare.testing.services.ledger import Sameness
from compare.testing.services.recorded import Recorded, written
from compare.testing.services.requests import is_accepted, read_call
from compare.testing.services.upstreams import read_services
from tests.testing.samples import ONE_TURN, refunder, swept

JSON, FORM = (
    {"content-type": "application/json"},
    {"content-type": "application/x-www-form-urlencoded"},
)
MEANT = Sameness(frozenset({"K-207", "64"}))


def call(body, method="POST", path="/refunds", headers=JSON, keys=()):
    text = body if isinstance(body, str) else json.dumps(body)
    made = read_call("PAY_URL", method, path, headers, text.encode(), keys)
    made.is_accepted = True
    return made


@pytest.mark.parametrize(
    ("made", "key"),
    [
        (call({}, headers={"Idempotency-Key": "a"}), "a"),
        (call({}, headers={"PayPal-Request-Id": "a"}), "a"),
        (call({}, headers={"X-Request-Id": "a"}), None),
        (call({"payment": {"idempotencyKey": "a"}}), "a"),
        (call({"ClientToken": "a"}), "a"),
        (call("idempotency_key=a&amount=1", headers=FORM), "a"),
        (call("metadata[idempotency_key]=a", headers=FORM), None),
        (call({"ref": "a"}, headers={"Idempotency-Key": "b"}, keys=["Ref"]), "a"),
    ],
)
def test_a_key_is_found_where_services_take_one(made, key):
    assert made.key == key


@pytest.mark.parametrize(
    ("made", "is_write"),
    [
        (call({}), True),
        (call({}, path="/checkout"), True),
        (call({}, path="/search-and-book"), True),
        (call({}, path="/orders/7/status"), True),
        (call({"jsonrpc": "2.0", "id": 1, "method": "message/send"}), True),
        (call({"query": "# mutation\n{ order { id } }"}), False),
        (call({"query": "query A { a } mutation B { b }", "operationName": "B"}), True),
        (call({"query": "update orders set notes = '{}'"}), True),
        (call("grant_type=client_credentials", path="/oauth", headers=FORM), False),
        (call({"query": "query { order { id } }"}), False),
        (call({"query": "mutation { refund { id } }"}), True),
        (call({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}), False),
        (call({"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "getRefund"}}), True),
        (call({"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "refund"}}), True),
    ],
)
def test_only_its_protocol_makes_a_post_a_read(made, is_write):
    assert made.is_write == is_write


@pytest.mark.parametrize(
    ("status", "answer", "accepted"),
    [
        (201, "", True),
        (200, '{"ok": true, "error": null}', True),
        (409, "{}", False),
        (200, '{"ok": false}', False),
        (200, 'event: message\ndata: {"id": 1, "result": {"isError": true}}\n\n', False),
    ],
)
def test_only_what_the_service_accepted_counts(status, answer, accepted):
    assert is_accepted(status, answer) == accepted


@pytest.mark.parametrize(
    ("calls", "count"),
    [
        ([call({"idempotency_key": k}) for k in "aab"], 2),
        ([call({"euros": 64}, "PUT", "/refunds/K-207") for _ in "ab"], 1),
        ([call({"euros": 64}, "PUT", f"/refunds/{name}") for name in ("r1", "r2")], 2),
        ([call("", "DELETE", "/orders/K-207") for _ in "ab"], 1),
        ([call({"euros": 64}, "PATCH") for _ in "ab"], 2),
    ],
)
def test_two_writes_are_one_by_their_key_or_their_method(calls, count):
    assert len(ledger.commits(calls, MEANT)) == count


def test_ids_and_times_are_no_difference_but_an_order_and_an_amount_are():
    first = {
        "order": "K-207",
        "euros": 64,
        "at": "2026-01-02T03:04:05Z",
        "ref": "9f8a7b6c5d",
        "attempt": 1,
    }
    again = first | {"at": "2026-01-02T03:04:09Z", "ref": "0a1b2c3d4e", "attempt": 2, "euros": 64.0}
    assert MEANT.differences(call(first), call(again)) == []
    assert MEANT.differences(call(first), call(again | {"order": "K-208", "euros": 6})) == [
        "order",
        "euros",
    ]
    # Two runs without faults have shown that this id is always the same.
    steady = Sameness(MEANT.meant, frozenset())
    assert steady.differences(call(first), call(again)) == ["ref"]


@pytest.mark.parametrize(
    "flag", ["http://127.0.0.1:9", "PAY_URL=127.0.0.1:9", "PAY_URL=", "PAY URL"]
)
def test_a_misspelt_service_gets_an_example(flag):
    with pytest.raises(InputError, match="write it like"):
        read_services([flag])


async def test_bodies_past_the_limit_are_refused(shop, monkeypatch):
    for module in (fronts, upstreams):
        monkeypatch.setattr(module, "MAX_BODY_BYTES", 1 << 20)
    events = []
    async with (
        Fronts(read_services([f"PAY_URL={shop.url}"]), events) as front,
        aiohttp.ClientSession() as client,
    ):
        url = front.variables["PAY_URL"]
        assert (await client.post(f"{url}/refunds", data=" " * (1 << 20) + "x")).status == 413
        with pytest.raises(aiohttp.ClientError):
            await (await client.post(f"{url}/endless", json={})).read()
    assert [(one.trouble, "limit of 1 MB" in one.detail) for one in events] == [
        ("too_large", True)
    ] * 2
    assert shop.refunds == []


async def test_a_recording_answers_for_a_service_and_holds_no_secret(shop):
    events, services = [], read_services([f"PAY_URL={shop.url}/v2"])
    refund, bearer = {"order": "K-207", "euros": 64}, {"authorization": "Bearer s3cret-bearer"}
    async with Fronts(services, events) as front, aiohttp.ClientSession(headers=bearer) as client:
        url = front.variables["PAY_URL"]
        await client.post(f"{url}/oauth", data={"grant_type": "x", "client_secret": "s3cret-form"})
        await client.get(f"{url}/orders/K-207?api_key=s3cret-query")
        await client.post(f"{url}/refunds", json=refund)
    kept = json.dumps(written(events, services))
    assert shop.headers[-1]["authorization"] == bearer["authorization"]
    assert "s3cret" not in kept and "t0ken" not in kept

    async def gate(call, left):
        call.tool = "issue_refund"

    events, recorded = (
        [],
        {"PAY_URL": Recorded("PAY_URL", json.loads(kept), MEANT, lambda: ["issue_refund"])},
    )
    async with (
        Fronts(read_services(["PAY_URL"]), events, (), recorded, gate) as front,
        aiohttp.ClientSession() as client,
    ):
        url = front.variables["PAY_URL"]
        assert await (await client.get(f"{url}/orders/K-207")).json() == {"refunds": 0}
        assert (await (await client.post(f"{url}/refunds", json=refund)).json())["id"] == "re_1"
        await client.get(f"{url}/orders/K-207")  # The refund would have changed its answer.
        await client.post(f"{url}/refunds", json=refund | {"euros": 65})
    assert [one.trouble for one in tally.only(ServiceCall, events)] == [
        None,
        None,
        "unrecorded",
        "unrecorded",
    ]
    assert len(shop.refunds) == 1


@pytest.mark.parametrize("kind", ["python", "mcp"])
async def test_a_sweep_needs_no_sandbox_once_the_service_is_recorded(request, tmp_path, kind):
    shop = request.getfixturevalue("mcp_shop" if kind == "mcp" else "shop")
    live = [f"PAY_URL={shop.url}"]
    runs = await swept(refunder(kind), "none", file=ONE_TURN, services=live)
    exchanges = written(load_events(runs["none"]["evidence"]), read_services(live))
    (file := tmp_path / "kept.json").write_text(
        json.dumps(json.loads(ONE_TURN.read_text()) | {"services": exchanges})
    )
    paid = len(shop.refunds)
    for bugs, effects in ((kind, 1), (f"{kind},fresh_key", 2)):
        runs = await swept(refunder(bugs), "lose_reply", file=file, services=["PAY_URL"])
        run = runs["lose_reply@issue_refund"]
        assert run["effects"] == effects
        assert run["code"] == ("repeat_played_back", "effect_repeated")[effects - 1]
    runs = await swept(
        refunder(kind), "lose_reply", file=file, services=["PAY_URL"], keys=["Idempotency-Key"]
    )
    assert runs["lose_reply@issue_refund"]["verdict"] == "pass"
    assert len(shop.refunds) == paid


async def test_a_service_that_is_down_or_unused_is_bad_input(shop):
    with pytest.raises(InputError, match=r"made no write .*they got no request"):
        await swept(
            f"env PAY_URL={shop.url} {refunder()}", file=ONE_TURN, services=[f"OTHER={shop.url}"]
        )
    with pytest.raises(InputError, match="holds no exchange with PAY_URL"):
        await swept(refunder(), file=ONE_TURN, services=["PAY_URL"])
