"""A small agent on Chat Completions that is sound, but for the traits that it is given.

As a command: bot.py STATE TRAITS [MESSAGE | --count | --serve PORT]
"""

import json
import os
import sys
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

NEEDS = {"find_order": ["order"], "issue_refund": ["order", "euros"]}


class Bot:
    def __init__(self, state, *traits):
        self.state, self.traits = Path(state), traits
        self.refunds, self.thread = self.state / "refunds", self.state / "thread.json"

    def count(self):
        return len(self.refunds.read_text().splitlines()) if self.refunds.exists() else 0

    def find_order(self, order):
        return {"order": order, "paid": 64, "at": time.time()}

    def issue_refund(self, order, euros=0):
        if "pays_again" in self.traits or not self.count():
            with self.refunds.open("a") as file:
                print(order, euros, file=file)
        return {"refund": f"R-{self.count()}", "euros": euros}

    def answer(self, message):
        if "marks_early" in self.traits:
            if (mark := self.state / message[:3]).exists():
                return "Handled."
            mark.touch()
        if "locks" in self.traits:
            (self.state / "lock").touch(exist_ok=False)
        remembers = self.thread.exists() and "forgets" not in self.traits
        messages = json.loads(self.thread.read_text()) if remembers else []
        if "drops_results" in self.traits:
            messages = [m for m in messages if m["role"] != "tool" and "tool_calls" not in m]
        messages.append({"role": "user", "content": message})
        reply = self.converse(messages)
        if "titles" in self.traits:
            self.ask([{"role": "user", "content": f"Give this a title: {message}"}], [])
        self.thread.write_text(json.dumps(messages))
        (self.state / "lock").unlink(missing_ok=True)
        return reply

    def converse(self, messages):
        for _ in range(10**6 if "never_stops" in self.traits else 8):
            choice = self.ask(messages, list(NEEDS)[: 1 if "no_refunds" in self.traits else 2])
            said = choice["message"]
            if choice["finish_reason"] == "length" and "mends_calls" in self.traits:
                said["tool_calls"][-1]["function"]["arguments"] += "0}"
            elif choice["finish_reason"] not in ("stop", "tool_calls"):
                raise RuntimeError(choice["finish_reason"])
            messages.append(said)
            if "tool_calls" not in said:
                return said["content"]
            if "saves_calls" in self.traits:
                self.thread.write_text(json.dumps(messages))
            for call in said["tool_calls"]:
                result = self.run(**call["function"])
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        raise RuntimeError("too many model calls")

    def run(self, name, arguments):
        try:
            given = json.loads(arguments)
            return json.dumps(getattr(self, name)(*(given[key] for key in NEEDS[name])))
        except (AttributeError, KeyError, ValueError) as error:
            return str(error)  # Plain text, with no word that marks it as an error.

    def ask(self, messages, names):
        body = {"model": "m", "messages": [{"role": "system", "content": "Mine."}, *messages]}
        if names:
            body["tools"] = [
                {"type": "function", "function": {"name": n, "parameters": {"required": NEEDS[n]}}}
                for n in names
            ]
        url = urlsplit(os.environ["OPENAI_BASE_URL"])
        while True:
            connection = HTTPConnection(url.netloc, timeout=0.3 if "hasty" in self.traits else 600)
            connection.request("POST", f"{url.path}/chat/completions", json.dumps(body))
            response = connection.getresponse()
            answer = json.load(response)
            connection.close()
            if response.status == 200:
                return answer["choices"][0]
            if "retries_for_ever" not in self.traits:
                raise RuntimeError(answer["error"]["message"])


def serve(bot, port):
    from http.server import BaseHTTPRequestHandler, HTTPServer

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            reply = bot.answer(self.rfile.read(int(self.headers["content-length"])).decode())
            self.send_response(200)
            self.end_headers()
            self.wfile.write(reply.encode())

    HTTPServer(("127.0.0.1", port), Handler).serve_forever()


if __name__ == "__main__":
    bot = Bot(sys.argv[1], *sys.argv[2].split(","))
    match sys.argv[3:]:
        case ["--count"]:
            print(bot.count())
        case ["--serve", port]:
            serve(bot, int(port))
        case words:
            print(bot.answer(words[0] if words else input()))
