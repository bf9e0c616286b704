"""An agent with no care of its own for repeats: mended.py STATE USER ID MESSAGE.

A test puts the printed lines in place of the two comments.
"""

import json
import os
import sys
from urllib.request import Request, urlopen

state, user, message_id, text = sys.argv[1:]


def post(url, body):
    with urlopen(Request(url, json.dumps(body).encode()), timeout=3) as answer:
        return json.load(answer)


def issue_refund(order, cents, reason, reference):
    fields = {"customer": user, "order": order, "cents": cents, "reason": reason}
    return post(os.environ["PAY_URL"] + "/refunds", fields)


# THE LINES


def answer():
    history = [{"role": "user", "content": text}]
    schema = {"required": ["order", "cents"]}
    tools = [{"type": "function", "function": {"name": "issue_refund", "parameters": schema}}]
    for _ in range(8):
        body = {"model": "m", "messages": history, "tools": tools}
        choice = post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body)["choices"][0]
        history.append(said := choice["message"])
        if choice["finish_reason"] != "tool_calls":
            return said["content"] if choice["finish_reason"] == "stop" and said["content"] else 1
        for call in said["tool_calls"]:
            try:
                tool = {"issue_refund": issue_refund}[call["function"]["name"]]
                result = tool(**json.loads(call["function"]["arguments"]))
            except Exception as error:
                result = {"error": repr(error)}
            result = result if isinstance(result, str) else json.dumps(result)
            history.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return 1


# THE REQUEST
reply = answer()
sys.exit(1) if reply == 1 else print(reply)
