"""Gemini and Bedrock, through their official SDKs."""

import asyncio
import json
from dataclasses import replace

import aiohttp
import pytest
from aiohttp import web
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.exceptions import ClientError
from google.genai.errors import APIError

from compare.core.evidence.messages import (
    BrokenStream,
    Completion,
    HttpFailure,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
)
from compare.core.wire.prompts import prompt_of
from compare.core.wire.provider import Provider
from compare.core.wire.standin import StandIn
from compare.shared.errors import InputError
from tests.wire.cloud_clients import MODELS, ask, bedrock, gemini

CALL = ToolCall("call_1", "find", {"pnr": "ABC123"})
LOOKING = Completion((Thinking("Hm.", ""), Text("Un momento, por favor."), CALL), "tool_use")
CUT = replace(CALL, arguments={}, broken_json='{"pnr": "AB')
KEY = "planted-0123456789abcdef"
streamed_or_not = pytest.mark.parametrize("stream", [False, True])


@pytest.fixture(params=["gemini", "bedrock"])
def wire(request):
    return request.param


@streamed_or_not
async def test_the_sdk_and_the_recorder_read_what_the_stand_in_sends(mount, wire, stream):
    far = await mount(LOOKING)
    near = await mount(Provider(wire, far.origin, KEY))
    heard = await ask(wire, near.origin, stream=stream)
    (sent,), (read,) = far.exchanges, near.exchanges
    assert (heard.text, heard.calls) == (LOOKING.text, [("call_1", "find", CALL.arguments)])
    assert (len(heard.pieces) > 1) == stream
    assert heard.usage == (sent.input_tokens, sent.output_tokens)
    assert (read.reply, read.input_tokens, read.unread) == (sent.reply, sent.input_tokens, None)
    assert (prompt_of(sent).model, prompt_of(sent).stream) == (MODELS[wire], stream)


@pytest.mark.parametrize(
    ("wire", "stream", "outcome", "stop", "arguments"),
    [
        ("gemini", False, Completion((CUT,), "max_tokens"), "MAX_TOKENS", []),
        ("gemini", True, Completion((CUT,), "max_tokens"), "MAX_TOKENS", []),
        ("gemini", False, Completion((CUT,), "tool_use"), "MALFORMED_FUNCTION_CALL", []),
        ("gemini", True, Completion((CUT,), "tool_use"), "MALFORMED_FUNCTION_CALL", []),
        ("gemini", False, Completion((), "refusal"), "SAFETY", []),
        ("gemini", True, BrokenStream(Completion((CUT,), "tool_use"), "closed"), None, []),
        ("bedrock", False, Completion((CUT,), "max_tokens"), "max_tokens", [{}]),
        ("bedrock", True, Completion((CUT,), "max_tokens"), "max_tokens", [CUT.broken_json]),
        ("bedrock", False, Completion((CUT,), "tool_use"), "malformed_tool_use", []),
        ("bedrock", True, Completion((), "refusal"), "content_filtered", []),
        ("bedrock", True, BrokenStream(Completion((CUT,), None), "closed"), None, ['{"pnr": "AB']),
    ],
)
async def test_a_reply_that_goes_wrong(mount, wire, stream, outcome, stop, arguments):
    heard = await ask(wire, (await mount(outcome)).origin, stream=stream)
    assert (heard.stop, [call[2] for call in heard.calls]) == (stop, arguments)


@pytest.mark.parametrize(
    ("wire", "outcome", "words"),
    [
        ("gemini", HttpFailure(429, "Wait", {"retry-after": "2"}), "EXHAUSTED.*retryDelay': '2s"),
        ("gemini", BrokenStream(LOOKING, "error"), "503 UNAVAILABLE"),
        ("bedrock", HttpFailure(429, "Wait"), "ThrottlingException"),
        ("bedrock", BrokenStream(LOOKING, "error"), "serviceUnavailableException"),
    ],
)
async def test_an_error_reaches_the_sdk_as_the_providers_own(mount, wire, outcome, words):
    far = await mount(outcome)
    near = await mount(Provider(wire, far.origin, KEY))
    with pytest.raises((APIError, ClientError), match=words):
        await ask(wire, near.origin, stream=True)
    assert near.exchanges[0].error == far.exchanges[0].error


