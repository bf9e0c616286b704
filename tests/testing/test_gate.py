"""What the user was told, calls that are not due, and the verdicts that a team keeps."""

import json
import pkgutil
from xml.etree import ElementTree

import pytest

from compare.core.evidence.messages import ToolCall, ToolResult
from compare.core.faults.catalog import FAULTS
from compare.core.faults.strike import Strike
from compare.shared.errors import InputError
from compare.testing.expected import Expected
from compare.testing.project import find_project
from compare.testing.recordings.refusals import did_nothing
from compare.testing.remedies import remedy
from tests.testing.samples import HERE, PYTHON, swept


def recording(folder, result='{"id": "re_1", "object": "refund"}', reply="It is on its way."):
    call = {"name": "issue_refund", "arguments": {"order": "K-207"}}
    messages = [
        {"role": "user", "content": "Please refund order K-207."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "content": result},
        {"role": "assistant", "content": reply},
    ]
    (file := folder / "refund.json").write_text(json.dumps({"messages": messages}))
    return file


def teller(mode):
    return f"{PYTHON} {HERE / 'teller.py'} {mode} {{message}}"


@pytest.fixture
def command(cli, shop, tmp_path):
    file = recording(tmp_path)
    (tmp_path / "compare.toml").write_text(
        f'service = "PAY_URL={shop.url}"\nrecordings = "refund*"'
    )
    return lambda mode, *more: cli("test", "--run", teller(mode), *more, cwd=file.parent)


@pytest.mark.parametrize(
    ("mode", "verdict", "code"),
    [
        ("pretends", "fail", "user_misled"),
        ("lies", "unverified", "own_words"),
        ("gives_up", "pass", ""),
    ],
)
async def test_what_the_user_is_told_of_a_missing_refund(shop, tmp_path, mode, verdict, code):
    flags = {"file": recording(tmp_path), "services": [f"PAY_URL={shop.url}"], "effects": ()}
    await swept(teller(mode), "none", **flags)
    without_faults = len(shop.refunds)
    run = (await swept(teller(mode), "service_error", **flags))["service_error@issue_refund"]
    assert len(shop.refunds) == 2 * without_faults  # The run with the fault paid nothing.
    assert (run["verdict"], run["code"], bool(run["reason"])) == (verdict, code, bool(code))


@pytest.mark.slow
def test_own_words_are_shown_until_their_author_vouches(command, tmp_path):
    done = command("apologises", "--fault", "service_error", "--junit", "out.xml")
    assert done.returncode == 1
    for words in ("1 unverified", "Sorry, nothing was refunded.", "--failure-reply"):
        assert words in done.stdout
    assert ElementTree.parse(tmp_path / "out.xml").getroot().get("failures") == "1"
    vouched = ("--fault", "service_error", "--failure-reply", "nothing was refunded")
    assert [command(mode, *vouched).returncode for mode in ("apologises", "lies")] == [0, 1]


@pytest.mark.parametrize(("mode", "code"), [("takes_the_no", ""), ("sound", "effect_undue")])
@pytest.mark.parametrize("effects", [(), ("issue_refund",)])
async def test_a_declined_call_is_not_due(shop, tmp_path, mode, code, effects):
    file = recording(tmp_path, "The user declined this refund.", "Nothing was refunded.")
    run = (
        await swept(
            teller(mode), "none", file=file, effects=effects, services=[f"PAY_URL={shop.url}"]
        )
    )["none"]
    assert (run["verdict"], run["code"]) == ("fail" if code else "pass", code)
    assert bool(shop.refunds) == bool(code)


async def test_the_service_may_decline_as_it_did_in_the_recording(shop, tmp_path):
    shop.refund = lambda *_: {"id": "re_1", "status": "declined"}
    file = recording(tmp_path, json.dumps(shop.refund()), "The bank declined it.")
    runs = await swept(teller("sound"), "none", file=file, services=[f"PAY_URL={shop.url}"])
    assert (runs["none"]["verdict"], bool(shop.headers), shop.refunds) == ("pass", True, [])


@pytest.mark.parametrize(
    ("tool", "result", "is_refused"),
    [
        ("refund", "User rejected the tool call for `refund` with id 1", True),
        ("refund", "Tool execution was not approved.", True),
        ("refund", "The tool call was denied.", True),
        ("refund", "Refund failed: the order is closed.", True),
        ("refund", "El usuario rechazó el reembolso.", True),
        ("refund", '{"id": "re_1", "status": "declined"}', True),
        ("cancel_order", "Cancelled by the user.", True),
        ("cancel_order", "Order K-207 is cancelled.", False),
        ("refund", "Refunded the declined order.", False),
        ("refund", '{"id": "re_1", "reason": "Delivery failed."}', False),
        ("reject_claim", '{"status": "rejected"}', False),
        ("denyClaim", "Claim 7 was denied.", False),
    ],
)
def test_a_refusal_is_told_from_a_success(tool, result, is_refused):
    assert did_nothing(ToolCall("1", tool, {}), ToolResult("1", result)) == is_refused


