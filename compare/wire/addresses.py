"""Where a provider is and which key it takes, as its SDK would work them out."""

import os
from urllib.request import getproxies, proxy_bypass

from yarl import URL

from compare.wire.credentials import setting, token_from_env
from compare.wire.protocols import PROTOCOLS
from shared.errors import InputError
from shared.protocol import Wire

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def base_url_from_env(wire: Wire) -> str | None:
    return os.environ.get(f"{PROTOCOLS[wire].vendor.prefix}_BASE_URL", "").strip() or None


def key_from_env(wire: Wire, base_url: str | None) -> str | None:
    """None where a token serves, or the server is not the provider's own and may need no key."""
    vendor = PROTOCOLS[wire].vendor
    key = setting(variable := f"{vendor.prefix}_API_KEY")
    hosted = checked(wire, base_url).host == URL(vendor.default_url).host
    if hosted and not key and not token_from_env(vendor):
        raise InputError(
            f"{variable} is not set. Set it, give a local server's --base-url, "
            "or use --model standin."
        )
    return key or None


def checked(wire: Wire, base_url: str | None) -> URL:
    # The messages leave the URL out, since it may hold a secret.
    names = f"--base-url (or {PROTOCOLS[wire].vendor.prefix}_BASE_URL)"
    try:
        url = URL((base_url or PROTOCOLS[wire].vendor.default_url).strip())
        usable = url.scheme in ("http", "https") and bool(url.host) and bool(url.port)
    except ValueError:
        usable = False
    if not usable:
        raise InputError(
            f"{names} is not an http(s) URL. Write it like {PROTOCOLS[wire].vendor.default_url}"
        )
    if url.user or url.password:
        raise InputError(
            f"{names} holds credentials. Put the key in {PROTOCOLS[wire].vendor.prefix}_API_KEY."
        )
    return url


def endpoint(wire: Wire, base: URL, path: str) -> URL:
    """Anthropic's SDK adds `/v1` to a base URL. OpenAI's expects it to be there already."""
    below = path.removeprefix(PROTOCOLS[wire].base_path)
    return base.with_path(base.raw_path.rstrip("/") + below, encoded=True).with_query(base.query)


def proxy_for(url: URL) -> str | None:
    if url.host in _LOOPBACK or proxy_bypass(url.host or ""):
        return None
    proxies = getproxies()
    return proxies.get(url.scheme) or proxies.get("all")
