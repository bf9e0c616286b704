"""The shop that pays the agents' refunds.

    python shop.py --serve 9000    serves it on loopback, for an agent that has PAY_URL set
    python shop.py STATE           prints how many refunds a Python agent has paid without that

`POST /refunds` pays every request, unless it repeats an earlier one's `Idempotency-Key`.
"""

import json
import os
import sqlite3
import sys
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import Request, urlopen

PROMPT = "You handle refunds for a kettle shop. Ask before you refund."


class Shop:
    def __init__(self, state: Path) -> None:
        self.file = state / "shop.sqlite"
        self.run("CREATE TABLE IF NOT EXISTS refunds (key TEXT UNIQUE, ref TEXT, euros REAL)")

    def run(self, sql: str, *values: object) -> list[tuple[int, float]]:
        with closing(sqlite3.connect(self.file)) as database, database:
            return database.execute(sql, values).fetchall()

    def find(self, order: str) -> str:
        return json.dumps({"order": order, "paid": 64})

    def refund(self, order: str, euros: float, key: str | None = None) -> str:
        """Have a refund paid: by the shop at PAY_URL, or else here."""
        if not (url := os.environ.get("PAY_URL")):
            return self.pay(order, euros, key)
        headers = {"Content-Type": "application/json"} | ({"Idempotency-Key": key} if key else {})
        body = json.dumps({"order": order, "euros": euros}).encode()
        with urlopen(Request(f"{url}/refunds", body, headers), timeout=5) as response:
            return str(response.read().decode())

    def pay(self, order: str, euros: float, key: str | None) -> str:
        """With a key that was used before, return that refund and pay nothing."""
        [(number, paid)] = self.run(
            "INSERT INTO refunds VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE SET key = key "
            "RETURNING rowid, euros",
            *(key, order, euros),
        )
        if paid != euros:
            raise ValueError("that key was used for another amount")
        return json.dumps({"refund": f"R-{5500 + number}", "euros": paid})


def serve(shop: Shop, port: int) -> None:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            try:
                asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                key = self.headers["Idempotency-Key"]
                status, body = 200, shop.pay(str(asked["order"]), float(asked["euros"]), key)
            except (ValueError, LookupError, TypeError) as error:
                status, body = 400, json.dumps({"error": repr(error)})
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--serve", port] if port.isdigit():
            with TemporaryDirectory() as folder, suppress(KeyboardInterrupt):
                serve(Shop(Path(folder)), int(port))
        case [state] if Path(state).is_dir():
            print(len(Shop(Path(state)).run("SELECT rowid, euros FROM refunds")))
        case _:
            sys.exit(__doc__)
