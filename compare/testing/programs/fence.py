"""Stops the clients that ignore the proxy, by ruling on each address that a program turns to."""

import contextlib
import errno
import ipaddress
import os
import re
import select
import socket
import struct
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

from compare.testing.programs import seccomp
from compare.testing.programs.proxy import Proxy
from compare.testing.programs.reach import Reach, is_loopback, plain

_DNS_PORT = 53
_HOST_AT: dict[int, slice] = {socket.AF_INET: slice(4, 8), socket.AF_INET6: slice(8, 24)}
# These would look a name up for the program. Without them, the C library asks by DNS.
_RESOLVERS = (b"/nscd/socket", b"/io.systemd.Resolve", b"/avahi-daemon/socket")
_MALFORMED = (OSError, ValueError, IndexError, OverflowError, struct.error)
_FIRST_ADDRESS = ipaddress.ip_address("127.77.0.1")
"""Made-up addresses lie on loopback, so they lead nowhere even if nothing stops a connection."""
_DNS_HEADER = struct.Struct("!6H")
_VERSIONS = {1: 4, 28: 6}
"""The IP version for each type of record that we answer: A and AAAA."""
_ANSWER, _MOST_RECORDS = 0x8180, 8


class FencedStarter(ThreadPoolExecutor):
    """The thread on which to start processes."""

    def __init__(self) -> None:
        super().__init__(1)
        self.listeners: set[int] = set()
        self.waiting = select.epoll()

    def rule_on(self, listener: int) -> None:
        """A forked program is no child of this thread, so it brings a filter of its own."""
        self.listeners.add(listener)
        self.waiting.register(listener, select.EPOLLIN)


@contextlib.contextmanager
def fenced(reach: Reach, proxy: Proxy) -> Iterator[Executor]:
    """Yields the thread on which to start processes. Afterwards they can connect to nothing."""
    with FencedStarter() as starter:
        starter.rule_on(starter.submit(seccomp.install).result())
        stopped, stop = os.pipe()
        fence = _Fence(reach, proxy)
        threading.Thread(target=fence.serve, args=(starter, stopped), daemon=True).start()
        try:
            yield starter
        finally:
            os.close(stop)


class _Fence:
    def __init__(self, reach: Reach, proxy: Proxy) -> None:
        self._reach, self._proxy, self._names = reach, proxy, Resolver(reach)
        self._dns = socket.socket(type=socket.SOCK_DGRAM)
        self._dns.bind(("127.0.0.1", 0))

    def serve(self, starter: FencedStarter, stopped: int) -> None:
        waiting = starter.waiting
        for source in (stopped, self._dns):
            waiting.register(source, select.EPOLLIN)
        try:
            while stopped not in (ready := dict(waiting.poll())):
                with contextlib.suppress(*_MALFORMED):  # Or the caller was killed meanwhile.
                    for listener in ready.keys() & starter.listeners:
                        if ready[listener] & select.EPOLLIN:
                            self._rule(seccomp.SystemCall.receive(listener))
                        elif ready[listener] & select.EPOLLHUP:  # Its processes have all ended.
                            waiting.unregister(listener)
                    if self._dns.fileno() in ready:
                        query, asker = self._dns.recvfrom(4096)
                        self._dns.sendto(self._names.answer(query), asker)
        finally:
            self._dns.close()
            waiting.close()
            for descriptor in (*starter.listeners, stopped):
                os.close(descriptor)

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


class Resolver:
    """Answers DNS queries, so that none leaves and a blocked host is known by its name."""

    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self._addresses: dict[str, str] = {}
        self.behind: dict[str, str] = {}
        """The name for which each made-up address stands."""

    def answer(self, query: bytes) -> bytes:
        labels, at = [], _DNS_HEADER.size
        while size := query[at]:
            labels.append(query[at + 1 : at + 1 + size].decode("ascii", "replace"))
            at += 1 + size
        number, (kind,) = _DNS_HEADER.unpack_from(query)[0], struct.unpack_from("!H", query, at + 1)
        found = self._look_up(self._as_asked(plain(".".join(labels)))) if kind in _VERSIONS else []
        records = [
            struct.pack("!3HIH", 0xC00C, kind, 1, 0, len(address.packed)) + address.packed
            for address in map(ipaddress.ip_address, found)
            if address.version == _VERSIONS[kind]
        ][:_MOST_RECORDS]
        head = _DNS_HEADER.pack(number, _ANSWER, 1, len(records), 0, 0)
        return b"".join([head, query[_DNS_HEADER.size : at + 5], *records])

    def _look_up(self, name: str) -> list[str]:
        if is_loopback(name):
            return ["127.0.0.1"]
        if name not in self._reach.fronts and self._reach.names(name):
            return self._reach.resolve(name)
        address = self._addresses.setdefault(name, str(_FIRST_ADDRESS + len(self._addresses)))
        self.behind[address] = name
        return [address]

    def _as_asked(self, name: str) -> str:
        """Without the search domain that a resolver may have added."""
        if self._is_known(name):
            return name
        with contextlib.suppress(OSError):
            settings = Path("/etc/resolv.conf").read_text(errors="replace")
            for domain in " ".join(re.findall(r"(?m)^(?:search|domain)\s(.*)", settings)).split():
                short = name.removesuffix(f".{plain(domain)}")
                if short != name and ("." in short or self._is_known(short)):
                    return short
        return name

    def _is_known(self, name: str) -> bool:
        return name in self._reach.fronts or self._reach.names(name)
