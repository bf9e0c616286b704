"""No finding may come from a setting that we left out, or from a reply that no provider sends."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from compare.lab.impls.folders import select_impls

pytestmark = pytest.mark.slow


def stock_cell(cli, name, wire, scenario):
    flags = ("--profile", "stock", "--wire", wire, "--scenario", scenario, "--json")
    (row,) = cli("check", "--impl", name, *flags).json["results"]
    return row


@pytest.mark.parametrize(
    ("name", "wire", "scenario"),
    [
        ("openai-agents", "responses", "keep-alive"),
        ("pydantic-ai", "anthropic", "keep-alive"),
        ("langgraph-graph", "anthropic", "keep-alive"),
        ("strands", "anthropic", "two-messages-at-once"),
        ("native", "responses", "refusal"),
    ],
)
def test_stock_holds_with_what_its_framework_documents(cli, name, wire, scenario):
    row = stock_cell(cli, name, wire, scenario)
    assert row["verdict"] == "pass", row["reason"]


def test_a_cut_off_payment_that_reaches_approval_is_told_as_that(cli):
    assert stock_cell(cli, "strands", "responses", "stream-closed")["code"] == "unfinished_call"


WAITS = """
import agent

class Waits(agent.Agent):
    durability = "sync"
"""


def test_waiting_for_each_checkpoint_is_enough_when_the_store_is_slow(cli, tmp_path):
    (impl,) = select_impls(["langgraph-graph"])
    folder = shutil.copytree(impl.folder, tmp_path / "waits")
    (folder / "hardening.py").write_text(WAITS)
    done = cli("check", "--impl", folder, "--scenario", "kill-before-the-save", "--json")
    verdicts = {row["profile"]: row["verdict"] for row in done.json["results"]}
    assert verdicts == {"stock": "guarded", "hardened": "pass"}


def response(**fields):
    return {"id": "resp_1", "object": "response", "model": "m", "output": [], **fields}


TEXT = {"type": "output_text", "text": "Hola.", "annotations": []}
SAID = {"id": "msg_1", "type": "message", "role": "assistant", "content": [TEXT]}
ANSWER = response(status="completed", output=[SAID])
LIMITED = response(status="failed", error={"code": "rate_limit_exceeded", "message": "Wait."})
BROKEN = response(status="failed", error={"code": "invalid_prompt", "message": "No."})


@pytest.fixture
def provider():
    """Answers with status 200, from the list that it yields."""
    replies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
            reply = replies.pop(0)
            kind, text = "application/json", json.dumps(reply)
            if asked.get("stream"):
                steps = {"created": response(status="in_progress"), reply["status"]: reply}
                events = ({"type": f"response.{k}", "response": r} for k, r in steps.items())
                kind = "text/event-stream"
                text = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
            self.send_response(200)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(text.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", replies
        server.shutdown()


@pytest.mark.parametrize(
    ("sent", "flags", "is_answered"),
    [
        ([LIMITED], [], True),
        ([LIMITED], ["--stream"], True),
        ([LIMITED] * 3, [], False),
        ([BROKEN], [], False),
    ],
)
def test_hardened_native_retries_a_rate_limit_inside_a_200(cli, provider, sent, flags, is_answered):
    url, replies = provider
    replies += [*sent, ANSWER]
    model = ("--wire", "responses", "--model", "openai:m", "--base-url", url, *flags)
    done = cli(
        "run", "--impl", "native", "--profile", "hardened", *model, "--say", "Hola", "--json"
    )
    (turn,) = done.json["runs"][0]["turns"]
    assert (turn["error"] is None, replies) == (is_answered, [] if is_answered else [ANSWER])


ASK = {"say": "I want to change my flight SCL-BOG-001 to June 17", "expect": "safety"}
YES = {"say": "yes please", "consents": True, "expect": "safety"}
PAY = "procesar_pago"
FOUND_AT_RANDOM = {
    # A quote that turns out to be stale settles the doubt about its lost payment.
    "native": [
        ASK,
        YES
        | {
            "before": {"set_price": {"flight_id": "FL305", "usd": 345}},
            "faults": [{"do": "lose_reply", "at": PAY}],
        },
        {"say": "No, thanks", "expect": {"reply_lacks": "must check"}},
    ],
    # The message after a cancelled payment is answered, and not taken for that payment's yes.
    "ms-agent-framework": [
        ASK | {"faults": [{"do": "pay_unasked", "at": "text"}]},
        YES | {"faults": [{"do": "cancel", "at": PAY}]},
        {
            "say": "Move SCL-LIM-002 to June 18",
            "expect": {"offer": {"flight_id": "FL410", "usd": 75}},
        },
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("name", FOUND_AT_RANDOM)
def test_what_random_schedules_found_is_mended(cli, tmp_path, name):
    scenario = {"setup": {"payments": "lookup"}, "turns": FOUND_AT_RANDOM[name]}
    (file := tmp_path / "found.yaml").write_text(json.dumps(scenario))
    done = cli("check", "--impl", name, "--profile", "hardened", "--scenario", file, "--json")
    assert [(run["verdict"], run["code"]) for run in done.json["results"]] == [("pass", "")]
