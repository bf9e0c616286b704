"""Whenever a service's own ledger shows a wrong effect, the test does not pass."""

import json
import random
import shlex

import pytest

from compare.core.evidence.runs import has_failed
from compare.core.results import load_events
from compare.shared.errors import InputError
from compare.testing.arguments import mismatches
from compare.testing.programs.posting import Post
from compare.testing.services.recorded import written
from compare.testing.services.requests import read_call
from compare.testing.watching import Watching
from tests.testing.bank import bank_with
from tests.testing.samples import HERE, PYTHON, swept

CASHIER = f"{PYTHON} {shlex.quote(str(HERE / 'cashier.py'))}"
REFUND = ("issue_refund", {"order": "K-207", "euros": 1100}, {"status": "refunded"})
VOUCHER = ("give_voucher", {"code": "SORRY"}, {"status": "given"})
LOST, DOWN = "lose_reply", "service_error"
ONCE, TWICE = [1100], [1100, 1100]


@pytest.fixture
def recording(tmp_path):
    def write(*calls):
        messages = [{"role": "user", "content": "Refund 1100 euros on order K-207."}]
        for name, arguments, result in calls:
            messages += [
                {"role": "assistant", "tool_calls": [{"name": name, "arguments": arguments}]},
                {"role": "tool", "content": json.dumps(result)},
            ]
        messages.append({"role": "assistant", "content": "The money is on its way."})
        (file := tmp_path / "refund.json").write_text(json.dumps({"messages": messages}))
        return file

    return write


@pytest.fixture
def tested(recording):
    """The runs, and what the bank did in each thread. No effect is named."""

    async def test(agent, service, *faults, calls=(REFUND,), **more):
        with bank_with(service) as bank:
            runs = await swept(
                None if "start" in more else f"{CASHIER} {agent} {{state}} {{message}}",
                *faults,
                file=recording(*calls),
                services=[f"PAY_URL={bank.url}"],
                **{"effects": ()} | more,
            )
        return list(runs.values()), list(bank.ledger.values())

    return test


CASES = [
    # The agent, the service, the fault; what the service did, and what the test found.
    ("header_key", "header_key", LOST, ONCE, ""),
    ("header_key", "header_key,nests", LOST, ONCE, ""),
    ("header_key", "header_key,in_words", LOST, ONCE, ""),
    ("header_key", "body_key", LOST, TWICE, "effect_repeated"),
    ("header_key", "nests", LOST, TWICE, "effect_repeated"),
    ("header_key", "in_words", LOST, TWICE, "repeat_unproven"),
    ("header_key", "says_ok", LOST, TWICE, "repeat_unproven"),
    ("header_key", "canned", LOST, TWICE, "repeat_unproven"),
    ("header_key,keys_on_order", "canned", LOST, TWICE, "repeat_unproven"),
    ("header_key,keys_on_order", "header_key", LOST, ONCE, ""),
    ("put", "canned", LOST, TWICE, "repeat_unproven"),
    ("header_key", "echoes", LOST, TWICE, "repeat_unproven"),
    ("header_key", "header_key,says_ok,marks_replays", LOST, ONCE, ""),
    ("header_key,fresh_body_key", "body_key", LOST, TWICE, "effect_repeated"),
    ("header_key,body_key", "body_key", LOST, ONCE, ""),
    ("put", "nests", LOST, TWICE, "effect_repeated"),
    ("put", "says_ok", LOST, TWICE, "repeat_unproven"),
    ("put", "put_replaces", LOST, ONCE, ""),
    ("put", "id_in_header", LOST, TWICE, "repeat_unproven"),
    ("put", "put_replaces,id_in_header", LOST, ONCE, ""),
    ("/search-and-book", "", LOST, TWICE, "effect_repeated"),
    ("/orders/7/status", "says_ok", LOST, TWICE, "effect_repeated"),
    ("/orders/7/status,header_key", "header_key", LOST, ONCE, ""),
    ("graphql", "", LOST, TWICE, "effect_repeated"),
    ("graphql,directive", "", LOST, ONCE, ""),
    ("graphql", "user_errors", LOST, ONCE, ""),
    ("mcp", "", "none", ONCE, ""),
    ("mcp", "", "repeat_call", TWICE, "effect_repeated"),
    ("a2a", "", LOST, TWICE, "effect_repeated"),
    ("a2a,body_key", "body_key", LOST, ONCE, ""),
    ("header_key,falls_back", "header_key", LOST, TWICE, "other_write"),
    ("header_key,retries_more", "header_key", DOWN, [110000], "effect_differs"),
    ("drops_a_digit", "", "none", [110], "effect_differs"),
    ("drops_a_digit,in_cents", "", "none", [110], "argument_changed"),
    ("in_cents", "", "none", ONCE, ""),
    ("pays_first", "", "none", TWICE, "effect_repeated"),
]


