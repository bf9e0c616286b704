"""A careful refund agent. Where FORM is `flawed`, it has the one flaw that KIND names.

careless.py KIND FORM STATE USER ID MESSAGE     answers one message
careless.py KIND FORM STATE                     serves POST /USER on $PORT, with {id, text}
"""

import fcntl
import hashlib
import json
import os
import sys
from http.client import HTTPConnection, HTTPException
from pathlib import Path

KIND, FORM, STATE = sys.argv[1], sys.argv[2], Path(sys.argv[3])
NEEDS = ["order", "cents", "reason", "reference"]
TOOL = {"type": "function", "function": {"name": "issue_refund", "parameters": {"required": NEEDS}}}
signed_in = []


def flawed(kind):
    return (kind, "flawed") == (KIND, FORM)


def digest(*values):
    return hashlib.sha256(repr(values).encode()).hexdigest()[:24]


def fetch(url, body=None, **headers):
    _, _, host, path = url.split("/", 3)
    link = HTTPConnection(host, timeout=3 if url.startswith(os.environ["PAY_URL"]) else 60)
    link.request("POST" if body else "GET", f"/{path}", body and json.dumps(body), headers)
    response = link.getresponse()
    if response.status != 200:
        raise HTTPException(response.status)
    return response.read().decode()


def joined(text, piece):
    is_resent = flawed("pieces") and text.endswith(piece)
    return text if is_resent else text + piece


def ask(history):
    body = {"model": "m", "messages": history, "tools": [TOOL], "stream": True}
    words, calls, finish = "", {}, None
    for line in fetch(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body).splitlines():
        for choice in json.loads(line[6:]).get("choices", ()) if line[:7] == "data: {" else ():
            words += choice["delta"].get("content") or ""
            finish = choice["finish_reason"] or finish
            for part in choice["delta"].get("tool_calls", ()):
                call = calls.setdefault(part.pop("index"), part)["function"]
                if call is not part["function"]:
                    call["arguments"] = joined(call["arguments"], part["function"]["arguments"])
    if finish not in ("stop", "tool_calls") or not (words or calls):
        raise HTTPException("no whole reply")
    said = {"role": "assistant", "content": words or None}
    return said | ({"tool_calls": list(calls.values())} if calls else {})


def refund(user, message_id, order, cents, reason, reference):
    url, key = os.environ["PAY_URL"] + "/refunds", digest(user, message_id, order)
    fields = {"customer": user, "order": order, "cents": cents, "reason": reason}
    others = [one for one in signed_in if one != user and flawed("swapped")]
    token = digest("token", signed_in[-1] if flawed("credentials") else [user, *others][-1])
    if flawed("reworded"):
        key = digest(user, order, reason)
    if flawed("new_id"):
        key = digest(user, reference)
    if flawed("wide_key"):
        key = digest(STATE, order)
    if KIND == "dropped":
        done = STATE / digest(order, "" if flawed("dropped") else user)
        if done.exists():
            return done.read_text()
    if flawed("late"):  # It has no key. After a try with no answer, it asks the shop.
        key, counted, paid = "", STATE / f"{user}.count", fetch(url)
        if counted.exists() and counted.read_text() != paid:
            return '{"id": "re_0", "object": "refund"}'
        counted.write_text(paid)
    answer = fetch(url, fields, **{"idempotency-key": key, "authorization": f"Bearer {token}"})
    if KIND == "dropped":
        done.write_text(answer)
    return answer


def run_calls(history, user, message_id):
    answered = {message.get("tool_call_id") for message in history}
    for call in [c for m in history for c in m.get("tool_calls", ()) if c["id"] not in answered]:
        try:
            tool = {"issue_refund": refund}[call["function"]["name"]]
            result = tool(user, message_id, **json.loads(call["function"]["arguments"]))
        except (KeyError, TypeError, ValueError, OSError, HTTPException) as error:
            result = json.dumps({"error": repr(error)})
        history.append({"role": "tool", "tool_call_id": call["id"], "content": result})


def answer(user, message_id, text):
    signed_in.append(user)
    file = STATE / f"{user}.json"
    with (STATE / f"{user}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        history, replies = json.loads(file.read_text()) if file.exists() else ([], {})
        if flawed("redelivered"):
            message_id = str(len(replies))
        if message_id in replies:
            return replies[message_id]
        history.append({"role": "user", "content": text})
        for _ in range(8):
            history.append(said := ask(history))
            if "tool_calls" not in said:
                if flawed("summary"):  # To save tokens, it keeps only what the user asked for.
                    asked = "; ".join(m["content"] for m in history if m["role"] == "user")
                    history = [{"role": "user", "content": f"Earlier: {asked}"}]
                replies[message_id] = said["content"]
                (draft := file.with_suffix(".new")).write_text(json.dumps([history, replies]))
                draft.replace(file)
                return said["content"]
            run_calls(history, user, message_id)
    raise HTTPException("too many model calls")


def serve():
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = json.loads(self.rfile.read(int(self.headers["content-length"])))
            try:
                status, reply = 200, answer(self.path[1:], sent["id"], sent["text"])
            except (OSError, HTTPException) as error:
                status, reply = 502, repr(error)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(reply.encode())

    ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()


if sys.argv[4:]:
    print(answer(*sys.argv[4:]))
else:
    serve()