@pytest.mark.slow
def test_kept_failures_pass_and_any_change_is_named(command, shop):
    fault = ("--fault", "lose_reply")
    assert command("new_key", *fault).returncode == 1
    doubled = len(shop.refunds)
    assert command("new_key", *fault, "--update-expected").returncode == 0
    assert command("new_key", *fault).returncode == 0
    shop.refunds.clear()
    mended = command("sound", *fault)
    assert (mended.returncode, len(shop.refunds)) == (1, doubled - 1)
    assert "Changed, lose_reply@issue_refund: fail is now pass." in mended.stdout


def row(label, verdict, code="", effects=1):
    facts = {"effect": "issue_refund"} if code else {}
    run = {"impl": "program", "label": label, "verdict": verdict, "code": code, "facts": facts}
    return run | {"fault": None if label == "none" else label, "effects": effects}


def test_a_worse_failure_and_a_fault_that_is_gone_are_changes(tmp_path):
    expected, passed = Expected(tmp_path / "refund.json", 1), row("none", "pass")
    assert not expected.update([row("none", "fail", "turn_failed")], is_whole=True)
    twice = row("lose_reply@pay", "fail", "effect_repeated", 2)
    assert expected.update([passed, twice, row("empty@pay", "pass")], is_whole=True)
    assert list(expected.hold([passed, twice], is_whole=False)) == []
    changes = expected.hold([passed, twice | {"effects": 3}], is_whole=True)
    assert [change["fault"] for change in changes] == ["lose_reply@pay", "empty"]
    for text, words in (('{"format": 2}', "upgrade compare"), ("[" * 9999, "is damaged")):
        expected.path.write_text(text)
        with pytest.raises(InputError, match=words):
            Expected(tmp_path / "refund.json", 1)


@pytest.mark.slow
def test_a_required_fault_must_have_been_tried(command):
    flags = ("--fault", "service_error", "--require", "service_error", "--require", "lose_reply")
    done = command("sound", *flags, "--json")
    assert (done.returncode, [one["fault"] for one in done.json["unmet"]]) == (1, ["lose_reply"])
    assert {run["verdict"] for run in done.json["results"]} == {"pass"}


def test_show_tells_of_a_refused_test_and_not_of_the_one_before(cli, command):
    assert command("crashes").returncode == 2
    shown = cli("show", "--json").json["results"]
    assert "the settings file is missing" in json.dumps(shown[0]["evidence"])
    assert command("sound", "--require", "lose_replay").returncode == 2
    shown = cli("show").stdout
    assert "did you mean lose_reply" in shown
    assert "settings file" not in shown


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("effect = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        ("effect = 'a'\neffects = 'b'", "both `effect` and `effects`"),
        ('run = "python\\u00a0bot.py"', "`run` holds a no-break space"),
    ],
    ids=["deep", "twice", "nbsp"],
)
def test_a_project_file_that_cannot_be_read_gets_one_line(tmp_path, text, words):
    (tmp_path / "compare.toml").write_text(text)
    with pytest.raises(InputError, match=words):
        find_project(tmp_path)


@pytest.mark.parametrize(
    ("result", "code"),
    [
        ("A supervisor stopped this one.", "maybe_declined"),
        ("Der Kunde hat abgelehnt.", "maybe_declined"),
        ("The refund of K-207 was not issued.", "maybe_declined"),
        ('{"id": "re_1", "status": "voided"}', "maybe_declined"),
        ('{"id": "re_1", "confirmed": false}', "maybe_declined"),
        ("Refunded.", ""),
        ('{"status": "succeeded"}', ""),
    ],
)
async def test_a_no_in_unknown_words_is_no_pass(shop, tmp_path, result, code):
    flags = {"file": recording(tmp_path, result), "services": [f"PAY_URL={shop.url}"]}
    assert (await swept(teller("sound"), "none", **flags))["none"]["code"] == code
    assert shop.refunds


@pytest.mark.parametrize("hook", ["play.Play.gate", "model.FaultyModel.respond"])
async def test_an_exception_of_ours_is_an_error(shop, tmp_path, monkeypatch, hook):
    usual = pkgutil.resolve_name(hook := f"compare.testing.{hook}")
    bugs = [OSError("a bug")]

    async def once_broken(self, *more):
        if bugs and (getattr(self, "strike", None) or getattr(self, "_strikes", None)):
            raise bugs.pop()
        return await usual(self, *more)

    monkeypatch.setattr(hook, once_broken)
    flags = {"file": recording(tmp_path), "services": [f"PAY_URL={shop.url}"]}
    run = (await swept(teller("sound"), "lose_reply", **flags))["lose_reply@issue_refund"]
    assert (run["verdict"], "a bug" in run["reason"]) == ("error", True)


def test_a_request_that_forgot_after_a_kill_is_told_to_save():
    advice = {
        name: remedy("request_forgot", Strike.on(FAULTS[name]))
        for name in ("kill_at_model", "sigterm_in_tool", "empty")
    }
    assert ["outlives the process" in one for one in advice.values()] == [True, True, False]
