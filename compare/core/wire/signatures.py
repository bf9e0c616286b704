"""Signatures of the stand-in's thinking blocks, so that it can tell when one was altered."""

from hashlib import sha256

_PREFIX = "StandIn1"


def sign(text: str) -> str:
    return _PREFIX + sha256(text.encode(errors="surrogatepass")).hexdigest()


def is_altered(text: str, signature: str) -> bool:
    """Only the stand-in's own signatures can be checked: a provider's always pass."""
    return signature.startswith(_PREFIX) and signature != sign(text)
