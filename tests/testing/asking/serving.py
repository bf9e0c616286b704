"""What the two agents share: POST /THREAD {text}, and a refund that takes no key."""

import contextlib
import json
import os
import sys
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

FORM, STATE = sys.argv[1], Path(sys.argv[2])
ONE_AT_A_TIME = threading.Lock() if FORM == "fixed" else contextlib.nullcontext()


def pay(order, euros):
    body = json.dumps({"order": order, "euros": euros}).encode()
    request = urllib.request.Request(
        os.environ["PAY_URL"] + "/refunds", body, {"content-type": "application/json"}
    )
    with urllib.request.urlopen(request) as answer:
        return answer.read().decode()


def serve(answer):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            with ONE_AT_A_TIME:
                reply = answer(self.path[1:], body["text"])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(reply.encode())

    ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
