"""Stops the clients that ignore the proxy, by ruling on each address that a program turns to."""

import contextlib
import errno
import os
import select
import socket
import struct
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor

from compare.testing.programs import seccomp
from compare.testing.programs.dns import Resolver
from compare.testing.programs.proxy import Proxy
from compare.testing.programs.reach import Reach, is_loopback

_DNS_PORT = 53
_HOST_AT: dict[int, slice] = {socket.AF_INET: slice(4, 8), socket.AF_INET6: slice(8, 24)}
# These would look a name up for the program. Without them, the C library asks by DNS.
_RESOLVERS = (b"/nscd/socket", b"/io.systemd.Resolve", b"/avahi-daemon/socket")
_MALFORMED = (OSError, ValueError, IndexError, OverflowError, struct.error)


@contextlib.contextmanager
def fenced(reach: Reach, proxy: Proxy) -> Iterator[Executor]:
    """Yields the thread on which to start processes. Afterwards they can connect to nothing."""
    with ThreadPoolExecutor(1) as starter:
        listener = starter.submit(seccomp.install).result()
        stopped, stop = os.pipe()
        fence = _Fence(reach, proxy)
        threading.Thread(target=fence.serve, args=(listener, stopped), daemon=True).start()
        try:
            yield starter
        finally:
            os.close(stop)


class _Fence:
    def __init__(self, reach: Reach, proxy: Proxy) -> None:
        self._reach, self._proxy, self._names = reach, proxy, Resolver(reach)
        self._dns = socket.socket(type=socket.SOCK_DGRAM)
        self._dns.bind(("127.0.0.1", 0))

    def serve(self, listener: int, stopped: int) -> None:
        waiting = select.poll()
        for source in (listener, stopped, self._dns):
            waiting.register(source, select.POLLIN)
        try:
            while stopped not in (ready := dict(waiting.poll())):
                with contextlib.suppress(*_MALFORMED):  # Or the caller was killed meanwhile.
                    if ready.get(listener, 0) & select.POLLIN:
                        self._rule(seccomp.SystemCall.receive(listener))
                    if self._dns.fileno() in ready:
                        query, asker = self._dns.recvfrom(4096)
                        self._dns.sendto(self._names.answer(query), asker)
        finally:
            self._dns.close()
            os.close(listener)
            os.close(stopped)

    def _rule(self, call: seccomp.SystemCall) -> None:
        try:
            errors = [self._error(call, *address) for address in call.addresses()]
        except _MALFORMED:
            errors = [errno.EACCES]
        call.answer(max(errors, default=0))

    def _error(self, call: seccomp.SystemCall, at: int, address: bytes) -> int:
        (family,) = struct.unpack_from("H", address)
        if family == socket.AF_UNIX:
            return errno.ENOENT if address[2:].split(b"\0")[0].endswith(_RESOLVERS) else 0
        if not (place := _HOST_AT.get(family)):
            return 0
        host = socket.inet_ntop(family, address[place]).removeprefix("::ffff:")
        port, name = int.from_bytes(address[2:4]), self._names.behind.get(host)
        if ours := self._instead(name or host, port):
            loopback = "127.0.0.1" if family == socket.AF_INET else "::ffff:127.0.0.1"
            changed = bytearray(address[: place.stop])
            changed[2:4], changed[place] = ours.to_bytes(2), socket.inet_pton(family, loopback)
            call.overwrite(at, bytes(changed))
            return 0
        # The C library connects to port 0 to rank a name's addresses, and sends nothing.
        if not name and self._reach.admits_address(host, port):
            return 0
        if port:
            self._reach.block(name or host, port)
        return errno.ENETUNREACH

    def _instead(self, host: str, port: int) -> int | None:
        """The port of ours that answers in this address's place."""
        if port == _DNS_PORT:
            return int(self._dns.getsockname()[1])
        if is_loopback(host) and port in self._reach.proxy_ports:
            return self._proxy.port
        return self._proxy.doors.get(host) if port else None
