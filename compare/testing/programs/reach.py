"""Decides what a program may reach, for each of the ways in which it is held to that."""

import contextlib
import ipaddress
import re
import socket
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from urllib.parse import urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from compare.core.evidence.events import Event, Incident
from compare.shared.errors import InputError
from compare.testing.programs.redirects import redirects

Address = tuple[str, int]


def plain(host: str) -> str:
    """One spelling for each host."""
    host = host.strip("[]").rstrip(".").lower()
    with contextlib.suppress(ValueError):
        address = ipaddress.ip_address(host)
        return str(getattr(address, "ipv4_mapped", None) or address)
    with contextlib.suppress(UnicodeError):
        return host.encode("idna").decode()
    return host


def is_loopback(host: str) -> bool:
    host = plain(host)
    with contextlib.suppress(ValueError):
        address = ipaddress.ip_address(host)
        return address.is_loopback or address.is_unspecified
    return host == "localhost" or host.endswith(".localhost")


def address_of(text: str) -> Address | None:
    """Of a URL, or of `HOST[:PORT]`. The port is 0 where nothing gives it."""
    with contextlib.suppress(ValueError):
        return plain(str(ipaddress.ip_address(text))), 0
    with contextlib.suppress(ValueError):
        parts = urlsplit(text if "://" in text else f"//{text}")
        if parts.hostname:
            usual = {"http": 80, "https": 443}.get(parts.scheme, 0)
            return plain(parts.hostname), parts.port or usual
    return None


def read_allowed(text: str) -> Address:
    address = address_of(text.strip())
    is_range = re.fullmatch(r"[\d.]+/\d+", text)
    if is_range or not (address and re.fullmatch(r"[\w.:*-]+", address[0])):
        raise InputError(
            "--allow takes one host, such as api.example.com, db.example.com:5432 or "
            "'*.example.com'; repeat the flag for more"
        )
    return address


def is_proxy_variable(name: str) -> bool:
    return name.lower().endswith("_proxy") and not name.lower().endswith("no_proxy")


class Reach:
    def __init__(
        self,
        origin: str,
        events: list[Event],
        allow: Iterable[str],
        fronts: Mapping[str, int],
        settings: Mapping[str, str],
    ) -> None:
        """`settings` are the user's own variables, which may name a proxy or a model's gateway."""
        self._events, self._settings = events, settings
        self._allowed = [read_allowed(host) for host in allow]
        self.fronts = {plain(host): port for host, port in fronts.items()}
        self._names: dict[str, set[str]] = {}
        self._has_resolved = False
        self._reported: set[str] = set()
        # These listen on loopback, but what they are sent goes on to the world.
        self.proxy_ports = self._local_ports(filter(is_proxy_variable, settings))
        models = (name for name, value in redirects(origin).items() if origin in value)
        ours = address_of(origin) or ("", 0)
        self._closed_ports = self.proxy_ports | self._local_ports(models) - {ours[1]}

    def names(self, host: str) -> bool:
        """Whether the user has allowed this host, on any port."""
        return any(fnmatchcase(plain(host), pattern) for pattern, _ in self._allowed)

    def admits(self, host: str, port: int) -> bool:
        host = plain(host)
        if is_loopback(host):
            named = any((is_loopback(h) and p == port) or h == "*" for h, p in self._allowed)
            return named or port not in self._closed_ports
        return any(
            fnmatchcase(name, pattern) and only in (0, port)
            for name in (host, *self._names.get(host, ()))
            for pattern, only in self._allowed
        )

    def admits_address(self, address: str, port: int) -> bool:
        """May block: an allowed name that the hosts file holds is never seen to be looked up."""
        if not (self.admits(address, port) or self._has_resolved):
            self._has_resolved = True
            for name, _ in self._allowed:
                if "*" not in name:
                    self.resolve(name)
        return self.admits(address, port)

    def resolve(self, name: str) -> list[str]:
        with contextlib.suppress(OSError, UnicodeError):
            found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
            self.learn(name, addresses := [str(entry[4][0]) for entry in found])
            return addresses
        return []

    def learn(self, name: str, addresses: Iterable[str]) -> None:
        for address in addresses:
            self._names.setdefault(plain(address), set()).add(plain(name))

    def block(self, host: str, port: int = 0) -> str:
        """Record it, once for each host. Returns what to tell the program."""
        host = plain(host)
        host = min(self._names.get(host, [host]))
        if port and (is_loopback(host) or self.names(host)):
            host = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        if host not in self._reported:
            self._reported.add(host)
            self._events.append(Incident("blocked", host))
        return f"compare keeps a test on this machine, so {host} is blocked"

    def own_proxy(self, scheme: str, host: str) -> str | None:
        """The proxy by which the user's machine reaches an allowed host, if it needs one."""

        def setting(kind: str) -> str:
            name = f"{kind}_proxy"
            return self._settings.get(name) or self._settings.get(name.upper(), "")

        if is_loopback(host) or proxy_bypass_environment(host, {"no": setting("no")}):
            return None
        proxy = setting(scheme) or setting("all")
        return (proxy if "://" in proxy else f"http://{proxy}") if proxy else None

    def _local_ports(self, names: Iterable[str]) -> set[int]:
        addresses: list[Address | None] = [address_of(self._settings.get(n, "")) for n in names]
        return {port for host, port in filter(None, addresses) if is_loopback(host)}
