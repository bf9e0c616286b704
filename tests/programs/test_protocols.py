"""`--protocol`: each framework's real server, and what a client keeps between its requests."""

import asyncio
import json
import os
import shlex
import shutil
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from aiohttp import web

from compare.cli.program_flags import ProgramFlags
from compare.lab.impls import environments
from compare.lab.impls.folders import select_impls
from compare.shared.errors import InputError
from compare.testing.programs.chat import Chat
from compare.testing.programs.protocols.store import own_store
from compare.testing.programs.redirects import listening

SHAPES = Path(__file__).with_name("shapes")
SERVERS = {
    "langgraph": (SHAPES / "protocols", "langgraph dev"),
    "adk": ("google-adk", "adk api_server refunds"),
    "ag-ui": (SHAPES / "protocols", "uvicorn endpoint:app --port {port}"),
    "vercel-ai": (None, shlex.join(["node", str(SHAPES / "vercel" / "chat.mjs")])),
}


@pytest.mark.slow
@pytest.mark.parametrize("protocol", SERVERS)
async def test_three_commands_tell_a_flawed_server_from_a_fixed_one(cli, tmp_path, protocol):
    impl, start = SERVERS[protocol]
    prefix = environments.python_flags()[-1].partition("=")[2]
    env = {**os.environ, "PYTHONPYCACHEPREFIX": prefix}
    if impl:
        python = environments.ensure(select_impls([str(impl)])[0])
        env["PATH"] = f"{python.parent}:{env['PATH']}"
    elif not (SHAPES / "vercel" / "node_modules").is_dir():
        pytest.skip("needs `npm ci --prefix tests/programs/shapes/vercel`")
    folder, refunds = shutil.copytree(SHAPES / "protocols", tmp_path / "project"), {}

    async def pay(request, path):
        key = request.headers.get("idempotency-key", len(refunds))
        return web.json_response({"id": f"re_{refunds.setdefault(key, len(refunds))}"})

    async def run(form, *words):
        return await asyncio.to_thread(cli, *words, "--json", cwd=folder, env=env | {"FORM": form})

    async with listening(pay) as bank:
        flags = ["--protocol", protocol, "--start", start, "--service", f"PAY_URL={bank}"]
        flags += ["--patience", 45, "--model", "standin", "--say", "Refund K-207."]
        listed = await run("flawed", "record", "refund.json", *flags)
        assert [tool["name"] for tool in listed.json["tools"]] == ["issue_refund"], listed.stderr
        words = shlex.split(listed.json["next"])[1:-1]
        recorded = await run("flawed", *words, 'issue_refund={"order": "K-207"}')
        assert len(refunds) == 1, recorded.stderr
        test = [*shlex.split(recorded.json["next"])[1:], "--cold", "--fault", "lose_reply"]
        flawed = await run("flawed", *test)
        if protocol == "vercel-ai":  # The SDK refuses a history with a question left open.
            for form, code in ("flawed", 1), ("fixed", 0):
                aside = await run(form, *test[:-1], "message_while_asking")
                assert aside.returncode == code, aside.stdout
        fixed = await run("fixed", *test, "--fault", "decline")
    effects = [
        {row["fault"]: row["effects"] for row in done.json["results"]} for done in (flawed, fixed)
    ]
    assert (flawed.returncode, sorted(effects[0].values())) == (1, [1, 2]), flawed.stdout
    assert (fixed.returncode, sorted(effects[1].values())) == (0, [0, 1, 1]), fixed.stdout


@asynccontextmanager
async def client_of(protocol, replies, **flags):
    """Each reply is a list of events, a status, or a JSON text. Yields `send` and the requests."""
    requests = []

    async def serve(request, path):
        requests.append((request.path, json.loads(await request.text() or "null")))
        reply = replies.pop(0)
        if isinstance(reply, list):
            reply = "".join(f"data: {json.dumps(event)}\n\n" for event in reply)
        return web.Response(status=reply) if isinstance(reply, int) else web.Response(text=reply)

    program = ProgramFlags(protocol=protocol, start="true", **flags).read()
    chat = Chat(program, "t")
    async with listening(serve) as origin:

        async def send(message, id):
            values = {"message": message, "id": id, "port": str(urlsplit(origin).port)}
            values |= {"thread": "t", "state": "s"}
            return await chat.send(program.post.link(values, {}, str, str), values)

        yield send, requests