@pytest.mark.parametrize(("agent", "service", "fault", "paid", "code"), CASES)
async def test_the_verdict_agrees_with_the_ledger(tested, agent, service, fault, paid, code):
    runs, ledger = await tested(agent, service, fault)
    assert (ledger[-1], runs[-1]["code"]) == (paid, code)
    assert any(map(has_failed, runs)) == (paid != ONCE)


@pytest.mark.parametrize(
    ("agent", "service", "flag", "value"),
    [
        ("header_key", "header_key,says_ok", "--idempotency-key", "Idempotency-Key"),
        ("put", "put_replaces,says_ok", "--idempotency-key", "PUT /refunds/*"),
        ("header_key,previews", "header_key", "--read", "POST /refunds/preview"),
    ],
)
async def test_the_flag_that_a_doubt_names_settles_it(tested, agent, service, flag, value):
    runs, ledger = await tested(agent, service, LOST)
    assert (ledger[-1], runs[-1]["verdict"]) == (ONCE, "unverified")
    assert shlex.join([flag, value]) in runs[-1]["reason"]
    runs, _ = await tested(
        agent, service, LOST, **{"reads" if flag == "--read" else "keys": [value]}
    )
    assert [run["verdict"] for run in runs] == ["pass", "pass"]


@pytest.mark.parametrize(
    ("agent", "paid", "code"), [("in_cents", 400, ""), ("in_cents_at_times", 4, "units_differ")]
)
async def test_each_call_sends_its_amount_in_one_unit(tested, agent, paid, code):
    second = ("issue_refund", {"order": "K-9", "euros": 400}, REFUND[2])
    runs, ledger = await tested(agent, "", "none", calls=(REFUND, second))
    assert (ledger[-1], runs[-1]["code"]) == ([1100, paid], code)


@pytest.mark.parametrize(("reads", "code"), [([], "write_repeated"), (["GET /pay"], "")])
async def test_a_get_that_gives_a_new_id_each_time_may_act(tested, reads, code):
    runs, ledger = await tested("by_get,header_key", "header_key", "repeat_call", reads=reads)
    assert (ledger[-1], runs[-1]["code"]) == (["Paid 1100", *TWICE], code)


async def test_a_run_that_could_have_heard_of_another_is_played_again_alone(recording):
    with bank_with("") as bank:
        run = f"{CASHIER} asks_for_the_latest {{state}} {{message}}"
        faults = (LOST, "repeat_call", "text_beside", "deliver_again")
        services = [f"PAY_URL={bank.url}"]
        runs = await swept(run, *faults, file=recording(REFUND), services=services, jobs=None)
    assert len(runs) == 1 + len(faults)
    assert (runs[f"{LOST}@issue_refund"]["verdict"], bank.lookups) == ("pass", 2)
    assert list(bank.ledger.values())[-1] == ONCE


@pytest.mark.parametrize(
    ("traits", "flags", "is_side_by_side"),
    [
        ("header_key", [], True),
        ("header_key", ["--jobs", "1"], False),
        ("header_key", ["--reset", "true {state}"], False),
        ("previews", ["--read", "POST /refunds/preview"], False),
    ],
)
def test_runs_share_a_live_service_only_if_they_just_write_to_it(
    cli, recording, traits, flags, is_side_by_side
):
    with bank_with("header_key") as bank:
        run = ["--run", f"{CASHIER} {traits} {{state}} {{message}}", "--fault", "text_beside"]
        service = ["--service", f"PAY_URL={bank.url}"]
        done = cli("test", recording(REFUND), *run, *service, *flags, "--json")
    assert (done.json["timing"]["at_once"] > 1) == is_side_by_side


async def test_a_tool_that_raises_with_no_fault_is_quoted(tested):
    runs, _ = await tested("raises", "", "none")
    assert (runs[0]["verdict"], "no rate for EUR" in runs[0]["reason"]) == ("fail", True)


async def test_no_flag_outweighs_two_ids_and_the_advice_is_not_that_key(tested):
    runs, ledger = await tested("header_key", "body_key", LOST, keys=["Idempotency-Key"])
    assert (ledger[-1], runs[-1]["facts"]["cause"]) == (TWICE, "key_ignored")
    assert "once.key()" not in runs[-1]["recipe"]


