"""The fronts of Postgres and SMTP, each held against a real server's own ledger."""

import asyncio
import contextlib
import json
import shlex
import smtplib
import socket
import ssl
import sys
from collections import Counter
from decimal import Decimal
from email import message_from_bytes
from hashlib import sha256

import psycopg
import pytest
import trustme
from aiosmtpd.smtp import SMTP, AuthResult

from compare.core.desk import Crash, LostReply
from compare.core.results import dump_events
from compare.shared.errors import InputError
from compare.testing.services import ledger
from compare.testing.services.fronts import Fronts
from compare.testing.services.upstreams import read_services
from tests.conformance.test_postgres import PASSWORD, url  # noqa: F401 (a fixture)
from tests.once.conftest import postgres  # noqa: F401 (a fixture)
from tests.testing.samples import HERE, ONE_TURN, swept

NOTIFIER = f"{shlex.quote(sys.executable)} {shlex.quote(str(HERE / 'notifier.py'))} {{state}}"
PAY = "INSERT INTO refunds (euros) VALUES (64)"
ONCE = "INSERT INTO refunds (once) VALUES ('a') ON CONFLICT (once) DO NOTHING"


@pytest.fixture
def database(postgres):  # noqa: F811
    with psycopg.connect(postgres) as db:
        db.execute(
            "CREATE TABLE refunds (run text, ord text, euros numeric, password text,"
            " once text UNIQUE, late text UNIQUE DEFERRABLE INITIALLY DEFERRED);"
            "CREATE TABLE once_calls (id text); CREATE TABLE checkpoints (id text);"
            f"CREATE FUNCTION pay() RETURNS int LANGUAGE sql AS $$ {PAY} RETURNING 1; $$;"
            "CREATE VIEW paying AS SELECT pay()"
        )
    return postgres


def rows(database):
    with psycopg.connect(database) as db:
        return [run for (run,) in db.execute("SELECT run FROM refunds")]


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        if b"spam" in envelope.content:
            return "554 No"
        self.append(envelope)
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"


