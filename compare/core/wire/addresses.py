"""Where a provider is, and the key, headers and certificates that its SDK would use."""

import os
import re
import ssl
from collections.abc import Iterable, Iterator
from urllib.parse import quote
from urllib.request import getproxies, proxy_bypass

import truststore
from yarl import URL

from compare.core.wire.bedrock.signing import AccessKeys
from compare.core.wire.protocols import PROTOCOLS, Vendor
from compare.core.wire.routes import route
from compare.core.wire.sides import side_route
from compare.shared.errors import InputError
from compare.shared.protocol import Wire

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SECRET_NAME = re.compile(r"auth|key|token|secret|pass|cookie|credential|sig", re.IGNORECASE)
_PLAIN_WORDS = re.compile(r"[A-Za-z ]{1,15}|[\d.-]{1,10}")


def base_url_from_env(wire: Wire) -> str | None:
    values = (os.environ.get(name, "").strip() for name in PROTOCOLS[wire].vendor.url_variables)
    return next(filter(None, values), None)


def key_from_env(wire: Wire, base_url: str | None) -> str | None:
    """None where other credentials serve, or the server is not the provider's own."""
    vendor = PROTOCOLS[wire].vendor
    key = next(filter(None, map(setting, vendor.key_variables)), None)
    hosted = checked(wire, base_url).host == URL(vendor.default_url()).host
    if hosted and not (key or token_from_env(vendor) or access_keys_from_env(wire)):
        pair = " and ".join(vendor.signing_variables[:2])
        raise InputError(
            f"{vendor.key_variables[-1]} is not set. Set it{pair and f' (or {pair})'}, "
            "give a local server's --base-url, or use --model standin."
        )
    return key


def access_keys_from_env(wire: Wire) -> AccessKeys | None:
    values = [setting(name) for name in PROTOCOLS[wire].vendor.signing_variables]
    return AccessKeys(*values) if values and all(values[:2]) else None


def checked(wire: Wire, base_url: str | None) -> URL:
    # The messages leave the URL out, since it may hold a secret.
    vendor = PROTOCOLS[wire].vendor
    names, default = f"--base-url (or {vendor.url_variables[0]})", vendor.default_url()
    try:
        url = URL((base_url or default).strip())
        usable = url.scheme in ("http", "https") and bool(url.host) and bool(url.port)
    except ValueError:
        usable = False
    if not usable:
        raise InputError(f"{names} is not an http(s) URL. Write it like {default}")
    if url.user or url.password:
        raise InputError(f"{names} holds credentials. Put the key in {vendor.key_variables[-1]}.")
    return url


def endpoint(wire: Wire, base: URL, path: str) -> URL:
    """Anthropic's SDK adds `/v1` to a base URL. OpenAI's expects it to be there already."""
    asked = route(path)
    if side := side_route("POST", path) or side_route("GET", path):
        path = quote(side[1][0], safe="/:")
    below = (asked.path if asked else path).removeprefix(PROTOCOLS[wire].base_path)
    return base.with_path(base.raw_path.rstrip("/") + below, encoded=True).with_query(base.query)


def proxy_for(url: URL) -> str | None:
    if url.host in _LOOPBACK or proxy_bypass(url.host or ""):
        return None
    proxies = getproxies()
    return proxies.get(url.scheme) or proxies.get("all")


def setting(variable: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"{variable} holds characters that no key has. Copy it again.")
    return value


def token_from_env(vendor: Vendor) -> str:
    """A key comes before a token, as in the SDK."""
    if not vendor.token_variable or setting(f"{vendor.prefix}_API_KEY"):
        return ""
    return setting(vendor.token_variable)


def headers_from_env(vendor: Vendor) -> dict[str, str]:
    headers = {name: value for name, source in vendor.headers if (value := setting(source))}
    if token := token_from_env(vendor):
        headers["authorization"] = f"Bearer {token}"
    variable = f"{vendor.prefix}_CUSTOM_HEADERS"
    for number, line in enumerate(os.environ.get(variable, "").split("\n"), 1):
        name, colon, value = (part.strip() for part in line.partition(":"))
        if colon and _HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable():
            headers[name.lower()] = value
        elif line.strip():
            raise InputError(f"line {number} of {variable} is no header. Write it as Name: value")
    return headers


def secrets_among(settings: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Every value but a plain word or date under a harmless name, such as `x-env: production`."""
    for name, value in settings:
        if _SECRET_NAME.search(name) or not _PLAIN_WORDS.fullmatch(value):
            # A server that echoes `Bearer abc` may leave the scheme out.
            last = value.rpartition(" ")[2]
            yield from (last, quote(last, safe=""))
            if "authorization" not in name:
                yield value


def trusted_certificates() -> ssl.SSLContext:
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    file, folder = os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")
    if file or folder:
        try:
            context.load_verify_locations(file or None, folder or None)
        except OSError as error:
            raise InputError(
                f"SSL_CERT_FILE or SSL_CERT_DIR cannot be read: {error.strerror}. "
                "Name a file of PEM certificates, or unset it."
            ) from None
    return context