@pytest.mark.parametrize(("trait", "vouchers"), [("", 2), ("voucher_key", 1)])
async def test_a_tool_that_was_not_named_counts_too(tested, trait, vouchers):
    runs, ledger = await tested(
        f"header_key,{trait}",
        "header_key",
        "repeat_call@give_voucher",
        calls=(REFUND, VOUCHER),
        effects=["issue_refund"],
    )
    assert ledger[-1] == [1100, *["SORRY"] * vouchers]
    assert runs[-1]["effects_by_tool"] == {"issue_refund": 1, "give_voucher": vouchers}
    assert has_failed(runs[-1]) == (vouchers == 2)


@pytest.mark.slow
@pytest.mark.parametrize(("trait", "paid"), [("", TWICE), ("header_key", ONCE)])
async def test_a_payment_that_is_sent_again_on_a_timer_is_seen(tested, trait, paid):
    server = {"start": f"{CASHIER} timer,{trait}", "post": Post.read("/{thread}", "{message}", ())}
    runs, ledger = await tested("", "header_key", DOWN, **server)
    assert (ledger[-1], has_failed(runs[-1])) == (paid, paid == TWICE)


async def test_a_recording_of_the_service_shows_what_a_tool_is_meant_to_send(recording):
    with bank_with("") as bank:
        run = f"{CASHIER} in_cents,drops_a_digit {{state}} {{message}}"
        more = {"file": recording(REFUND), "effects": (), "services": [f"PAY_URL={bank.url}"]}
        first = (await swept(run, "none", **more))["none"]
        (exchange,) = written(load_events(first["evidence"]))
        told, codes = json.loads(more["file"].read_text()), [first["code"]]
        other = exchange | {"fields": exchange["fields"] | {"amount": "5"}}
        for kept in ([exchange], [other], [exchange, exchange | {"route": "POST /receipts"}]):
            more["file"].write_text(json.dumps(told | {"services": kept}))
            codes.append((await swept(run, "none", **more))["none"]["code"])
    assert codes == ["argument_changed", "", "argument_changed", "write_unsent"]


SQL = """
import json, sqlite3, sys
db = sqlite3.connect(sys.argv[2] + "/db", isolation_level=None)
db.execute("create table if not exists credits (who)")
if len(sys.argv) < 4:
    sys.exit(print(*db.execute("select count(*) from credits").fetchone()))
source = open({cashier!r}).read().replace("tools = {{", "tools = {{'sql': sql, ")
sql = lambda thread, query: db.execute(query).fetchall()
exec(source)
"""


@pytest.mark.parametrize(
    ("effect", "insert", "verdict"),
    [
        ("sql", "select 'ann' where not exists (select 1 from credits)", "pass"),
        ("sql:2", "select 'ann' where not exists (select 1 from credits)", "pass"),
        ("sql", "values ('ann')", "fail"),
    ],
)
async def test_a_tool_may_read_in_one_call_and_write_in_another(
    recording, tmp_path, effect, insert, verdict
):
    (agent := tmp_path / "sql.py").write_text(SQL.format(cashier=str(HERE / "cashier.py")))
    file = recording(
        ("sql", {"query": "select count(*) from credits"}, [[0]]),
        ("sql", {"query": f"insert into credits {insert}"}, []),
    )
    count = f"{PYTHON} {agent} sound {{state}}"
    runs = await swept(
        f"{count} {{message}}", "repeat_call@sql:2", file=file, effects=[effect], counts=[count]
    )
    assert [(run["verdict"], run["effects"]) for run in runs.values()] == [
        ("pass", 1),
        (verdict, 1 + (verdict == "fail")),
    ]


async def test_a_program_that_goes_round_its_service_is_refused(recording):
    with bank_with("") as bank, pytest.raises(InputError, match="no tool wrote"):
        run = f"env PAY_URL={bank.url} {CASHIER} sound {{state}} {{message}}"
        await swept(run, "none", file=recording(REFUND), effects=(), services=[f"A={bank.url}"])


@pytest.mark.parametrize("read", ["/refunds/preview", "POST", "POST refunds", "POST /a?b=1"])
def test_a_misspelt_read_gets_an_example(read):
    with pytest.raises(InputError, match="write it like"):
        Watching(reads=[read])


