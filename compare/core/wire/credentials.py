"""The headers and certificates that a provider's SDK would use, and which of them are secret."""

import os
import re
import ssl
from collections.abc import Iterable, Iterator
from urllib.parse import quote

import truststore

from compare.core.wire.protocols import Vendor
from compare.shared.errors import InputError

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SECRET_NAME = re.compile(r"auth|key|token|secret|pass|cookie|credential|sig", re.IGNORECASE)
_PLAIN_WORDS = re.compile(r"[A-Za-z ]{1,15}|[\d.-]{1,10}")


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
