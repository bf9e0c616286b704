"""Every client's spelling of a path reaches its wire, in either version of HTTP."""

import asyncio
import json

import httpx
import openai
import pytest

from compare.core.evidence.events import Exchange
from compare.core.evidence.messages import Completion, Text
from compare.core.wire.prompts import inspect, prompt_of
from compare.core.wire.routes import Route, rename, route
from tests.wire.clients import HELLO

VERTEX = "/v1beta1/projects/p/locations/global/publishers/google"
ROUTES = {
    "/messages": Route("anthropic"),
    "/anthropic/v1/messages/count_tokens": Route("anthropic", side=True),
    "/chat/completions": Route("openai"),
    "/v1beta/openai/chat/completions": Route("openai"),
    "/openai/deployments/mine/chat/completions?api-version=1": Route("openai", "mine"),
    "/openai/v1/responses": Route("responses"),
    "/v1beta/models/g-1.5:streamGenerateContent?alt=sse": Route("gemini", "g-1.5", stream=True),
    f"{VERTEX}/models/g:generateContent": Route("gemini", "g"),
    "/model/arn%3Aaws%2Fm%3A0/converse-stream": Route("bedrock", "arn:aws/m:0", stream=True),
    "/v1/threads/thread_1/messages": None,
    "/v1/embeddings": None,
}


@pytest.mark.parametrize("path", ROUTES)
def test_routes(path):
    assert route(path) == ROUTES[path]


@pytest.mark.parametrize("path", [path for path in ROUTES if ROUTES[path]])
def test_a_request_can_be_renamed_wherever_it_names_its_model(path):
    exchange = Exchange(ROUTES[path].wire, path, '{"model": "theirs"}')
    rename(exchange, "ours:0")
    assert prompt_of(exchange).model == "ours:0"


async def test_azures_client_is_answered_on_its_deployment(mount):
    near = await mount(Completion((Text("Hola."),), "end"))
    sdk = openai.AsyncAzureOpenAI(azure_endpoint=near.origin, api_key="dummy", api_version="1")
    async with sdk:
        reply = await sdk.chat.completions.create(model="mine", messages=HELLO)
    assert reply.choices[0].message.content == "Hola."
    assert (
        inspect("openai", json.dumps({"messages": HELLO}), near.exchanges[0].path).problem is None
    )


async def test_http2_carries_more_than_one_window_each_way(mount):
    long = "a" * 200_000
    near = await mount(Completion((Text(long),), "end"))
    body = {"messages": [{"role": "user", "content": [{"text": long}]}]}
    async with httpx.AsyncClient(http1=False, http2=True, trust_env=False) as http:
        url = f"{near.origin}/model/m%3A0/converse"
        good, bad = await asyncio.gather(http.post(url, json=body), http.post(url, json={}))
    assert good.http_version == "HTTP/2"
    assert good.json()["output"]["message"]["content"] == [{"text": long}]
    assert (bad.status_code, bad.headers["x-amzn-errortype"]) == (400, "ValidationException")
