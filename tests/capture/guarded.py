"""A guardrail, then an agent. With DIRECT set, a refund's result goes straight to the user.

With ASKS set, a refund waits for a yes.
"""

import json
import os
import sys
import urllib.request
import uuid
from pathlib import Path

state, said = Path(sys.argv[1]), sys.argv[2]
ORDER = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}
TOOLS = [
    {"type": "function", "function": {"name": name, "description": "Does so.", "parameters": ORDER}}
    for name in ("get_order", "issue_refund")
]
FIELDS = {"why": {"type": "string"}, "relevant": {"type": "boolean"}}
CHECK = {"name": "check", "schema": {"type": "object", "properties": FIELDS, "required": [*FIELDS]}}


def ask(**body):
    data = json.dumps({"model": "m", **body}).encode()
    with urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", data) as reply:
        return json.load(reply)["choices"][0]["message"]


user = {"role": "user", "content": said}
guard = [{"role": "system", "content": "Is this about the shop? Say why."}, user]
form, is_yes = {"type": "json_schema", "json_schema": CHECK}, said == "yes"
if not (is_yes or json.loads(ask(messages=guard, response_format=form)["content"])["relevant"]):
    print("I only help with orders.")
    sys.exit()
saved = state / "history.json"
history = json.loads(saved.read_text()) if saved.exists() else []
history = history or [{"role": "system", "content": "You handle refunds."}]
history += [] if is_yes else [user]
while True:
    if not history[-1].get("tool_calls"):
        history.append(ask(messages=history, tools=TOOLS))
    if not (calls := history[-1].get("tool_calls")):
        break
    name, result = calls[0]["function"]["name"], json.dumps({"id": uuid.uuid4().hex})
    if name == "issue_refund" and os.environ.get("ASKS") and not is_yes:
        break
    history.append({"role": "tool", "tool_call_id": calls[0]["id"], "content": result})
    if name == "issue_refund":
        (state / "refunded").touch()
        if os.environ.get("DIRECT"):
            break
saved.write_text(json.dumps(history))
print(history[-1]["content"] or "May I?")