@pytest.fixture
async def inbox():
    """A server that offers STARTTLS, as most do."""
    inbox, tls = Inbox(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("localhost").configure_cert(tls)
    settings = {"hostname": "x", "tls_context": tls, "auth_require_tls": False}
    server = await asyncio.get_running_loop().create_server(
        lambda: SMTP(inbox, authenticator=lambda *_: AuthResult(success=True), **settings),
        "127.0.0.1",
    )
    inbox.url = f"smtp://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    yield inbox
    server.close()


async def through(service, client, fault=None):
    """The events of a client that is given the front's variables."""

    async def gate(call, left):
        return fault

    async with Fronts(read_services([service]), events := [], gate=gate) as fronts:
        await asyncio.to_thread(client, *fronts.variables.values())
        for _ in range(10):  # So that the front notices that the client has gone.
            await asyncio.sleep(0)
    return events


def accepted(events):
    return [call for call in events if call.is_write and call.is_accepted]


@pytest.mark.parametrize("prepare", [None, True], ids=["simple", "extended"])
async def test_only_rows_that_postgres_kept_count(database, prepare):
    late = "INSERT INTO refunds (late) VALUES ('a')"
    scripts = [
        ([PAY], 1),
        (["BEGIN", PAY, PAY, "COMMIT"], 2),
        (["BEGIN", PAY, "ROLLBACK"], 0),
        (["BEGIN", PAY], 0),
        (["BEGIN", PAY, "SELECT 1/0", "COMMIT"], 0),
        (["BEGIN", PAY, "SAVEPOINT a", PAY, "SELECT 1/0", "ROLLBACK TO a", "END"], 1),
        (["BEGIN", "SAVEPOINT a", PAY, "RELEASE a", "COMMIT AND CHAIN", PAY, "ABORT"], 1),
        (["BEGIN", late, late, "COMMIT"], 0),
        ([ONCE, ONCE, "UPDATE refunds SET euros = 1 WHERE false"], 1),
        (["SELECT pay()", "SELECT * FROM public.pay()", "SELECT now(), 'pay()' FOR UPDATE"], 2),
        ([f"WITH new AS ({PAY} RETURNING 1) SELECT 1 WHERE false"], 1),
        ([f"DO $$ BEGIN {PAY}; END $$", f"EXPLAIN ANALYZE {PAY}", f"EXPLAIN {PAY}"], 2),
        ([f"/* ; */ PREPARE p AS {PAY}", "EXECUTE p", ""], 1),
        (["INSERT INTO once_calls VALUES ('a')", "INSERT INTO checkpoints VALUES ('a')"], 0),
        (["SELECT * FROM paying", f"/* /* nested */ */ {PAY}"], 2),
        ([f"{PAY}; SELECT 1/0"], 0),
        ([f"BEGIN; {PAY}; COMMIT; {PAY}; SELECT 1/0"], 0 if prepare else 1),
    ]
    for script, count in scripts:

        def client(address, script=script):
            with contextlib.closing(psycopg.connect(address, autocommit=True)) as db:
                for statement in script:
                    with contextlib.suppress(psycopg.DatabaseError):
                        db.execute(statement, prepare=prepare)

        before = len(rows(database))
        seen = accepted(await through(f"DB={database}", client))
        assert (len(seen), len(rows(database)) - before) == (count, count), script


async def test_pipelines_and_copy_are_read_and_no_password_is_kept(database):
    def client(address):
        insert = "INSERT INTO refunds (ord, euros, password) VALUES (upper(%s), %b, %s)"
        with psycopg.connect(address) as db:
            db.cursor().executemany(insert, [("K-1", 64, "hunter2"), ("K-2", Decimal("1.50"), "b")])
        with (
            psycopg.connect(address, autocommit=True) as db,
            db.cursor().copy("COPY refunds (ord) FROM STDIN") as copy,
        ):
            copy.write_row(["K-3"])

    events = await through(f"DB={database}", client)
    assert [(call.route, *call.fields.items()) for call in accepted(events)] == [
        ("SQL /refunds INSERT", ("ord", "K-1"), ("euros", "64"), ("password", "[hidden]")),
        ("SQL /refunds INSERT", ("ord", "K-2"), ("euros", "1.50"), ("password", "[hidden]")),
        ("SQL /refunds COPY", ("data", sha256(b"K-3\n").hexdigest()[:12])),
    ]
    assert len(rows(database)) == 3
    assert PASSWORD not in json.dumps(dump_events(events))


async def test_a_statement_that_changes_more_rows_says_something_else(database):
    def client(address):
        with psycopg.connect(address) as db:
            for statement in (PAY, "DELETE FROM refunds", PAY, PAY, "DELETE FROM refunds"):
                db.execute(statement)

    made = ledger.commits(await through(f"DB={database}", client), ledger.Sameness())
    assert [call.fields for call in made if "DELETE" in call.route] == [{}, {"rows changed": "2"}]


async def lose(commit):
    await commit()
    raise LostReply


async def fail(commit):
    raise Crash("down")


@pytest.mark.parametrize("autocommit", [True, False])
@pytest.mark.parametrize(("fault", "count"), [(lose, 1), (fail, 0)])
async def test_a_fault_strikes_at_the_commit(database, autocommit, fault, count):
    def client(address):
        with (
            pytest.raises(psycopg.OperationalError),
            psycopg.connect(address, autocommit=autocommit) as db,
        ):
            db.execute(PAY)

    events = await through(f"DB={database}", client, fault)
    assert (len(accepted(events)), len(rows(database))) == (count, count)


async def test_pipelined_mail_counts_as_the_server_took_it(inbox):
    def client(host, port):
        with socket.create_connection((host, int(port))) as server:
            server.sendall(b"EHLO x\r\n")
            for text in (b"spam", b"..64 euros"):
                server.sendall(
                    b"MAIL FROM:<s@x>\r\nRCPT TO:<b@x>\r\nRCPT TO:<nobody@x>\r\nRCPT TO:<a@x>\r\n"
                    b"DATA\r\nMessage-ID: <1@x>\r\nSubject: =?utf-8?q?=C3=A9?=\r\n\r\n%b\r\n.\r\n"
                    % text
                )
            server.sendall(b"QUIT\r\n")
            assert b"STARTTLS" not in server.makefile("rb").read()

    [call] = accepted(await through(f"MAIL_SERVER:MAIL_PORT={inbox.url}", client))
    assert call.fields == {
        "to.0": "a@x",
        "to.1": "b@x",
        "from": "s@x",
        "subject": "é",
        "body": ".64 euros",
    }
    assert [mail.rcpt_tos for mail in inbox] == [["b@x", "a@x"]]


async def test_a_program_that_wants_tls_is_told_what_to_set(database, inbox):
    def starttls(host, port):
        with pytest.raises(smtplib.SMTPException), smtplib.SMTP(host, port, "x") as server:
            server.starttls()

    def smtps(host, port):
        with pytest.raises(OSError):
            smtplib.SMTP_SSL(host, port, "x")

    def sslmode(address):
        with pytest.raises(psycopg.OperationalError):
            psycopg.connect(address, sslmode="require")

    for service, client, remedy in [
        (f"SMTP_HOST={inbox.url}", starttls, "turn off STARTTLS"),
        (f"SMTP_HOST={inbox.url}", smtps, "and SSL"),
        (f"DB={database}", sslmode, "set sslmode=disable"),
    ]:
        [call] = await through(service, client)
        assert call.trouble and remedy in call.detail


@pytest.mark.parametrize(
    ("flag", "remedy"),
    [
        ("MAIL=smtps://a:secret@127.0.0.1", "give smtp://"),
        ("DB=postgres://a:secret@127.0.0.1/d?sslmode=require", "sslmode=disable"),
        ("DB=postgresql://a:secret@127.0.0.1/d?port=1", "before the database's name"),
        ("smtp.example.com=smtp://a:secret@127.0.0.1", "name the variable"),
    ],
)
def test_a_url_that_cannot_be_fronted_is_refused(flag, remedy):
    with pytest.raises(InputError, match=remedy) as refusal:
        read_services([flag])
    assert "secret" not in str(refusal.value)


def test_the_program_gets_the_whole_url_and_the_repeat_command_no_password():
    [service] = read_services(["DB=postgresql+psycopg://a:p%40ss@localhost/d?password=pw"])
    assert service.variables(9) == {"DB": "postgresql+psycopg://a:p%40ss@127.0.0.1:9/d?password=pw"}
    assert service.spelling == "DB=postgresql+psycopg://a@localhost/d"


@pytest.mark.slow
@pytest.mark.parametrize(("form", "verdict", "most"), [("flawed", "fail", 2), ("fixed", "pass", 1)])
@pytest.mark.parametrize("way", ["row", "mail"])
async def test_check_send_mark_is_told_from_its_fix(database, inbox, way, form, verdict, most):
    service = f"DATABASE_URL={database}" if way == "row" else f"SMTP_HOST={inbox.url}"
    runs = await swept(
        f"{NOTIFIER} {way} {form} {{message}}",
        *("lose_reply", "kill_in_tool", "late_commit"),
        file=ONE_TURN,
        services=[service],
    )
    assert [run["verdict"] for run in runs.values()] == ["pass", *[verdict] * 3]
    mailed = [message_from_bytes(mail.content)["X-Run"] for mail in inbox]
    assert sorted(Counter(rows(database) + mailed).values()) == [1, 1, *[most] * 3]
    assert not any(secret in json.dumps(runs) for secret in (PASSWORD, "hunter2"))


@pytest.mark.slow
async def test_a_look_before_the_insert_misses_only_a_late_commit(database):
    flags = {"file": ONE_TURN, "services": [f"DATABASE_URL={database}"]}
    runs = await swept(f"{NOTIFIER} row looks {{message}}", "lose_reply", "late_commit", **flags)
    assert [run["code"] for run in runs.values()] == ["", "", "effect_repeated"]
    assert sorted(Counter(rows(database)).values()) == [1, 1, 1, 2]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("when", "body", "paid", "code"),
    [
        (
            "BEFORE INSERT ON refunds FOR EACH ROW",
            "INSERT INTO payouts VALUES (1)",
            4,
            "trigger_ran",
        ),
        ("AFTER INSERT ON refunds", "INSERT INTO payouts VALUES (1)", 4, "trigger_ran"),
        ("AFTER INSERT ON refunds FOR EACH ROW", "INSERT INTO payouts VALUES (1)", 3, ""),
        ("BEFORE INSERT ON refunds FOR EACH ROW", "NEW.password := 'x'", 0, ""),
    ],
)
async def test_a_trigger_that_writes_where_no_row_changed(database, when, body, paid, code):
    with psycopg.connect(database) as db:
        db.execute(
            "CREATE TABLE payouts (n int); CREATE FUNCTION fired() RETURNS trigger LANGUAGE plpgsql"
            f" AS $$ BEGIN {body}; RETURN NEW; END $$;"
            f"CREATE TRIGGER t {when} EXECUTE FUNCTION fired()"
        )
    flags = {"file": ONE_TURN, "services": [f"DATABASE_URL={database}"]}
    runs = await swept(f"{NOTIFIER} row fixed {{message}}", "lose_reply", **flags)
    with psycopg.connect(database) as db:
        assert db.execute("SELECT FROM payouts").rowcount == paid
    assert [run["code"] for run in runs.values()] == ["", code]
