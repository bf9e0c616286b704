"""`compare record`, from its flags to its file."""

import json

from aiohttp import web
from aiohttp.test_utils import TestServer

from compare.core.evidence.messages import Completion, Text, ToolCall
from compare.testing.recordings.files import read_file
from tests.testing.samples import PYTHON

SECRET = "shop-key-5f8a1c9d27e4"
LOOP = """
import json, os, urllib.request

def post(url, body):
    headers = {"content-type": "application/json"}
    sent = urllib.request.Request(url, json.dumps(body).encode(), headers)
    return json.load(urllib.request.urlopen(sent))

url = os.environ["GOOGLE_GEMINI_BASE_URL"] + "/v1beta/models/ours:generateContent"
tools, contents = [{"functionDeclarations": [{"name": "issue_refund"}]}], []
while True:
    contents.append({"role": "user", "parts": [{"text": input("> ")}]})
    while True:
        reply = post(url, {"contents": contents, "tools": tools})
        contents.append(reply["candidates"][0]["content"])
        part = contents[-1]["parts"][-1]
        if "text" in part:
            break
        paid = post(os.environ["SHOP_URL"] + "/refunds", part["functionCall"]["args"])
        result = {"name": "issue_refund", "response": paid | {"with": os.environ["SHOP_API_KEY"]}}
        contents.append({"role": "user", "parts": [{"functionResponse": result}]})
    print(part["text"])
"""


async def test_a_terminal_loop_is_recorded_with_its_service_and_no_secret(record, tmp_path):
    models = set()

    async def respond(prompt):
        models.add(prompt.model)
        if len(prompt.messages) == 1:
            return Completion((ToolCall("", "issue_refund", {"order": "K-207"}),), "tool_use")
        return Completion((Text("Refunded."),), "end")

    async def refund(request):
        return web.json_response({"refund": "R-1"})

    (tmp_path / "loop.py").write_text(LOOP)
    shop, file = web.Application(), tmp_path / "made.json"
    shop.router.add_post("/refunds", refund)
    async with TestServer(shop) as server:
        flags = (file, "--start", f"{PYTHON} {tmp_path}/loop.py", "--say", "Refund K-207.")
        flags += ("--service", f"SHOP_URL={server.make_url('')}", "--model", "gemini:theirs")
        done = await record(respond, *flags, "--json", SHOP_API_KEY=SECRET)
    assert done.returncode == 0, done.stdout + done.stderr
    assert models == {"theirs"}
    assert SECRET not in file.read_text() + done.stdout + done.stderr
    [made] = read_file(file, "made")
    paying, saying = made.turns[0].steps
    assert json.loads(paying.results[0].text).keys() == {"refund", "with"}
    assert saying.reply.text == "Refunded."
    assert [exchange["service"] for exchange in made.services] == ["SHOP_URL"]
