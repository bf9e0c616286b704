"""Sends a message to a user's server over HTTP."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from string import Template as Variables
from typing import Self
from urllib.parse import quote

from compare.core.evidence.messages import JsonObject
from compare.shared.errors import InputError
from compare.testing.programs.commands import BLANK, Template, fill
from compare.testing.programs.protocols.record import ChatProtocol
from compare.testing.programs.reach import Address, address_of, is_loopback
from compare.testing.programs.streams import read_reply

_STRING_OR_BLANK = re.compile(rf'"(?:[^"\\]|\\.)*"|{BLANK.pattern}')
_HEADER = re.compile(r"([\w!#%&'*+.^`|~-]+):[ \t]*([^\x00-\x1f]*)", re.ASCII)
_SAMPLE = {"message": "m", "thread": "t", "state": "s", "port": "1", "id": "i"}
_EXAMPLE = """--body '{"message": {message}}'"""
_MOST_BYTES = 64 << 20


@dataclass(frozen=True)
class Response:
    status: int = 0
    kind: str = ""
    text: str = ""
    """As far as it came."""
    error: str | None = None


@dataclass(frozen=True)
class ServerLink:
    """To the server as it runs now."""

    url: str
    headers: Mapping[str, str]
    swap: Callable[[str], str]
    hide: Callable[[str], str]

    async def request(self, url: str, body: str | None = None) -> Response:
        """A GET, unless there is a body."""
        import aiohttp

        method, data = (
            ("GET", None) if body is None else ("POST", self.swap(body).encode(errors="replace"))
        )
        received, status, kind, error = bytearray(), 0, "", None
        try:
            async with (
                aiohttp.ClientSession(
                    timeout=aiohttp.ClientTimeout(), headers=self.headers
                ) as session,
                session.request(method, url, data=data, allow_redirects=False) as response,
            ):
                status, kind = response.status, response.content_type
                async for piece in response.content.iter_any():
                    received += piece
                    if len(received) > _MOST_BYTES:
                        return Response(error=f"its reply is longer than {_MOST_BYTES >> 20} MB")
                if status >= 300:
                    said = response.headers.get("location") or received.decode(errors="replace")
                    said = " ".join(self.hide(said).split())[:300] or str(response.reason)
                    return Response(status, error=f"HTTP {status}: {said}")
        except (aiohttp.ClientError, OSError, ValueError) as failure:
            error = f"the server gave no whole answer ({type(failure).__name__})"
        return Response(status, kind, received.decode(errors="replace"), error)


@dataclass(frozen=True)
class Post(Template):
    url: str
    body: str
    headers: tuple[tuple[str, str], ...]
    protocol: ChatProtocol | None = None

    @classmethod
    def read(
        cls,
        url: str,
        body: str | None,
        headers: Sequence[str],
        protocol: ChatProtocol | None = None,
    ) -> Self:
        if protocol:
            url, body = url or protocol.path, body or "{}"
        if body is None:
            raise InputError(f"--post needs to know what to send; add, say, {_EXAMPLE}")
        if url.startswith("/"):
            url = "http://127.0.0.1:{port}" + url
        url = url if "://" in url else f"http://{url}"
        matches = [_HEADER.fullmatch(header.strip()) for header in headers]
        if not all(matches) or any("{message}" in header for header in headers):
            raise InputError("write each --header as 'Name: value', on one line, with no {message}")
        pairs = tuple((found[1], found[2]) for found in matches if found)
        flag, implied = ("--protocol", "{thread} {id}") if protocol else ("--post", "")
        post = cls(flag, "\n".join([url, body, *headers, implied]), url, body, pairs, protocol)
        address = address_of(post._url(_SAMPLE))
        if not (address and is_loopback(address[0]) and url.lower().startswith("http://")):
            raise InputError(
                "--post goes to the server that --start runs, in plain HTTP; "
                "write it as http://127.0.0.1:{port}/PATH"
            )
        if protocol and not (
            "json" in post._content_type and post._body(_SAMPLE).lstrip().startswith("{")
        ):
            raise InputError(
                "with --protocol, --body holds more fields to send; write a JSON object"
            )
        if not (protocol or post.has("message")):
            raise InputError(f"--body has no {{message}} to fill in; write, say, {_EXAMPLE}")
        if "json" in post._content_type:
            try:
                json.loads(post._body(_SAMPLE))
            except ValueError as error:
                cause = getattr(error, "msg", error)
                raise InputError(f"--body is no JSON ({cause}); write, say, {_EXAMPLE}") from None
        return post

    def address(self, port: str) -> Address:
        address = address_of(self._url(_SAMPLE | {"port": port}))
        assert address
        return address

    def link(
        self,
        values: Mapping[str, str],
        env: Mapping[str, str],
        swap: Callable[[str], str],
        hide: Callable[[str], str],
    ) -> ServerLink:
        """`$NAME` in a header is the server's own variable."""
        headers = {
            name.lower(): fill(swap(Variables(value).safe_substitute(env)).strip(), values)
            for name, value in (("content-type", self._content_type), *self.headers)
        }
        return ServerLink(swap(self._url(values)), headers, swap, hide)

    async def send(self, link: ServerLink, values: Mapping[str, str]) -> tuple[str, str | None]:
        """The reply's text and its error."""
        response = await link.request(link.url, self._body(values))
        text, reported = read_reply(response.text, response.kind)
        return text, response.error or reported

    def fields(self, values: Mapping[str, str], *, with_message: bool) -> JsonObject:
        """Those that `--body` adds to a protocol's request."""
        ours, other = (json.loads(self._body({**values, **m})) for m in ({}, {"message": "\0"}))
        return {
            name: value for name, value in ours.items() if with_message or other.get(name) == value
        }

    @property
    def _content_type(self) -> str:
        given = (value.lower() for name, value in self.headers if name.lower() == "content-type")
        return next(given, "application/json")

    def _url(self, values: Mapping[str, str]) -> str:
        return _percent_encoded(self.url, values)

    def _body(self, values: Mapping[str, str]) -> str:
        if "urlencoded" in self._content_type:
            return _percent_encoded(self.body, values)
        if "json" not in self._content_type:
            return fill(self.body, values)

        def filled(found: re.Match[str]) -> str:
            if name := found[1]:
                return values[name] if name == "port" else json.dumps(values[name])
            return fill(found[0], values, lambda value: json.dumps(value)[1:-1])

        return _STRING_OR_BLANK.sub(filled, self.body)


def _percent_encoded(template: str, values: Mapping[str, str]) -> str:
    return fill(template, values, lambda value: quote(value, safe="", errors="replace"))
