"""Where a provider is and which key it takes, as its SDK would work them out."""

import os
from urllib.request import getproxies, proxy_bypass

from yarl import URL

from compare.core.wire.bedrock.signing import AccessKeys
from compare.core.wire.credentials import setting, token_from_env
from compare.core.wire.protocols import PROTOCOLS
from compare.core.wire.routes import route
from compare.shared.errors import InputError
from compare.shared.protocol import Wire

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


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
    below = (asked.path if asked else path).removeprefix(PROTOCOLS[wire].base_path)
    return base.with_path(base.raw_path.rstrip("/") + below, encoded=True).with_query(base.query)


def proxy_for(url: URL) -> str | None:
    if url.host in _LOOPBACK or proxy_bypass(url.host or ""):
        return None
    proxies = getproxies()
    return proxies.get(url.scheme) or proxies.get("all")
