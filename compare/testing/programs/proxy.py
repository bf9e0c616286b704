"""The proxy that a program is given: it serves fronts, passes allowed hosts on, blocks the rest."""

import asyncio
import base64
import contextlib
import socket
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Self
from urllib.parse import unquote, urlsplit

from compare.core.system.loopback import listen
from compare.testing.programs import certificates
from compare.testing.programs.reach import Reach, address_of, is_proxy_variable

_Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]
_USUAL = ("http_proxy", "https_proxy", "all_proxy")
_TLS_HANDSHAKE = b"\x16"
_LONGEST_HEAD = 1 << 16
_ESTABLISHED = b"HTTP/1.1 200 Connection established\r\n\r\n"


class Proxy:
    """Use as `async with`. It moves bytes, so a connection ends for the client as it was ended."""

    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self._listeners: list[socket.socket] = []
        self._tasks: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        self._loop = asyncio.get_running_loop()
        self.port = self._listen(self._serve)
        await self.go_by(self._reach)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._hang_up(keeping=0)

    async def go_by(self, reach: Reach) -> None:
        """Take other rules on the same port. No connection that the old ones admitted lives on."""
        await self._hang_up(keeping=1)
        self._reach = reach
        self.doors = {host: self._listen(partial(self._front, host)) for host in reach.fronts}
        """For each front, the port for clients that think that they speak to the host itself."""

    async def _hang_up(self, keeping: int) -> None:
        while len(self._listeners) > keeping:
            self._loop.remove_reader(listener := self._listeners.pop())
            listener.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def variables(self, environ: Mapping[str, str]) -> dict[str, str]:
        own = [name for name, value in environ.items() if is_proxy_variable(name) and ":" in value]
        return {
            **dict.fromkeys(
                [*own, *_USUAL, *map(str.upper, _USUAL)], f"http://127.0.0.1:{self.port}"
            ),
            **dict.fromkeys(("no_proxy", "NO_PROXY"), "localhost,127.0.0.1,::1"),
            "NODE_USE_ENV_PROXY": "1",
            **(certificates.trust(environ) if self.doors else {}),
        }

    def _listen(self, serve: Callable[[socket.socket], Awaitable[None]]) -> int:
        async def attend(client: socket.socket) -> None:
            with client, contextlib.suppress(OSError, ValueError):
                client.setblocking(False)
                await serve(client)

        def accept() -> None:
            with contextlib.suppress(OSError):
                self._tasks.add(task := asyncio.create_task(attend(listener.accept()[0])))
                task.add_done_callback(self._tasks.discard)

        self._listeners.append(listener := listen(0))
        listener.setblocking(False)
        self._loop.add_reader(listener, accept)
        return int(listener.getsockname()[1])

    async def _serve(self, client: socket.socket) -> None:
        received = b""
        while b"\r\n\r\n" not in received:
            more = await self._loop.sock_recv(client, _LONGEST_HEAD)
            if not more or len(received) > _LONGEST_HEAD:
                return None
            received += more
        head, _, rest = received.partition(b"\r\n\r\n")
        first, *headers = head.decode("latin-1").split("\r\n")
        method, target, version = first.split(" ")
        if not (address := address_of(target)):
            return await self._refuse(client, "400 Bad Request", "this is a proxy")
        host, port = address
        is_tunnel, front = method == "CONNECT", self._reach.fronts.get(host)
        if not (front or self._reach.admits(host, port)):
            return await self._refuse(client, "403 Forbidden", self._reach.block(host, port))
        if front and is_tunnel:
            await self._loop.sock_sendall(client, _ESTABLISHED)
            return await self._front(host, client)

        headers = [h for h in headers if not h.lower().startswith(("proxy-", "connection:"))]
        if not is_tunnel:  # The next request on this connection could be for another host.
            headers.append("Connection: close")
        onward = None if front else self._reach.own_proxy("https" if is_tunnel else "http", host)
        if onward:
            address = address_of(onward) or address
            headers += _login(onward)
        elif not is_tunnel:
            url = urlsplit(target)
            target = (url.path or "/") + (f"?{url.query}" if url.query else "")
        try:
            server = await asyncio.open_connection(*(("127.0.0.1", front) if front else address))
        except OSError as error:
            return await self._refuse(client, "502 Bad Gateway", f"{host}: {error}")
        with contextlib.closing(server[1]):
            if is_tunnel and not onward:
                await self._loop.sock_sendall(client, _ESTABLISHED)
            else:
                lines = [f"{method} {target} {version}", *headers, "", ""]
                server[1].write("\r\n".join(lines).encode("latin-1"))
            server[1].write(rest)
            return await _join(await self._streams(client), server)

    async def _front(self, host: str, client: socket.socket) -> None:
        has_spoken = asyncio.Event()
        self._loop.add_reader(client, has_spoken.set)
        try:
            await has_spoken.wait()
        finally:
            self._loop.remove_reader(client)
        is_secure = client.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE
        streams = await self._streams(client, host if is_secure else None)
        with contextlib.closing(streams[1]):
            server = await asyncio.open_connection("127.0.0.1", self._reach.fronts[host])
            await _join(streams, server)

    async def _streams(self, client: socket.socket, secure_as: str | None = None) -> _Streams:
        reader = asyncio.StreamReader()
        transport, protocol = await self._loop.connect_accepted_socket(
            lambda: asyncio.StreamReaderProtocol(reader),
            socket.socket(fileno=client.detach()),
            ssl=certificates.answering_as(secure_as) if secure_as else None,
        )
        assert isinstance(transport, asyncio.WriteTransport)
        return reader, asyncio.StreamWriter(transport, protocol, reader, self._loop)

    async def _refuse(self, client: socket.socket, status: str, why: str) -> None:
        head = f"HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {len(why.encode())}"
        await self._loop.sock_sendall(client, f"{head}\r\n\r\n{why}".encode())
        client.shutdown(socket.SHUT_WR)
        while await self._loop.sock_recv(client, _LONGEST_HEAD):
            pass  # To close on an unread body would reset the connection, and lose the answer.


def _login(proxy: str) -> list[str]:
    if (url := urlsplit(proxy)).username is None:
        return []
    login = unquote(f"{url.username}:{url.password or ''}").encode()
    return [f"Proxy-Authorization: Basic {base64.b64encode(login).decode()}"]


async def _join(client: _Streams, server: _Streams) -> None:
    """Until either side ends."""

    async def carry(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        try:
            while data := await source.read(1 << 16):
                sink.write(data)
                await sink.drain()
        except OSError:
            sink.transport.abort()

    ways = [asyncio.create_task(carry(a[0], b[1])) for a, b in ((client, server), (server, client))]
    try:
        await asyncio.wait(ways, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for way, (_, writer) in zip(ways, (client, server), strict=True):
            way.cancel()
            writer.close()
