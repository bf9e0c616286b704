"""Gives one run a store of its own, where a server has a fixed place for it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from compare.core.processes.leftovers import set_aside
from compare.core.system import paths
from compare.core.system.files import exclusive, short_digest
from compare.shared.errors import InputError


@contextlib.contextmanager
def own_store(store: Path) -> Iterator[None]:
    """The server would resume what it finds there: the user's work, or an earlier run's."""
    lock = paths.cache_dir() / "locks" / short_digest(bytes(store.absolute()))
    with exclusive(lock), contextlib.ExitStack() as stack:
        try:
            stack.enter_context(set_aside(store))
        except FileExistsError as error:
            raise InputError(
                f"{error.filename} holds your threads from before a test that was cut short, and "
                f"{store} has newer ones; move one of the two away"
            ) from None
        yield
