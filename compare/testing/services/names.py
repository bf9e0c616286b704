"""`--service NAME[=URL]`: which services a test stands in front of."""

import re
import urllib.request
from collections.abc import Sequence
from dataclasses import dataclass

from yarl import URL

from compare.shared.errors import InputError

_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_HOST = re.compile(r"[\w-]+(\.[\w-]+)+", re.ASCII)


@dataclass(frozen=True)
class Service:
    name: str
    """The variable that holds its base URL, or its host."""
    url: URL | None = None
    """Where its requests go on to. Without one, the recording answers."""
    proxy: str | None = None
    """The user's own, for that URL."""

    @property
    def is_host(self) -> bool:
        return "." in self.name

    @property
    def spelling(self) -> str:
        """As the flag takes it, but for a password."""
        return f"{self.name}={self.url.with_user(None)}" if self.url else self.name


def read_services(flags: Sequence[str]) -> list[Service]:
    services: dict[str, Service] = {}
    for flag in flags:
        name, has_url, text = (part.strip() for part in flag.partition("="))
        if not _VARIABLE.fullmatch(name) and not _HOST.fullmatch(name := name.lower()):
            raise InputError(
                "--service must begin with a variable or a host; write it like "
                "PAY_URL=http://127.0.0.1:9000, or api.example.com=http://127.0.0.1:9000"
            )
        if name in services:
            raise InputError(f"--service {name} is given twice; give it once")
        url = _url(name, text) if has_url else None
        services[name] = Service(name, url, _proxy(url) if url else None)
    return list(services.values())


def _url(name: str, text: str) -> URL:
    try:
        url = URL(text)
        if url.scheme in ("http", "https") and url.host and url.port and not url.query_string:
            return url
    except ValueError:
        pass
    raise InputError(
        f"--service {name} needs a base URL; write it like {name}=http://127.0.0.1:9000"
    )


def _proxy(url: URL) -> str | None:
    host = url.host or ""
    is_direct = host in ("localhost", "::1") or host.startswith("127.")
    if is_direct or urllib.request.proxy_bypass(host):
        return None
    return urllib.request.getproxies().get(url.scheme)