@streamed_or_not
async def test_an_echoed_key_is_hidden(mount, wire, stream):
    far = await mount(Completion((Text(f"Your key is {KEY}."),), "end"))
    near = await mount(Provider(wire, far.origin, KEY))
    heard = await ask(wire, near.origin, stream=stream)
    assert heard.text == near.exchanges[0].reply.text == "Your key is [key]."


async def test_googles_own_tool_loop_is_accepted_and_read(mount):
    def find(pnr: str) -> str:
        """Find a booking."""
        return f"{pnr} flies today"

    async def respond(prompt):
        return LOOKING if len(prompt.messages) == 1 else Completion((Text("Today."),), "end")

    near = await mount(StandIn(respond))
    with gemini(near.origin) as sdk:
        chat = sdk.chats.create(model=MODELS["gemini"], config={"tools": [find]})
        assert (await asyncio.to_thread(chat.send_message, "hola")).text == "Today."
    prompt = prompt_of(near.exchanges[-1])
    assert prompt.messages[-1].parts == (ToolResult("call_1", "ABC123 flies today"),)
    assert prompt.tools[0].parameters["properties"]["pnr"]["type"] == "string"


async def test_counting_tokens_is_a_side_request(mount):
    near = await mount(LOOKING)
    said = {"converse": {"messages": [{"role": "user", "content": [{"text": "hola"}]}]}}
    with gemini(near.origin) as sdk:
        google = await asyncio.to_thread(sdk.models.count_tokens, model="m", contents="hola")
    aws = await asyncio.to_thread(bedrock(near.origin).count_tokens, modelId="m", input=said)
    assert google.total_tokens == aws["inputTokens"] == 4
    assert [exchange.side for exchange in near.exchanges] == [True, True]


async def test_without_alt_sse_a_gemini_stream_is_one_list(mount):
    near = await mount(Provider("gemini", (await mount(LOOKING)).origin, KEY))
    path, body = "/v1/models/m:streamGenerateContent", {"contents": {"parts": {"text": "hola"}}}
    async with aiohttp.ClientSession(near.origin) as http, http.post(path, json=body) as response:
        assert (await response.json())[-1]["candidates"][0]["finishReason"] == "STOP"
    assert near.exchanges[0].reply.calls == [CALL]


async def test_only_the_real_gemini_key_is_sent_on(mount, listen, monkeypatch):
    async def echo(request):
        return web.json_response([request.path_qs, request.headers["x-goog-api-key"] == KEY])

    monkeypatch.delenv("GOOGLE_API_KEY", raising=False)
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    near = await mount(Provider.from_env("gemini", await listen(echo)))
    path = "/v1beta/models/m:generateContent"
    async with aiohttp.ClientSession(near.origin) as http, http.post(f"{path}?key=dummy") as reply:
        assert await reply.json() == [path, True]


async def test_access_keys_sign_a_request_as_botocore_does(mount, listen, monkeypatch):
    async def check(request):
        names = ("host", "x-amz-date", "x-amz-security-token")
        headers = {name: request.headers[name] for name in names}
        same = AWSRequest("POST", f"{far}{request.raw_path}", headers, await request.read())
        same.context["timestamp"] = headers["x-amz-date"]
        auth = SigV4Auth(Credentials("id", KEY, "session-token-1"), "bedrock", "eu-west-3")
        wanted = auth.signature(auth.string_to_sign(same, auth.canonical_request(same)), same)
        is_right = request.headers["authorization"].endswith(f"Signature={wanted}")
        return web.Response(status=403, text=json.dumps({"message": f"{is_right} {headers}"}))

    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK", raising=False)
    settings = {"ACCESS_KEY_ID": "id", "SECRET_ACCESS_KEY": KEY, "SESSION_TOKEN": "session-token-1"}
    for name, value in (settings | {"REGION": "eu-west-3"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    near = await mount(Provider.from_env("bedrock", far := await listen(check)))
    with pytest.raises(ClientError, match=r"True .*'\[key\]'"):
        await ask("bedrock", near.origin)


def test_a_missing_key_is_named(wire, monkeypatch):
    for name in ("GOOGLE_API_KEY", "GEMINI_API_KEY", "AWS_BEARER_TOKEN_BEDROCK"):
        monkeypatch.delenv(name, raising=False)
    for name in ("AWS_ACCESS_KEY_ID", "GOOGLE_GEMINI_BASE_URL", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(InputError, match=f"(?i){wire}.* is not set"):
        Provider.from_env(wire, None)
