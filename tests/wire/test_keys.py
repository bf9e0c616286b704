"""Keys, headers and certificates go out as the SDKs send them, and no secret comes back."""

import json
import random
import shutil
import ssl
import subprocess

import pytest
from aiohttp import web

from compare.core.evidence.messages import Completion, Text, Thinking, ToolCall
from compare.core.wire import sse
from compare.core.wire.anthropic import replies as anthropic_replies
from compare.core.wire.hiding import Holdback, Keys, Received
from compare.core.wire.openai import replies as chat_replies
from compare.core.wire.provider import Provider
from compare.core.wire.responses import replies as responses_replies
from compare.shared.errors import InputError
from compare.shared.protocol import PROVIDERS
from tests.wire.clients import STATUS_ERRORS, ask, base_url

KEY = "sk-planted/0123+456789"
ESCAPED = [KEY, KEY.replace("/", "\\/"), "".join(f"\\u{ord(char):04X}" for char in KEY)]


@pytest.mark.parametrize("size", [1, 7, None], ids=["letters", "pieces", "unstreamed"])
async def test_a_key_in_text_thinking_and_arguments(mount, monkeypatch, wire, size):
    def pieces(text):
        return [text[start : start + size] for start in range(0, len(text), size)]

    for module in (anthropic_replies, chat_replies, responses_replies):
        monkeypatch.setattr(module, "pieces", pieces)
    calls = [ToolCall("", "f", {}, f'{{"k": "{spelled}"}}') for spelled in ESCAPED]
    parts = (Thinking(f"Es {KEY}", "signed"), Text(f"Claves: {KEY} y sk-pl, s"), *calls)
    far = await mount(Completion(parts, "tool_use"))
    near = await mount(Provider(wire, base_url(wire, far.origin), KEY))
    heard = await ask(wire, near.origin, stream=bool(size))
    assert heard.text == near.exchanges[0].reply.text == "Claves: [key] y sk-pl, s"
    if size or wire != "anthropic":
        assert [call[2] for call in heard.calls] == [{"k": "[key]"}] * 3
    assert "456789" not in repr(near.exchanges)


@pytest.mark.parametrize("spelled", ESCAPED)
@pytest.mark.parametrize("form", ['{"error": {"message": "Bad KEY"}}', "<p>Bad KEY</p>"])
@pytest.mark.parametrize("status", [200, 401])
async def test_an_escaped_key_in_an_error(through, spelled, form, status):
    got, seen = await through("openai", form.replace("KEY", spelled), status=status, key=KEY)
    assert "Bad [key]" in got
    assert "Bad [key]" in seen.error


async def test_a_key_split_over_two_blocks_of_one_body(through):
    blocks = [{"type": "text", "text": text} for text in (KEY[:9], KEY[9:])]
    got, seen = await through("anthropic", json.dumps({"content": blocks}), key=KEY)
    assert "".join(b["text"] for b in json.loads(got)["content"]) == seen.reply.text == "[key]"


def test_any_cut_of_interleaved_calls_hides_the_key_and_keeps_the_rest():
    for seed in range(200):
        chance, holdback = random.Random(seed), Holdback(Keys([KEY]))
        left = [f"sk-{chance.choice(ESCAPED)}{KEY} sk-planted/x s" for _ in range(2)]
        heard = ["", ""]
        while any(left):
            index, size = chance.randrange(2), chance.randint(1, 9)
            piece, left[index] = left[index][:size], left[index][size:]
            call = {"index": index, "function": {"arguments": piece}}
            free = holdback.add(Received(b"", {"delta": {"tool_calls": [call]}}))
            for event in free if any(left) else free + holdback.rest():
                [call] = event.data["delta"]["tool_calls"]
                heard[call["index"]] += call["function"]["arguments"]
        for text in heard:
            assert text.count("[key]") == 2 and text.count("planted") == 1, seed
            assert text.startswith("sk-") and text.endswith("[key] sk-planted/x s"), seed


def test_an_event_that_could_not_start_a_key_is_not_held_back():
    holdback = Holdback(Keys([KEY]))
    deltas = [{"text": "Hola"}, {"text": " vuelos"}, {"partial_json": "{"}]
    events = [Received(sse.event({"delta": d}).encode(), {"delta": d}) for d in deltas]
    assert [len(holdback.add(event)) for event in events] == [1, 0, 2]


async def test_tokens_and_custom_headers_go_out_and_are_hidden(mount, listen, monkeypatch, wire):
    seen = []

    async def echo(request):
        seen.append(request.headers)
        return web.json_response({"error": {"message": str(dict(request.headers))}}, status=401)

    custom = "X-Gateway: gw-0123456789\r\nX-Env: production\nX-Auth: Basic dXNlcjpwYXNz\n"
    monkeypatch.setenv(f"{PROVIDERS[wire].upper()}_CUSTOM_HEADERS", custom)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "token-0123456789")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj_1")
    near = await mount(Provider.from_env(wire, await listen(echo)))
    with pytest.raises(STATUS_ERRORS, match="production") as error:
        await ask(wire, near.origin)
    names = ("x-gateway", "x-api-key", "authorization", "openai-organization", "openai-project")
    anthropic, openai = ("Bearer token-0123456789", None, None), (None, "org-1", "proj_1")
    own = anthropic if wire == "anthropic" else openai
    assert tuple(map(seen[0].get, names)) == ("gw-0123456789", None, *own)
    for secret in ("0123456789", "dXNlcjpwYXNz"):
        assert secret not in str(error.value) + repr(near.exchanges)


def test_a_bad_header_is_refused_without_being_shown(monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-A: 1\n{KEY}")
    with pytest.raises(InputError, match="line 2 of OPENAI_CUSTOM_HEADERS") as error:
        Provider.from_env("openai", "http://127.0.0.1:1")
    assert KEY not in str(error.value)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
async def test_a_private_certificate_is_trusted_only_when_named(
    mount, closing, monkeypatch, tmp_path
):
    async def answer(request):
        return web.json_response({"choices": [{"message": {"content": "Hola"}}]})

    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    make += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    runner = web.ServerRunner(web.Server(answer), shutdown_timeout=0.1)
    await runner.setup()
    closing.push_async_callback(runner.cleanup)
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context).start()
    url = f"https://127.0.0.1:{runner.addresses[0][1]}"
    with pytest.raises(STATUS_ERRORS, match=r"not trusted.*SSL_CERT_FILE"):
        await ask("openai", (await mount(Provider("openai", url, None))).origin)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    assert (await ask("openai", (await mount(Provider("openai", url, None))).origin)).text == "Hola"
