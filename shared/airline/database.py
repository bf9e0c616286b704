"""The airline's SQLite file: making it, checking that it is ours, and transactions on it."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path

from ..errors import InputError
from .catalog import Catalog

FORMAT_VERSION = 1
SECOND_CHARGES_VERSION = 2
"""Of a file in which some quote was charged twice. Format 1 has room for one charge a quote."""
_APPLICATION_ID = int.from_bytes(b"AIRL")
_BUSY_SECONDS = 30
# A file of format 1 may lack this table, and gains it when it is opened.
_HEARINGS = "CREATE TABLE IF NOT EXISTS hearings (thread TEXT PRIMARY KEY, hearing TEXT NOT NULL)"


class Database:
    """One connection that threads take in turn. Other processes may use the same file."""

    def __init__(self, catalog: Catalog, path: Path | None) -> None:
        self._path = path
        self._lock = threading.Lock()
        if path is None:
            self._db = _connect(":memory:")
            self._db.deserialize(_image(catalog))
            return
        with _explained(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_file() and path.stat().st_size == 1:  # SQLite would write over it.
                raise sqlite3.DatabaseError("file is not a database")
            self._db = _connect(path.resolve().as_uri())
        try:
            with self.transaction() as db:
                if db.execute("SELECT 1 FROM sqlite_master").fetchone():
                    _check_format(db, path)
                    _check_origin(db, path, catalog)
                else:
                    _fill(db, catalog)
                db.execute(_HEARINGS)
        except InputError:
            self._db.close()
            raise

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Takes the write lock first, so that what is read still holds when it is acted on."""
        with self._lock, _explained(self._path), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield self._db

    def close(self) -> None:
        with self._lock:
            self._db.close()


def allow_second_charges(db: sqlite3.Connection) -> None:
    """Move the file to that format, within the caller's transaction."""
    if db.execute("PRAGMA user_version").fetchone()[0] < SECOND_CHARGES_VERSION:
        db.execute("ALTER TABLE charges RENAME TO single_charges")
        db.execute(
            "CREATE TABLE charges (id INTEGER PRIMARY KEY, quote_id TEXT NOT NULL,"
            " receipt_id TEXT NOT NULL, amount_cents INTEGER NOT NULL)"
        )
        db.execute("INSERT INTO charges SELECT * FROM single_charges")
        db.execute("DROP TABLE single_charges")
        db.execute(f"PRAGMA user_version = {SECOND_CHARGES_VERSION}")


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """An existing file, whatever data it was made from."""
    # Not mode=ro: after a kill, SQLite must be free to roll back the unfinished transaction.
    with _explained(path), closing(_connect(path.resolve().as_uri() + "?mode=rw")) as db:
        _check_format(db, path)
        yield db


def _connect(uri: str) -> sqlite3.Connection:
    db = sqlite3.connect(
        uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )
    db.row_factory = sqlite3.Row
    return db


@contextmanager
def _explained(path: Path | None) -> Iterator[None]:
    try:
        yield
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise  # Our mistake, not the file's.
    except (sqlite3.DatabaseError, OSError) as error:
        if path is None:
            raise
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(
            f"{path}: cannot use it as the airline's database ({cause}); use another --state folder"
        ) from None


def _check_format(db: sqlite3.Connection, path: Path) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise InputError(f"{path}: not an airline database; use another --state folder")
    version = db.execute("PRAGMA user_version").fetchone()[0]
    if version not in (FORMAT_VERSION, SECOND_CHARGES_VERSION):
        raise InputError(
            f"{path}: has format version {version} and this release reads up to "
            f"{SECOND_CHARGES_VERSION}; upgrade compare, or use another --state folder"
        )
    if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise InputError(f"{path}: the database is damaged; use another --state folder")


def _check_origin(db: sqlite3.Connection, path: Path, catalog: Catalog) -> None:
    folder, fingerprint = db.execute("SELECT folder, fingerprint FROM origin").fetchone()
    if fingerprint != catalog.fingerprint:
        source = "an earlier version of the data" if folder == repr(str(catalog.folder)) else "data"
        raise InputError(
            f"{path}: was started from {source} in {folder}, which differs from the data given; "
            "give --datos that data, or use another --state folder"
        )


def _fill(db: sqlite3.Connection, catalog: Catalog) -> None:
    # One statement at a time: executescript would commit, and let another process in halfway.
    for statement in Path(__file__).with_name("schema.sql").read_text("utf-8").split(";"):
        db.execute(statement)
    db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    db.execute("INSERT INTO origin VALUES (?, ?)", (repr(str(catalog.folder)), catalog.fingerprint))
    db.executemany("INSERT INTO flights VALUES (?, ?, ?, ?, ?, ?, ?)", catalog.flights.values())
    db.executemany("INSERT INTO rules VALUES (?, ?, ?, ?, ?)", catalog.rules.values())
    db.executemany("INSERT INTO bookings VALUES (?, ?, ?, ?, ?, ?, 1)", catalog.bookings.values())


@lru_cache(maxsize=4)
def _image(catalog: Catalog) -> bytes:
    """Built once, since every scenario and every visitor starts a fresh airline."""
    with closing(_connect(":memory:")) as db, db:
        db.execute("BEGIN")
        _fill(db, catalog)
        db.execute(_HEARINGS)
        db.commit()
        return db.serialize()
