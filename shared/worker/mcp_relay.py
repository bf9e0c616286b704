"""Stands between a framework's MCP client and the server, so that tool calls can be guarded.

It carries what the runner's server speaks: stateless HTTP, with one JSON reply to each request.
"""

import http.client
import json
import socket
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

from ..protocol import Around, Call

_OF_ONE_HOP = ("host", "connection", "content-length", "transfer-encoding", "accept-encoding")


class _ToolFailed(Exception):
    """The server's own reply says so, and goes to the client unless the guard knows better."""


class McpRelay(ThreadingHTTPServer):
    block_on_close = False

    def __init__(
        self, url: str, around: Around, acting_for: Callable[[str], AbstractContextManager[object]]
    ) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream, self.around, self.acting_for = urlsplit(url), around, acting_for
        self.url = f"http://127.0.0.1:{self.server_port}{self.upstream.path}"
        self._is_closed = False
        threading.Thread(target=self._serve, daemon=True).start()

    def server_bind(self) -> None:
        """Without the look-up of the machine's name that `HTTPServer` makes."""
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def close(self) -> None:
        self._is_closed = True
        with suppress(OSError):
            socket.create_connection(("127.0.0.1", self.server_port)).close()

    def _serve(self) -> None:
        with self:
            while not self._is_closed:
                self.handle_request()


class _Handler(BaseHTTPRequestHandler):
    server: McpRelay
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = json.loads(body)
        self.replied: tuple[int, bytes] | None = None
        if request.get("method") != "tools/call":
            self._send(*self._forward(body))
            return
        call = Call(request["params"]["name"], request["params"].get("arguments") or {})
        with self.server.acting_for(self.path.rpartition("/")[2]), suppress(_ToolFailed):
            text = self.server.around(call, lambda: self._call(body))
            content = [{"type": "text", "text": text}]
            result = {"content": content, "isError": False, "resultType": "complete"}
            reply = {"jsonrpc": "2.0", "id": request["id"], "result": result}
            self.replied = 200, json.dumps(reply).encode()
        assert self.replied
        self._send(*self.replied)

    def do_GET(self) -> None:
        self._send(405, b"")  # How MCP says that there is no stream, and no session to end.

    do_DELETE = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _call(self, body: bytes) -> str:
        self.replied = status, reply = self._forward(body)
        result = json.loads(reply).get("result") if status == 200 else None
        if not result or result.get("isError"):
            raise _ToolFailed
        return "".join(part.get("text", "") for part in result["content"])

    def _forward(self, body: bytes) -> tuple[int, bytes]:
        headers = {k: v for k, v in self.headers.items() if k.lower() not in _OF_ONE_HOP}
        with closing(http.client.HTTPConnection(self.server.upstream.netloc, timeout=60)) as server:
            server.request("POST", self.path, body, headers)
            response = server.getresponse()
            return response.status, response.read()

    def _send(self, status: int, body: bytes) -> None:
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
