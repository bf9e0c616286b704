"""What answers behind a front: the services that `--service NAME[=URL]` names."""

import contextlib
import re
import ssl
import urllib.request
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from functools import cache
from typing import Literal, Protocol

import aiohttp
import truststore
from yarl import URL

from compare.core.desk import Crash, LostReply
from compare.core.evidence.events import ServiceCall
from compare.shared.errors import InputError

MAX_BODY_BYTES = 8 << 20
MAX_BODY_S = 60
"""For a request's body, and for the answer to a write. A stream that is only read may stay open."""
_VARIABLE = re.compile(r"[A-Za-z_]\w*(:[A-Za-z_]\w*)?", re.ASCII)
_POSTGRES = re.compile(r"postgres(ql)?(\+\w+)?")
"""SQLAlchemy puts the driver's name after a plus."""
_DEMANDS_TLS = re.compile(r"\bssl(mode)?=(require|verify|true|1|no-verify)", re.IGNORECASE)
_HOST = re.compile(r"[\w-]+(\.[\w-]+)+", re.ASCII)
_OF_ONE_HOP = (
    *("host", "connection", "keep-alive", "proxy-connection", "proxy-authorization", "expect"),
    *("te", "upgrade", "transfer-encoding"),
    *("content-length", "content-encoding", "accept-encoding"),
)
"""Bodies are read unpacked, so what says how they were packed is left out too."""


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
    def protocol(self) -> str:
        scheme = self.url.scheme if self.url else "http"
        return "postgresql" if _POSTGRES.fullmatch(scheme) else scheme.replace("https", "http")

    @property
    def spelling(self) -> str:
        """As the flag takes it, but for a password."""
        if not self.url:
            return self.name
        url = self.url.with_user(None) if self.protocol == "http" else self.url.with_password(None)
        return f"{self.name}={url.without_query_params('password')}"

    @property
    def passwords(self) -> list[str]:
        url = self.url or URL()
        return [one for one in (url.password, url.query.get("password")) if one]

    def variables(self, port: int) -> dict[str, str]:
        """What leads a program to the front of a mail server or a database."""
        assert self.url
        name, _, of_port = self.name.partition(":")
        if not of_port and name.endswith("HOST"):
            of_port = f"{name.removesuffix('HOST')}PORT"
        if of_port:
            return {name: "127.0.0.1", of_port: str(port)}
        return {name: str(self.url.with_host("127.0.0.1").with_port(port))}

    def unreachable(self, where: str, error: Exception) -> "Uncarried":
        return Uncarried(
            "unreachable",
            f"{self.name} gave no answer at {where} ({type(error).__name__}); "
            "start the service, or correct its URL",
        )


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
        if why := _misfit(services[name]):
            raise InputError(f"--service {name} {why}")
    return list(services.values())


def _misfit(service: Service) -> str | None:
    url, protocol = service.url, service.protocol
    if not url or protocol == "http":
        return "names two variables; name the one for its URL" if ":" in service.name else None
    if protocol == "smtps":
        return "uses TLS, which hides the mail; give smtp:// and a port that takes plain SMTP"
    if _DEMANDS_TLS.search(url.query_string):
        return "demands TLS, which hides the statements; put sslmode=disable in its URL"
    if service.is_host:
        return f"is a host, which serves only for HTTP; name the variable that holds {protocol}://…"
    if {"host", "hostaddr", "port"} & url.query.keys():
        return "has a host or a port after the ?; put them before the database's name"
    return None


def _url(name: str, text: str) -> URL:
    try:
        url = URL(text)
        if url.scheme in ("http", "https") and url.host and url.port and not url.query_string:
            return url
        if url.host and (url.scheme in ("smtp", "smtps") or _POSTGRES.fullmatch(url.scheme)):
            return url
    except ValueError:
        pass
    raise InputError(
        f"--service {name} needs a base URL; write it like {name}=http://127.0.0.1:9000, "
        "or with smtp:// or postgresql://"
    )


def _proxy(url: URL) -> str | None:
    host = url.host or ""
    is_direct = host in ("localhost", "::1") or host.startswith("127.")
    if is_direct or urllib.request.proxy_bypass(host):
        return None
    return urllib.request.getproxies().get(url.scheme)


class Uncarried(Exception):
    """We could not carry a request. The program is not to blame."""

    def __init__(
        self, trouble: Literal["unrecorded", "too_large", "unreachable", "broken"], why: str
    ) -> None:
        super().__init__(why)
        self.trouble = trouble


@contextlib.contextmanager
def our_own_work() -> Iterator[None]:
    """A bug of ours must not reach the program as a fault of its service, and no further."""
    try:
        yield
    except (Crash, LostReply, Uncarried):
        raise
    except Exception as bug:
        raise Uncarried("broken", repr(bug)) from bug


def too_large(what: str) -> Uncarried:
    limits = f"{MAX_BODY_BYTES >> 20} MB or {MAX_BODY_S} s"
    return Uncarried("too_large", f"{what} was past the limit of {limits}; test with a smaller one")


@dataclass(frozen=True)
class ServiceRequest:
    call: ServiceCall
    target: str
    headers: Mapping[str, str]
    body: bytes


@dataclass(frozen=True)
class ServiceAnswer:
    status: int
    headers: list[tuple[str, str]]
    chunks: AsyncIterator[bytes]


class Upstream(Protocol):
    base_path: str
    """What the service's base URL ends in."""

    def send(self, request: ServiceRequest) -> AbstractAsyncContextManager[ServiceAnswer]: ...


class Live:
    """The service at its URL."""

    def __init__(self, service: Service) -> None:
        assert service.url
        self._service, self._url = service, service.url
        path = service.url.raw_path.rstrip("/") if service.url.raw_path != "/" else ""
        # A program that is given the base URL adds its path itself.
        self.base_path, self._prefix = ("", path) if service.is_host else (path, "")

    @asynccontextmanager
    async def send(self, request: ServiceRequest) -> AsyncIterator[ServiceAnswer]:
        url, origin, headers = self._url, str(self._url.origin()), _passed_on(request.headers)
        if url.user and "authorization" not in request.headers:
            headers.append(
                ("authorization", aiohttp.BasicAuth(url.user, url.password or "").encode())
            )
        try:
            # A connection of its own, since a client may send again on one that has gone stale.
            async with (
                aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(sock_connect=10)) as session,
                session.request(
                    request.call.method,
                    URL(f"{origin}{self._prefix}{request.target}", encoded=True),
                    headers=headers,
                    data=request.body or None,
                    allow_redirects=False,
                    skip_auto_headers=("content-type", "user-agent", "accept"),
                    proxy=self._service.proxy,
                    ssl=_trusted() if url.scheme == "https" else True,
                ) as answer,
            ):
                # A redirect to the service itself must come back through the front.
                kept = [
                    (name, value.removeprefix(origin) if name.lower() == "location" else value)
                    for name, value in _passed_on(answer.headers)
                ]
                yield ServiceAnswer(answer.status, kept, answer.content.iter_any())
        except (aiohttp.ClientError, TimeoutError) as error:
            raise self._service.unreachable(origin, error) from None


def _passed_on(headers: Mapping[str, str]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers.items() if name.lower() not in _OF_ONE_HOP]


@cache
def _trusted() -> ssl.SSLContext:
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
