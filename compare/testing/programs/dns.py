"""Answers a program's DNS queries, so that none leaves and a blocked host is known by its name."""

import contextlib
import ipaddress
import re
import struct
from pathlib import Path

from compare.testing.programs.reach import Reach, is_loopback, plain

_FIRST = ipaddress.ip_address("127.77.0.1")
"""Made-up addresses lie on loopback, so they lead nowhere even if nothing stops a connection."""
_HEADER = struct.Struct("!6H")
_VERSIONS = {1: 4, 28: 6}
"""The IP version for each type of record that we answer: A and AAAA."""
_ANSWER, _MOST_RECORDS = 0x8180, 8


class Resolver:
    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self._addresses: dict[str, str] = {}
        self.behind: dict[str, str] = {}
        """The name for which each made-up address stands."""

    def answer(self, query: bytes) -> bytes:
        labels, at = [], _HEADER.size
        while size := query[at]:
            labels.append(query[at + 1 : at + 1 + size].decode("ascii", "replace"))
            at += 1 + size
        number, (kind,) = _HEADER.unpack_from(query)[0], struct.unpack_from("!H", query, at + 1)
        found = self._look_up(self._as_asked(plain(".".join(labels)))) if kind in _VERSIONS else []
        records = [
            struct.pack("!3HIH", 0xC00C, kind, 1, 0, len(address.packed)) + address.packed
            for address in map(ipaddress.ip_address, found)
            if address.version == _VERSIONS[kind]
        ][:_MOST_RECORDS]
        head = _HEADER.pack(number, _ANSWER, 1, len(records), 0, 0)
        return b"".join([head, query[_HEADER.size : at + 5], *records])

    def _look_up(self, name: str) -> list[str]:
        if is_loopback(name):
            return ["127.0.0.1"]
        if name not in self._reach.fronts and self._reach.names(name):
            return self._reach.resolve(name)
        address = self._addresses.setdefault(name, str(_FIRST + len(self._addresses)))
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
