import json
from contextlib import closing

import pytest

from compare.cli.commands.audit import command
from compare.core.system.paths import DATOS
from compare.lab.hosting.state import AIRLINE, thread_name
from compare.shared.airline.catalog import load_catalog
from compare.shared.airline.desk import Airline
from compare.shared.errors import InputError
from tests.shared_airline.steps import accepted, pay


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    folder, catalog = tmp_path_factory.mktemp("state"), load_catalog(DATOS)
    with closing(Airline(catalog, folder / "native" / AIRLINE)) as airline:
        pay(airline, accepted(airline, thread=thread_name("Año")), thread_name("Año"))
    with closing(Airline(catalog, folder / "ag2" / AIRLINE)) as airline:
        pay(airline, {"quote_id": "[red]x\x1b[2J\u202e", "total_usd": 1})
    return folder


def test_json_lines_of_one_thread(state, capsys):
    command(state, thread="Año", jsonl=True)
    events = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert {(event["schema"], event["impl"]) for event in events} == {(1, "native")}
    assert (events[-1]["event"], events[-1]["detail"]["amount_usd"]) == ("charged", 130)


def test_json_of_one_impl(state, capsys):
    command(state, impl=["AG2"], as_json=True)
    [event] = json.loads(capsys.readouterr().out)["events"]
    assert event["detail"]["outcome"] == "unknown_quote"


def test_a_models_text_stays_text_in_the_table(state, capsys):
    command(state)
    table = capsys.readouterr().out
    assert "consent_given" in table
    assert "[red]x" in table
    assert not {"\x1b", "\u202e"} & set(table)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"impl": ["crewai"]}, "choose from ag2, native"),
        ({"thread": "nobody"}, "no events on thread"),
        ({"as_json": True, "jsonl": True}, "choose one"),
    ],
)
def test_bad_usage(state, arguments, cause):
    with pytest.raises(InputError, match=cause):
        command(state, **arguments)


def test_a_folder_without_an_airline(tmp_path):
    with pytest.raises(InputError, match="holds no airline"):
        command(tmp_path / "typo")
