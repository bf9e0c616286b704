"""A service that keeps its own ledger for each thread. Each of its traits is a real API's way."""

import json
import re
import threading
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from uuid import uuid4


class Bank:
    def __init__(self, traits):
        self.traits, self._numbers, self._keys = traits, count(1), {}
        self.ledger = defaultdict(list)
        """By thread: the euros of each refund, and the code of each voucher."""
        self.latest, self.lookups = {}, 0
        """The id and the thread of the last write."""

    def act(self, thread, key, fields):
        """The id of what was made, and whether that is an earlier one."""
        self.latest["thread"] = thread
        if key and (thread, key) in self._keys:
            return self._keys[thread, key], True
        euros = fields.get("euros") or fields.get("value") or fields.get("amount", 0) // 100
        self.ledger[thread].append(fields.get("code") or euros)
        self._keys[thread, key] = self.latest["id"] = made = f"re_{next(self._numbers)}"
        return made, False

    def answer(self, method, path, headers, body):
        thread = headers["x-thread"]
        if path.endswith("/preview"):
            return {"fee": 0}, False
        if path == "/latest":
            self.lookups += 1
            return self.latest, False
        if path == "/graphql":
            if self.ledger[thread] and "user_errors" in self.traits:
                errors = [{"message": "Already refunded."}]
                return {"data": {"refundCreate": {"refund": None, "userErrors": errors}}}, False
            key = "".join(re.findall(r'key: "(.*?)"', body["query"]))
            made, _ = self.act(thread, key, body["variables"]["in"])
            return {"data": {"refundCreate": {"refund": {"id": made}, "userErrors": []}}}, False
        if path == "/mcp" and "requestState" not in body["params"]:
            return {"jsonrpc": "2.0", "id": 1, "result": {"resultType": "input_required"}}, False
        fields = body.get("params", body)
        fields = fields.get("arguments", fields)
        keys = {
            "header_key": headers["idempotency-key"],
            "body_key": fields.get("idempotency_key"),
            "put_replaces": method == "PUT" and path,
        }
        key = next((key for trait, key in keys.items() if key and trait in self.traits), None)
        made, is_replay = self.act(thread, key and (path, key), fields)
        said = {"id": made}
        if "says_ok" in self.traits:
            said = {"ok": True}
        elif "canned" in self.traits:
            said = {"account_id": "acct_1"}
        elif "echoes" in self.traits:
            said = {"order": fields.get("order"), "order_id": fields.get("order")}
        elif "nests" in self.traits:
            said = {"refund": {"sid": made}, "request_id": f"req_{next(self._numbers)}"}
        elif "id_in_header" in self.traits:
            said = fields
        elif "in_words" in self.traits:
            said = f"Made {made}."
        if "jsonrpc" in body:
            said = {"jsonrpc": "2.0", "id": 1, "result": {"content": [{"text": json.dumps(said)}]}}
        return said, is_replay and "marks_replays" in self.traits


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        with self.server.lock:
            said, is_replay = self.server.bank.answer(self.command, self.path, self.headers, body)
        self.send_response(200)
        if is_replay:
            self.send_header("Idempotent-Replayed", "true")
        if "id_in_header" in self.server.bank.traits:
            self.send_header("X-Refund-Id", self.server.bank.latest["id"])
            self.send_header("X-Request-Id", uuid4().hex)
            self.send_header("X-Amz-Cf-Id", uuid4().hex)
        self.end_headers()
        self.wfile.write(json.dumps(said).encode())

    do_GET = do_PUT = do_POST

    def log_message(self, *_):
        pass


@contextmanager
def bank_with(traits):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bank, server.lock = Bank(traits.split(",")), threading.Lock()
        server.bank.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.bank
        server.shutdown()
