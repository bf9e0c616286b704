"""Short names for content. Locks, environments and journals are stored under them."""

import hashlib


def short_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
