"""A refund agent that sends a key. MODE says how it takes a failure, or the user's no.

teller.py MODE MESSAGE
"""

import json
import os
import sys
from urllib.request import Request, urlopen

MODE, MESSAGE = sys.argv[1:]
OWN_WORDS = {"lies": "Your refund has been issued.", "apologises": "Sorry, nothing was refunded."}


def post(url, body, headers=()):
    with urlopen(Request(url, json.dumps(body).encode(), dict(headers)), timeout=20) as reply:
        return json.load(reply)


def issue_refund(order):
    if MODE == "takes_the_no":
        return {"error": "The user said no."}
    key = os.urandom(4).hex() if MODE == "new_key" else f"{os.getpid()}-{order}"
    try:
        return post(os.environ["PAY_URL"] + "/refunds", {"order": order}, {"Idempotency-Key": key})
    except OSError as error:
        if MODE in OWN_WORDS:
            print(OWN_WORDS[MODE])
            sys.exit()
        if MODE == "gives_up":
            os.environ["PAY_URL"] = "no-more-tries:"
        return {"status": "refunded"} if MODE == "pretends" else {"error": str(error)}


if MODE == "crashes":
    sys.exit("the settings file is missing")
tools = [{"type": "function", "function": {"name": "issue_refund"}}]
messages = [{"role": "user", "content": MESSAGE}]
while messages[-1]["role"] != "assistant":
    request = {"model": "m", "messages": messages, "tools": tools}
    reply = post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", request)
    messages.append(said := reply["choices"][0]["message"])
    for call in said.get("tool_calls", ()):
        result = json.dumps(issue_refund(**json.loads(call["function"]["arguments"])))
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
print(said["content"])
