"""The Temporal server behind `--durable temporal`: the user's own, or one started here."""

import asyncio
import contextlib
import secrets
import shutil
import socket
import subprocess
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from urllib.parse import urlsplit

from compare.core.processes import leftovers
from compare.core.system.files import exclusive, write_whole
from compare.lab.hosting.launch import inherited
from compare.shared.errors import InputError

DATABASE = "temporal.sqlite"
_QUEUE = "temporal-queue"
_START_PATIENCE_S = 90
_CONNECT_PATIENCE_S = 5
_READY = b"Server:"
"""It prints its address once it serves, and its namespace exists."""
# The shell stops the server when its input closes, which happens even if the runner is killed.
_TETHER = 'exec 3<&0; "$@" & server=$!; { read -r _ <&3; kill $server; } >&- 2>&- & wait $server'


@contextlib.asynccontextmanager
async def temporal_server(address: str = "", folder: Path | None = None) -> AsyncIterator[str]:
    """Yield the `HOST:PORT` of a server that answers.

    Without `address`, a development server runs on loopback until the block ends. It keeps its
    database in `folder`, or else in memory.
    """
    if address:
        check_available(address)
        yield address
        return
    with contextlib.ExitStack() as stack:
        flags, held = [], []
        if folder:
            in_use = InputError(
                f"another command runs the Temporal server of {folder}; end that one, "
                "or give both a server of your own with --temporal and a new --state folder"
            )
            held = [stack.enter_context(exclusive(folder / DATABASE, refusal=in_use))]
            flags = ["--db-filename", str((folder / DATABASE).resolve())]
        home = stack.enter_context(tempfile.TemporaryDirectory(dir=leftovers.scratch()))
        port = _free_port()
        server = await asyncio.create_subprocess_exec(
            *("/bin/sh", "-c", _TETHER, "sh", _program(), "server", "start-dev", "--headless"),
            *("--ip", "127.0.0.1", "--port", str(port), "--log-level", "never", *flags),
            # Otherwise it asks temporal.io for a newer release.
            *("--dynamic-config-value", "frontend.enableServerVersionCheck=false"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=inherited() | {"HOME": home},
            pass_fds=held,
            start_new_session=True,
        )
        assert server.stdin is not None and server.stdout is not None
        try:
            await _wait_until_ready(server.stdout, folder)
            yield f"127.0.0.1:{port}"
        finally:
            server.stdin.close()
            await server.stdout.read()
            await server.wait()


def check_available(address: str) -> None:
    """Refuse now, not after an environment has been built."""
    if not address:
        _program()
        return
    try:
        socket.create_connection(host_and_port(address), _CONNECT_PATIENCE_S).close()
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"no Temporal server answers at {address} ({error}); "
            "start it, or drop --temporal to have one started"
        ) from None


def host_and_port(address: str) -> tuple[str, int]:
    with contextlib.suppress(ValueError):
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port and parts.netloc == address and "@" not in address:
            return parts.hostname, parts.port
    raise InputError("--temporal is no address; write it as HOST:PORT, such as localhost:7233")


def task_queue(folder: Path) -> str:
    """The name that keeps this folder's threads apart from all others on a server."""
    with exclusive(file := folder / _QUEUE):
        if not file.exists():
            write_whole(file, f"compare-{secrets.token_hex(8)}".encode())
    return file.read_text(encoding="utf-8", errors="replace").strip()


def _program() -> str:
    if program := shutil.which("temporal"):
        return program
    raise InputError(
        "--durable temporal needs a server, and `temporal` is not on PATH; install it "
        "(`brew install temporal`, or https://docs.temporal.io/cli), or give --temporal HOST:PORT"
    )


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


async def _wait_until_ready(output: asyncio.StreamReader, folder: Path | None) -> None:
    said = f"nothing in {_START_PATIENCE_S} s"
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_START_PATIENCE_S):
            while line := await output.readline():
                if _READY in line:
                    return
                said = line.decode(errors="replace").strip()[:300] or said
    remedy = f"restore {folder / DATABASE} if it is damaged, or " if folder else ""
    raise InputError(
        f"the Temporal server did not start (it said: {said}); "
        f"{remedy}check that `temporal server start-dev` works"
    )
