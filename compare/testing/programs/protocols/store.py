"""Gives one run a store of its own, where a server has a fixed place for it."""

import contextlib
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

from compare.core.system import paths
from compare.core.system.files import exclusive, short_digest


@contextlib.contextmanager
def own_store(store: Path) -> Iterator[None]:
    """The server would resume what it finds there: the user's work, or an earlier run's."""
    kept = store.with_name(f"{store.name}.kept-{secrets.token_hex(4)}")
    with exclusive(paths.cache_dir() / "locks" / short_digest(bytes(store.absolute()))):
        with contextlib.suppress(FileNotFoundError):
            store.rename(kept)
        try:
            yield
        finally:
            shutil.rmtree(store, ignore_errors=True)
            with contextlib.suppress(FileNotFoundError):
                kept.rename(store)
