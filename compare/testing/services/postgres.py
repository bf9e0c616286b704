"""The front of a Postgres server. A write takes effect at its transaction's commit.

Every message passes unchanged, the login too. The program's are sent on in batches, each of which
ends where it asks for the answers, so a batch that commits can be held back whole.
"""

import asyncio
import contextlib
import hashlib
import io
import re
import struct
from collections import deque
from dataclasses import replace
from functools import partial

from compare.testing.services.sessions import CLOSED, ServiceSession, Witness
from compare.testing.services.sql import Statement, binary_text, statements_in
from compare.testing.services.transactions import SentStatement, Transactions
from compare.testing.services.upstreams import Service, Uncarried, our_own_work

_SSL_REQUEST, _GSS_REQUEST = (struct.pack("!II", 8, code) for code in (80877103, 80877104))
_LONGEST_STARTUP = 10_000
_LOCKED_S = 1
"""A statement that takes longer may be waiting for the locks of a commit that was put off."""
_WANTS_TLS = re.compile(rb"no encryption|SSL off|(SSL|TLS).* required|sslmode")
_MAY_WRITE = rb"""
WITH RECURSIVE volatile AS (
  SELECT oid, proname, prosrc, prolang FROM pg_proc WHERE provolatile = 'v'
  AND pronamespace <> 'pg_catalog'::regnamespace AND (pronargs > 0 OR probin IS NULL)
), may_write (id, name, kind) AS (
  SELECT oid, proname, 'f' FROM volatile
  UNION SELECT c.oid, relname, 't' FROM pg_class c JOIN pg_trigger ON tgrelid = c.oid
    JOIN pg_proc p ON p.oid = tgfoid JOIN pg_language l ON l.oid = p.prolang
    WHERE NOT tgisinternal AND tgenabled <> 'D' AND tgtype & 67 <> 1 AND (
      lanname <> 'plpgsql'
      OR p.prosrc ~* '[[:<:]](insert|update|delete|merge|truncate|copy)[[:>:]]'
      OR p.prosrc ~* '[[:<:]](execute|call|(pg_)?notify)[[:>:]]'
      OR EXISTS (SELECT FROM volatile v WHERE strpos(lower(p.prosrc), lower(v.proname)) > 0))
  UNION SELECT c.oid, relname, 't' FROM pg_class c JOIN pg_rewrite ON ev_class = c.oid
    WHERE ev_type <> '1'
  UNION SELECT c.oid, relname, kind FROM may_write JOIN pg_depend ON refobjid = id
    JOIN pg_rewrite r ON r.oid = objid JOIN pg_class c ON c.oid = ev_class AND relkind = 'v'
) SELECT kind || lower(name) FROM may_write"""
"""As `f`, the volatile functions: one in C with no arguments only makes ids. As `t`, the tables
with a rule, or a trigger that may write and is not AFTER EACH ROW. A view is as what it uses."""


def _message(kind: bytes, body: bytes) -> bytes:
    return kind + (len(body) + 4).to_bytes(4) + body


async def _read(reader: asyncio.StreamReader) -> tuple[bytes, bytes]:
    head = await reader.readexactly(5)
    return head[:1], await reader.readexactly(max(0, int.from_bytes(head[1:]) - 4))