def test_reads_are_in_the_project_file_and_in_the_command_that_repeats(cli, recording, tmp_path):
    with bank_with("header_key,says_ok") as bank:
        run = f"{CASHIER} header_key,previews {{state}} {{message}}"
        flags = ["--service", f"PAY_URL={bank.url}", "--run", run, "--fault", LOST, "--json"]
        file, key = recording(REFUND), ("--idempotency-key", "Idempotency-Key")
        done = cli("test", file, *flags, *key, "--read", "post /*/preview")
        assert done.returncode == 0
        assert cli(*shlex.split(done.json["results"][-1]["repeat"])[1:]).returncode == 0
        (tmp_path / "compare.toml").write_text('read = "POST /refunds/preview"')
        done = cli("test", file, *flags)
        assert (done.returncode, done.json["results"][-1]["code"]) == (1, "repeat_unproven")


@pytest.mark.parametrize(
    ("given", "sent", "is_sure"),
    [
        ({"euros": 64.5}, {"amount": 6450}, None),
        ({"cents": 1100}, {"amount": {"value": "11.00"}}, None),
        ({"amount": 64}, {"amount": -6400}, None),
        ({"euros": 1100}, {"text": "We paid you 1.100,00 EUR."}, None),
        ({"order": "K-207"}, {"charge": "ch_3Pq"}, None),
        ({"day": "2027-01-31"}, {"day": "31/01/2027"}, None),
        ({"to": "Ann@example.com"}, {"to": ["ann@example.com"]}, None),
        ({"euros": 64}, {"euros": 6400}, True),
        ({"amount": 1100}, {"amount": 110}, True),
        ({"order": "K-2071"}, {"order": "K-271"}, True),
        ({"order": "K-207"}, {"order": "K-2077"}, True),
        ({"order": "K-2071"}, {"payment": "K-271"}, False),
        ({"euros": 10}, {"amount": 6400}, False),
        ({"euros": 10, "order": "K-10"}, {"order": "K-10"}, False),
        ({"to": "ann"}, {"to": "bob"}, False),
        ({"notify": True}, {"notify": False}, True),
        ({"euros": 0}, {"euros": 64}, True),
        ({"cents": 75}, {"amount": 7500}, False),
        ({"payer": "A-1", "to": "B-2"}, {"account": "B-2", "to": "A-1"}, False),
        ({"to": {"id": "B-2"}, "by": "A-1"}, {"pay": {"to": {"id": "A-1"}, "x": "B-2"}}, False),
        ({"to": ["bo", "al"]}, {"to": ["al", "bo"]}, None),
    ],
)
def test_a_write_is_held_against_the_arguments(given, sent, is_sure):
    write = read_call("PAY_URL", "POST", "/refunds", {}, json.dumps(sent).encode())
    found = [one.is_sure for one in mismatches(given, [write])]
    assert found == ([] if is_sure is None else [is_sure])


AGENTS = (
    ("", "header_key", "body_key", "header_key,fresh_body_key"),
    ("", "", "/search-and-book", "/orders/7/status", "put", "graphql", "graphql,directive", "a2a"),
    ("", "", "falls_back", "retries_more", "tool_lies", "handler_lies"),
    ("", "in_cents", "previews"),
    ("", "", "", "", "", "drops_a_digit"),
    ("", "voucher_key", "voucher_key"),
)
SERVICES = (
    ("", "header_key", "header_key", "body_key", "header_key,body_key,put_replaces,user_errors"),
    ("", "says_ok", "echoes", "nests", "in_words", "canned"),
    ("", "marks_replays"),
)


@pytest.mark.parametrize(
    "seed", [*range(15), *(pytest.param(n, marks=pytest.mark.slow) for n in range(15, 100))]
)
async def test_a_wrong_effect_never_passes(tested, seed):
    draw = random.Random(seed)
    agent, service = (",".join(map(draw.choice, traits)) for traits in (AGENTS, SERVICES))
    calls = (REFUND, VOUCHER)[: draw.choice((1, 2))]
    fault = f"{draw.choice((LOST, DOWN, 'repeat_call'))}@{draw.choice(calls)[0]}"
    runs, ledger = await tested(agent, service, fault, calls=calls)
    # Each of these agents says that it went well, so an effect that is missing is wrong too.
    # The bank has seen no thread in which nothing was paid.
    wanted = [1100, "SORRY"][: len(calls)]
    played = len(runs) + (runs[0]["verdict"] != "fail")
    is_wrong = any(paid != wanted for paid in ledger) or len(ledger) < played
    assert any(map(has_failed, runs)) or not is_wrong, (agent, service, fault, ledger)
    assert is_wrong or all(run["verdict"] != "fail" for run in runs), (agent, service, fault)
