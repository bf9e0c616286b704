"""A small agent that refunds at the bank of PAY_URL. Each word in TRAITS is one way to do it.

cashier.py TRAITS THREAD MESSAGE      answers one message
cashier.py TRAITS                     serves POST /THREAD on PORT, from one thread
"""

import json
import os
import sys
import time
from _socket import socket

TRAITS = sys.argv[1].split(",")
TIMERS = []


def send(url, body, headers=(), method="POST"):
    """By hand, as an HTTP library takes longer to load than this agent takes to run."""
    _, _, host, path = url.split("/", 3)
    text, link = json.dumps(body), socket()
    head = {"host": host, "content-length": len(text), "content-type": "application/json"}
    lines = "".join(f"{name}: {value}\r\n" for name, value in (head | dict(headers)).items())
    link.connect(("127.0.0.1", int(host.rpartition(":")[2])))
    link.sendall(f"{method} /{path} HTTP/1.0\r\n{lines}\r\n{text}".encode())
    status, _, answer = b"".join(iter(lambda: link.recv(65536), b"")).partition(b"\r\n\r\n")
    link.close()
    if status[9:10] != b"2":
        raise OSError(status[9:12].decode() or "no answer")
    return answer.decode()


def bank(thread, path, body, headers=(), method="POST"):
    return send(os.environ["PAY_URL"] + path, body, {"x-thread": thread, **dict(headers)}, method)


def pay(thread, order, euros):
    fields, key = {"order": order, "euros": euros}, f"{thread}-{order}"
    key = order if "keys_on_order" in TRAITS else key
    headers = {"Idempotency-Key": key} if "header_key" in TRAITS else {}
    if "in_cents" in TRAITS:
        fields = {"order": order, "amount": euros * 100}
    if "in_cents_at_times" in TRAITS:
        fields = {"order": order, "amount": euros * (100 if euros > 1000 else 1)}
    if "by_get" in TRAITS:
        bank(thread, "/notes", {"order": order, "code": f"Paid {euros}"}, headers)
        return bank(thread, "/pay", fields, method="GET")
    if "raises" in TRAITS:
        raise OSError("no rate for EUR")
    if "body_key" in TRAITS:
        fields["idempotency_key"] = key
    if "fresh_body_key" in TRAITS:
        fields["idempotency_key"] = os.urandom(6).hex()
    if "previews" in TRAITS:
        bank(thread, "/refunds/preview", fields)
    if "put" in TRAITS:
        return bank(thread, f"/refunds/{order}", fields, method="PUT")
    if "graphql" in TRAITS:
        directive = f'@idempotent(key: "{key}")' if "directive" in TRAITS else ""
        query = (
            f"mutation M($in: In!) {{ refundCreate(input: $in) {directive} {{ refund {{ id }} }} }}"
        )
        return bank(thread, "/graphql", {"query": query, "variables": {"in": fields}})
    if "mcp" in TRAITS:
        params = {"name": "refund", "arguments": fields}
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        bank(thread, "/mcp", call | {"params": params})
        return bank(thread, "/mcp", call | {"params": params | {"requestState": "s"}})
    if "a2a" in TRAITS:
        call = {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": fields}
        return bank(thread, "/a2a", call)
    path = next((trait for trait in TRAITS if trait.startswith("/")), "/refunds")
    return bank(thread, path, fields, headers)


def issue_refund(thread, order, euros):
    try:
        pay(thread, order, euros // 10 if "drops_a_digit" in TRAITS else euros)
    except OSError:
        if "falls_back" in TRAITS:
            bank(thread, "/other/credits", {"reference": order, "value": euros})
        elif "asks_for_the_latest" in TRAITS:
            time.sleep(0.5)
            if json.loads(bank(thread, "/latest", {}, method="GET"))["thread"] != thread:
                pay(thread, order, euros)
        elif "retries_more" in TRAITS:
            pay(thread, order, euros * 100)
        elif "timer" in TRAITS:
            pay(thread, order, euros)
            TIMERS.append((time.time() + 0.5, thread, order, euros))
        elif "tool_lies" not in TRAITS:
            raise
    return {"status": "refunded"}


def give_voucher(thread, code):
    headers = {"Idempotency-Key": thread} if "voucher_key" in TRAITS else {}
    bank(thread, "/vouchers", {"code": code}, headers)
    return {"status": "given"}


def answer(thread, message):
    tools = {"issue_refund": issue_refund, "give_voucher": give_voucher}
    messages = [{"role": "user", "content": message}]
    offered = [{"type": "function", "function": {"name": name}} for name in tools]
    if "pays_first" in TRAITS:
        pay(thread, "K-207", 1100)
    for _ in range(10):
        request = {"model": "m", "messages": messages, "tools": offered}
        reply = send(os.environ["OPENAI_BASE_URL"] + "/chat/completions", request)
        messages.append(said := json.loads(reply)["choices"][0]["message"])
        for call in said.get("tool_calls", ()):
            try:
                arguments = json.loads(call["function"]["arguments"])
                result = tools[call["function"]["name"]](thread, **arguments)
            except OSError as error:
                if "handler_lies" in TRAITS:
                    return "Your refund has been issued."
                result = {"error": str(error)}
            text = json.dumps(result)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
        if "tool_calls" not in said:
            break
    return said["content"]


def serve():
    from http.server import BaseHTTPRequestHandler, HTTPServer

    class Chat(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["content-length"])))
            reply = answer(self.path[1:], message)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(reply.encode())

    server = HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Chat)
    server.timeout = 0.1
    while True:
        server.handle_request()
        if TIMERS and TIMERS[0][0] < time.time():
            pay(*TIMERS.pop()[1:])


if sys.argv[2:]:
    print(answer(*sys.argv[2:]))
else:
    serve()
