"""A real Postgres, and a real PgBouncer in front of it."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.conformance.test_postgres import url  # noqa: F401 (a fixture)


@pytest.fixture
def postgres(url):  # noqa: F811
    """The URL of an empty database."""
    import psycopg

    with psycopg.connect(url) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return url


@pytest.fixture
def pooled(postgres):
    """Its URL through PgBouncer, in transaction mode, with a pool of 10."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PgBouncer is not installed")
    server = urlsplit(postgres)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Path(folder, "pool.ini").write_text(
            f"[databases]\npostgres = host=127.0.0.1 port={server.port}"
            f" user={server.username} password={server.password}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 10\n"
            "max_client_conn = 24\n"
        )
        user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        with subprocess.Popen([program, "-q", "pool.ini"], cwd=folder, user=user) as pooler:
            try:
                while not is_listening(port):
                    assert pooler.poll() is None
                    time.sleep(0.02)
                yield postgres.replace(f":{server.port}/", f":{port}/")
            finally:
                pooler.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
