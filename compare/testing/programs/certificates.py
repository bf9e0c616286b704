"""A throw-away authority, by which we answer for a host over HTTPS. Its key is never stored."""

import contextlib
import functools
import os
import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from compare.testing.programs.clouds import file_holding

if TYPE_CHECKING:
    import trustme

AUTHORITY = "COMPARE_AUTHORITY"
_BUNDLES = (
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "AWS_CA_BUNDLE",
    "HTTPLIB2_CA_CERTS",
)
_ADDITIONS = ("NODE_EXTRA_CA_CERTS", "DENO_CERT")


@functools.cache
def _authority() -> "trustme.CA":
    import trustme

    return trustme.CA(organization_name="compare test")


@functools.cache
def answering_as(host: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    _authority().issue_cert(host).configure_cert(context)
    context.set_alpn_protocols(["http/1.1"])
    return context


def trust(environ: Mapping[str, str]) -> dict[str, str]:
    """The variables that add the authority to what each client trusts already."""
    system = ssl.get_default_verify_paths().cafile or ""
    startup = str(Path(__file__).with_name("startup"))
    return {
        **{name: _ours_and(environ.get(name) or system) for name in _BUNDLES},
        **{name: _ours_and(environ.get(name, "")) for name in _ADDITIONS},
        AUTHORITY: _ours_and(""),
        "PYTHONPATH": os.pathsep.join(filter(None, [startup, environ.get("PYTHONPATH")])),
    }


@functools.cache
def _ours_and(bundle: str) -> str:
    text = _authority().cert_pem.bytes().decode()
    with contextlib.suppress(OSError):
        text += Path(bundle).read_text(encoding="ascii", errors="ignore")
    return file_holding(text)
