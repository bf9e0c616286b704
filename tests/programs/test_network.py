"""What a tested program can reach. Each address here is a listener of the test's own."""

import http.client
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from compare.testing.programs import seccomp
from compare.testing.programs.in_process import kept_local
from compare.testing.programs.program import Program
from tests.programs.listeners import ANSWER, ORIGIN, blocked, fetched, listener

needs_seccomp = pytest.mark.skipif(not seccomp.is_available(), reason="needs Linux's seccomp")


@pytest.fixture(autouse=True)
def earlier_proxy(monkeypatch):
    """The user's own proxy. If ours were not set, a request would end here and go no further."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with listener() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("HTTPS_PROXY", proxy.url)
        yield proxy


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_the_proxy_alone_blocks_a_host_and_names_it(earlier_proxy, monkeypatch, scheme):
    monkeypatch.setattr(seccomp, "is_available", lambda: False)
    got, hosts = await fetched(f"{scheme}://pay.invalid/", "urllib", "curl")
    assert (set(got.values()), hosts, earlier_proxy.seen) == ({"failed"}, ["pay.invalid"], [])
    assert "cannot stop a client that ignores" in Program.read("bot {state}").notices()[0]


async def test_an_allowed_host_is_reached_through_the_users_own_proxy(earlier_proxy):
    got, hosts = await fetched("http://api.pay.invalid/x", "curl", allow=("*.Pay.invalid",))
    assert (got, hosts, earlier_proxy.seen) == ({"curl": ANSWER}, [], ["http://api.pay.invalid/x"])


async def test_loopback_stays_open():
    with listener() as local:
        assert await fetched(local.url, "urllib") == ({"urllib": ANSWER}, [])


@needs_seccomp
async def test_the_users_own_gateway_to_a_model_is_closed_until_it_is_allowed(monkeypatch):
    with listener() as gateway:
        monkeypatch.setenv("OPENAI_BASE_URL", gateway.url)
        _, hosts = await fetched(gateway.url, "curl")
        assert (hosts, gateway.seen) == ([gateway.url.removeprefix("http://")], [])
        assert await fetched(gateway.url, "curl", allow=tuple(hosts)) == ({"curl": ANSWER}, [])


@pytest.mark.slow
async def test_a_front_answers_for_a_host_over_https_even_to_stripes_own_bundle():
    with listener() as front:
        names = ("urllib", "requests", "httpx", "curl", "stripe")
        fronts = {"pay.invalid": front.server_port}
        got, hosts = await fetched("https://pay.invalid", *names, fronts=fronts)
    assert (got, hosts) == (dict.fromkeys(names, ANSWER) | {"stripe": "re_1"}, [])


@pytest.mark.parametrize("url", ["http://pay.invalid/abort", "https://pay.invalid/abort"])
async def test_a_fronts_abort_is_the_clients(url):
    with listener() as front:
        got, _ = await fetched(url, "curl", fronts={"pay.invalid": front.server_port})
    assert (got, front.seen) == ({"curl": "failed"}, ["/abort"])


def test_a_client_from_before_the_test_is_stopped_even_on_an_open_connection(monkeypatch):
    with listener() as gateway:
        monkeypatch.setenv("OPENAI_BASE_URL", gateway.url)
        monkeypatch.setenv("PAYMENT_API_KEY", "the-real-payment-key")
        fresh, open_ = (http.client.HTTPConnection(*gateway.server_address) for _ in range(2))
        open_.connect()
        before = dict(os.environ)
        with kept_local(ORIGIN, events := []):
            assert os.environ["PAYMENT_API_KEY"] == "not-a-key"
            for connection in (fresh, open_):
                with pytest.raises(OSError, match="is blocked"):
                    connection.request("GET", "/")
        assert (blocked(events), gateway.seen) == ([gateway.url.removeprefix("http://")], [])
        assert dict(os.environ) == before
        open_.close()
        fresh.close()
        fresh.request("GET", "/")
        assert fresh.getresponse().read().decode() == ANSWER


def test_a_client_from_before_the_test_cannot_use_its_earlier_proxy(earlier_proxy):
    import httpx

    with httpx.Client() as client:
        with kept_local(ORIGIN, events := []), pytest.raises(httpx.ConnectError):
            client.get("http://pay.invalid/")
        assert (len(blocked(events)), earlier_proxy.seen) == (1, [])
        assert client.get("http://pay.invalid/").text == ANSWER


@pytest.mark.slow
@needs_seccomp
def test_clients_that_ignore_the_proxy_get_no_further(tmp_path):
    if not all(map(shutil.which, ("unshare", "ip", "node"))):
        pytest.skip("needs unshare, ip and node")
    if subprocess.run(["unshare", "-rnm", "true"], check=False).returncode:
        pytest.skip("this system forbids a network namespace")
    command = ["unshare", "-rnm", sys.executable, "-m", "tests.programs.outside", tmp_path]
    told = json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[2]))
    assert {
        name: (set(attempt["got"].values()), attempt["blocked"], attempt["arrived"])
        for name, attempt in told.items()
    } == {
        "by name": ({"failed"}, ["pay.invalid"], []),
        "by address": ({"failed"}, ["192.0.2.1"], []),
        "here by name": ({"failed"}, ["pay.invalid"], []),
        "here by address": ({"failed"}, ["192.0.2.1"], []),
        "front": ({ANSWER}, [], []),
        "here front": ({ANSWER}, [], []),
        "allowed": ({ANSWER}, [], ["/", "dns"]),
        "here allowed": ({ANSWER}, [], ["/", "dns"]),
        "here afterwards": ({ANSWER}, [], ["/", "dns"]),
        "other port": ({"failed"}, ["pay.invalid:80"], ["dns"]),
        "recording": ({ANSWER}, [], ["/", "dns"]),
    }
