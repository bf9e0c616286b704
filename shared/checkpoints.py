"""What the impls that keep threads in PostgreSQL have in common."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path

_CAUSES = {
    "Connection refused": "nothing listens at that address; start the server or correct the port",
    "password authentication failed": "the user or the password is wrong; correct the URL",
    "no password supplied": "the server wants a password; add it to the URL",
    "does not exist": "the database or the user does not exist; create it or correct the URL",
    "permission denied": "the user may not create tables; grant CREATE on the schema",
}
_OTHERWISE = (
    "check the server, and write the URL as postgresql://USER:PASSWORD@HOST:PORT/DATABASE "
    "with the password percent-encoded"
)


def thread_prefix(state_dir: Path) -> str:
    """A lasting random name for this folder's threads.

    A thread makes sense only beside its own airline, and one database may serve many.
    """
    file = state_dir / "postgres-prefix.v1"
    if not file.exists():
        with tempfile.NamedTemporaryFile("w", dir=state_dir) as draft:
            draft.write(secrets.token_hex(8))
            draft.flush()
            with contextlib.suppress(FileExistsError):  # Another process came first.
                os.link(draft.name, file)
    return file.read_text() + ":"


def unusable(error: Exception) -> ConnectionError:
    """Raise this `from None`: the driver's own message may quote part of the password."""
    cause = next((cause for sign, cause in _CAUSES.items() if sign in str(error)), _OTHERWISE)
    return ConnectionError(f"cannot use the --checkpoints database: {cause}")