class PostgresSession(ServiceSession):
    usual_port = 5432
    unavailable = _message(b"E", b"SFATAL\0VFATAL\0C57P01\0Mthe service is unavailable\0\0")

    def __init__(self, service: Service, witness: Witness) -> None:
        super().__init__(service, witness)
        self._transactions = Transactions(service.name, witness.note)
        self._parsed: dict[bytes, tuple[Statement, list[int]]] = {}
        """With the types of their parameters."""
        self._portals: dict[bytes, Statement] = {}
        self._described: deque[bytes] = deque()
        self._news = asyncio.Event()
        """Set at each message of the server's, and when it has gone."""
        self._is_ready = self._is_copying = False

    async def converse(self) -> None:
        self.to_server.write(await self._startup())
        self._listening = asyncio.create_task(self._listen())
        try:
            batch, steps = bytearray(), list[SentStatement]()
            while True:
                kind, body = await _read(self.client)
                batch += _message(kind, body)
                with contextlib.suppress(ValueError, struct.error):  # The server will refuse it.
                    steps += map(self._transactions.step, self._run_by(kind, body))
                if kind not in b"PBDEC":
                    send = partial(self._send, bytes(batch), steps, kind)
                    calls = self._transactions.committed_by(steps, is_last=kind in b"QS")
                    await (self.commit(calls, send) if calls else send())
                    batch, steps = bytearray(), []
        finally:
            self._listening.cancel()

    async def _startup(self) -> bytes:
        """A client that only prefers TLS goes on without it."""
        packet = b""
        while not packet or packet in (_SSL_REQUEST, _GSS_REQUEST):
            if packet:
                self.answer(b"N")
            try:
                head = await self.client.readexactly(4)
            except CLOSED:
                if not packet:
                    raise
                head = b""
            if not 8 <= (size := int.from_bytes(head)) <= _LONGEST_STARTUP:
                raise Uncarried(
                    "unreachable",
                    f"the program wants TLS to {self.service.name}, which hides its statements; "
                    "set sslmode=disable for the test (PGSSLMODE=disable; in Node, ssl: false)",
                )
            packet = head + await self.client.readexactly(size - 4)
        return packet

    def _run_by(self, kind: bytes, body: bytes) -> list[Statement]:
        """Follows Query, Parse, Describe, Bind and Execute."""
        name, _, rest = body.partition(b"\0")
        if kind == b"Q":
            return statements_in(name.decode(errors="replace"))
        if kind == b"E":  # A portal that runs again only gives more of its rows.
            return [self._portals.pop(name, Statement())]
        if kind == b"P":
            text, _, types = rest.partition(b"\0")
            [statement] = statements_in(text.decode(errors="replace")) or [Statement()]
            self._parsed[name] = statement, _numbers(io.BytesIO(types), 4)
        elif kind == b"D" and name.startswith(b"S"):
            self._described.append(name[1:])
        elif kind == b"B":
            source, _, values = rest.partition(b"\0")
            prepared_in_sql = Statement(["execute", source.decode(errors="replace") or "unknown"])
            statement, oids = self._parsed.get(source, (prepared_in_sql, []))
            self._portals[name] = replace(statement, parameters=_parameters(values, oids))
        return []

    async def _send(self, batch: bytes, steps: list[SentStatement], last: bytes) -> None:
        """Returns when the server has answered all of it."""
        if not self._transactions.has_failed:
            self._transactions.awaited += steps
        self._is_ready = False
        self.to_server.write(batch)
        while self._transactions.awaited or (last in b"QSF" and not self._is_ready):
            if self._listening.done():
                raise EOFError
            self._news.clear()
            try:
                await asyncio.wait_for(self._news.wait(), _LOCKED_S)
            except TimeoutError:
                await self.witness.let_land()
            if self._is_copying:
                await self._copy(ends_at=b"cf" if last == b"Q" else b"SH")

    async def _copy(self, ends_at: bytes) -> None:
        self._is_copying = False
        self.release()
        call = self._transactions.awaited[0].call if self._transactions.awaited else None
        rows, kind = hashlib.sha256(), b"d"
        while kind not in ends_at:
            kind, body = await _read(self.client)
            self.to_server.write(_message(kind, body))
            rows.update(body)
        if call:
            call.fields["data"] = rows.hexdigest()[:12]

    async def _listen(self) -> None:
        try:
            with our_own_work(), contextlib.suppress(*CLOSED):
                await self._log_in()
                while True:
                    kind, body = await _read(self.server)
                    self._learn(kind, body)
                    self.answer(_message(kind, body))
                    self._news.set()
        except Uncarried as why:
            self.witness.note(self.troubled(why))
        self._news.set()
        self.to_client.close()

    async def _log_in(self) -> None:
        """Before the program learns that the server is ready, ask which functions may write."""
        while (message := await _read(self.server))[0] != b"Z":
            if message[0] == b"E" and _WANTS_TLS.search(message[1]):
                why = (
                    f"the server of {self.service.name} demands TLS, which hides the statements; "
                    "name one that takes sslmode=disable (a `host` line in pg_hba.conf)"
                )
                self.witness.note(self.troubled(Uncarried("unreachable", why)))
            self.answer(_message(*message))
        self.to_server.write(_message(b"Q", _MAY_WRITE + b"\0"))
        while (row := await _read(self.server))[0] != b"Z":
            if row[0] == b"D":
                known = self._transactions
                names = known.triggered if row[1][6:7] == b"t" else known.functions
                names.add(row[1][7:].decode(errors="replace"))
        self.answer(_message(*message))

    def _learn(self, kind: bytes, body: bytes) -> None:
        if kind in b"CIs":  # It is complete, was empty, or has more rows to give.
            self._transactions.completed(body.rstrip(b"\0").decode(errors="replace") or "done")
        elif kind == b"E":
            code = next((part[1:] for part in body.split(b"\0") if part[:1] == b"C"), b"")
            self._transactions.failed(code.decode(errors="replace"))
        elif kind == b"Z":
            self._transactions.ready(is_in_block=body != b"I")
            self._described.clear()
            self._is_ready = True
        elif kind == b"G":
            self._is_copying = True
        elif (
            kind == b"t" and self._described and (name := self._described.popleft()) in self._parsed
        ):
            self._parsed[name] = self._parsed[name][0], _numbers(io.BytesIO(body), 4)


def _numbers(data: io.BytesIO, width: int) -> list[int]:
    return [int.from_bytes(data.read(width)) for _ in range(int.from_bytes(data.read(2)))]


def _parameters(bound: bytes, oids: list[int]) -> list[str | None]:
    data = io.BytesIO(bound)
    formats, values = _numbers(data, 2) or [0], list[str | None]()
    for at in range(int.from_bytes(data.read(2))):
        if (size := int.from_bytes(data.read(4), signed=True)) < 0:
            values.append(None)
        elif formats[at % len(formats)]:
            values.append(binary_text(data.read(size), oids[at] if oids[at:] else 0))
        else:
            values.append(data.read(size).decode(errors="replace"))
    return values