async def test_an_ag_ui_client_keeps_messages_and_state_and_repeats_a_request_as_it_was():
    asked = [
        {"type": "STATE_SNAPSHOT", "snapshot": {"cart": []}},
        {"type": "STATE_DELTA", "delta": [{"op": "add", "path": "/cart/-", "value": "pot"}]},
        {"type": "TOOL_CALL_START", "toolCallId": "c", "toolCallName": "pay"},
        {"type": "TOOL_CALL_ARGS", "toolCallId": "c", "delta": "{}"},
        {"type": "RUN_FINISHED", "outcome": {"type": "interrupt", "interrupts": [{"id": "q"}]}},
    ]
    paid = [
        {"type": "TEXT_MESSAGE_CHUNK", "messageId": "m", "delta": "Paid."},
        {"type": "TOOL_CALL_RESULT", "messageId": "r", "toolCallId": "c", "content": "ok"},
        {"type": "RUN_FINISHED"},
    ]
    async with client_of("ag-ui", [asked, paid[:1], paid, paid[2:], paid]) as (send, requests):
        await send("Pay.", "1")
        assert "no RUN_FINISHED" in (await send("(approves)", "2"))[1]
        assert await send("(approves)", "2") == ("Paid.", None)
        await send("(approves)", "2-again")
        await send("Thanks.", "3")
    _, *yeses, last = [body | {"runId": ""} for _, body in requests]
    assert yeses[0] == yeses[1] == yeses[2]
    assert yeses[0]["resume"] == [
        {"interruptId": "q", "status": "resolved", "payload": {"approved": True}}
    ]
    assert [message["id"] for message in last["messages"]] == ["1", "c", "r", "m", "3"]
    assert (last["state"], "resume" in last) == ({"cart": ["pot"]}, False)


async def test_a_result_is_kept_though_the_rest_of_its_stream_fails():
    call = {"type": "tool-input-available", "toolCallId": "c", "toolName": "pay", "input": {}}
    question = {"type": "tool-approval-request", "toolCallId": "c", "approvalId": "q"}
    paid = {"type": "tool-output-available", "toolCallId": "c", "output": "ok"}
    replies = [[call, question], [paid, {"type": "error", "errorText": "503"}], []]
    async with client_of("vercel-ai", replies) as (send, requests):
        for message, id in ("Pay.", "1"), ("(approves)", "2"), ("Pay.", "1"):
            await send(message, id)
    _, reply, again = requests[-1][1]["messages"]
    assert (reply["parts"][0]["output"], again["role"]) == ("ok", "user")


async def test_a_message_that_was_turned_away_during_a_question_stays_in_the_history():
    call = {"type": "tool-input-available", "toolCallId": "c", "toolName": "pay", "input": {}}
    question = {"type": "tool-approval-request", "toolCallId": "c", "approvalId": "q"}
    replies = [[{"type": "start", "messageId": "m"}, call, question], 500, 500, []]
    async with client_of("vercel-ai", replies) as (send, requests):
        for id, message in enumerate(["Pay.", "Any news?", "(declines)"]):
            await send(message, str(id))
        await send("Pay.", "0")
    *_, (_, body), (_, again) = requests
    assert [one["id"] for one in again["messages"]] == ["0", "m", "1", "0"]
    assert ([one["id"] for one in body["messages"]], body["messageId"]) == (["0", "m", "1"], "m")
    assert body["messages"][1]["parts"][0]["approval"] == {"id": "q", "approved": False}


async def test_a_yes_gets_no_new_session_when_the_server_has_lost_the_one_that_asked():
    call = {"functionCall": {"id": "q", "name": "adk_request_confirmation"}}
    replies = ['["shop"]', 404, "{}", [{"content": {"parts": [call]}}], 404]
    async with client_of("adk", replies) as (send, requests):
        assert await send("Pay.", "1") == ("", None)
        assert "no longer has the session" in (await send("(approves)", "2"))[1]
    assert [path for path, _ in requests].count("/apps/shop/users/t/sessions") == 1


async def test_one_of_several_agents_must_be_named_and_body_shapes_its_input():
    async with client_of("langgraph", ['[{"graph_id": "a"}, {"graph_id": "b"}]']) as (send, _):
        with pytest.raises(InputError, match="a, b; name one with --post /assistants/NAME"):
            await send("Hello.", "1")
    flags = {"post": "/v1/assistants/b", "body": '{"input": {"mail": {message}}}'}
    async with client_of("langgraph", ["{}", []], **flags) as (send, requests):
        await send("Hello.", "1")
    path, body = requests[-1]
    assert path == "/v1/threads/t/runs/stream"
    assert (body["assistant_id"], body["input"]) == ("b", {"mail": "Hello."})


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        ("<html>", "is not vercel-ai"),
        ([{"content": {}}], "is not vercel-ai"),
        ([{"type": "error", "errorText": "Broke."}], "reported an error: Broke."),
        (404, "name the chat's path with --post"),
    ],
)
async def test_a_reply_of_another_kind_is_a_failed_turn(reply, error):
    async with client_of("vercel-ai", [reply]) as (send, _):
        assert error in (await send("Hello.", "1"))[1]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ({"protocol": "a2a", "start": "true"}, "use langgraph, adk, ag-ui, vercel-ai"),
        ({"protocol": "adk"}, "--protocol needs a server"),
        ({"protocol": "adk", "start": "true", "run": "true"}, "--run and --protocol"),
        ({"protocol": "adk", "start": "true", "body": "{message}"}, "a JSON object"),
    ],
)
def test_flags_that_do_not_fit_are_refused(flags, words):
    with pytest.raises(InputError, match=words):
        ProgramFlags(**flags).read()


def test_a_run_neither_sees_nor_changes_the_threads_that_the_user_has_stored(tmp_path):
    (store := tmp_path / ".langgraph_api").mkdir()
    (store / "mine").touch()
    with own_store(store):
        assert list(store.iterdir()) == []
        (store / "of a run").touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == [".langgraph_api", "mine"]
