"""Tasks are read by the same YAML reader as scenarios."""

from datetime import date
from decimal import Decimal

import pytest

from compare.core.system.paths import DATOS
from compare.lab.extras.evaluation.tasks import load_tasks
from compare.shared.airline.catalog import load_catalog
from compare.shared.errors import InputError

TASKS = """\
version: 1
tasks:
  - id: one
    script:
      - say: Hola
    charges: [{pnr: SCL-BOG-001, flight: FL305, usd: 130}]
"""


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "t.yaml").write_text(text, "utf-8")
        return load_tasks(tmp_path / "t.yaml", load_catalog(DATOS))[0]

    return read_text


@pytest.mark.parametrize("said", ["Yes", "no", "True", "130.50", "2026-06-17", "9:15"])
def test_what_a_passenger_says_is_text(read, said):
    assert read(TASKS.replace("Hola", said)).script[0].say == said


def test_the_types_and_merges_of_yaml_still_hold_where_they_are_meant(read):
    task = read(TASKS + "    work: [{a: no, b: 'no', c: 2026-06-20}]\n")
    assert task.work == [{"a": False, "b": "no", "c": date(2026, 6, 20)}]
    lines = "&a {say: x, pnr: A, day: 17JUN26, accepts: yes, again: }\n      - {<<: *a, say: y}"
    second = read(TASKS.replace("say: Hola", lines)).script[1]
    assert (second.say, second.pnr, second.accepts, second.again) == ("y", "A", True, None)


def test_an_amount_may_have_a_comma_in_quotes_and_a_thousands_point_warns(read, caplog):
    assert read(TASKS.replace("130", '"75,50"')).charges[0].usd == Decimal("75.50")
    assert read(TASKS.replace("130", "1.300")).charges[0].usd == Decimal("1.3")
    assert "line 6: 1.300 is read as 1.3; if you mean 1300" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TASKS.replace("130", "75,50"), "line 6: inside braces, the comma cuts `75,50`"),
        (TASKS + "tasks: []\n", "line 7: `tasks` is given twice"),
        (TASKS.replace("130", "-1"), "line 6: tasks 1 charges 1 usd"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "too many values",
        ),
    ],
    ids=["comma", "twice", "negative", "aliases"],
)
def test_a_mistake_is_refused_with_its_line(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
