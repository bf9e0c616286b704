import json
from pathlib import Path

import pytest

from compare.lab.check.files import bundled_files, read_scenario, select_scenarios, write_scenario
from compare.lab.check.scenario import Scenario
from compare.lab.check.schedules import draw
from compare.shared.errors import InputError

CLEAN = """\
turns:
  - say: ¿Hay vuelos?
    faults:
      - {do: http_error, status: 500}
  - say: no
"""


def read(tmp_path, data):
    file = tmp_path / "mine.yaml"
    file.write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_scenario(file)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        'format: "1"\n' + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("turns", "Turns").replace("http_error", "HTTP_ERROR"),
    ],
)
def test_files_as_people_save_them_read_like_clean_ones(tmp_path, saved):
    scenario = read(tmp_path, saved)
    assert scenario == read(tmp_path, CLEAN)
    assert [turn.say for turn in scenario.turns] == ["¿Hay vuelos?", "no"]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (CLEAN.replace("http_error", "explode"), 4, "`do`"),
        (CLEAN.replace(", status: 500", ""), 4, "needs `status`"),
        (CLEAN + "    expect:\n      charged: []\n", 7, "`charged`: there is no such field"),
        (CLEAN + "    expect:\n      offer: {usd: 3}\n", 7, "`flight_id` is missing"),
        (CLEAN + "    say: again\n", 6, "given twice"),
        (CLEAN + "  - say: [\n", 7, "not valid YAML"),
        (CLEAN + "  - say: ''\n", 6, "it is empty"),
        ("title:\xa0A\n" + CLEAN, 2, "no-break space"),
        ("", 1, "a mapping"),
        ("a: &a [*a]", 1, "holds itself"),
        ("turns: " + "[" * 2000, 1, "nested more than 100 levels"),
        (CLEAN + "  - say: a\x1b[2J\n", 6, "control character U+001B"),
        (CLEAN + "  - {say: Hola, Ana}\n", 6, "the comma cuts `Hola, Ana`"),
    ],
)
def test_a_mistake_is_reported_with_file_and_line(tmp_path, text, line, words):
    with pytest.raises(InputError) as refusal:
        read(tmp_path, text)
    assert f"mine.yaml, line {line}: " in str(refusal.value)
    assert words in str(refusal.value)


def test_a_newer_format_and_an_oversized_file_are_refused(tmp_path):
    with pytest.raises(InputError, match="upgrade compare"):
        read(tmp_path, "format: 2\n" + CLEAN)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read(tmp_path, CLEAN + "#" * 1_000_000)


def test_a_written_schedule_reads_back_the_same(tmp_path):
    for index in range(50):
        drawn = draw(0, index)
        write_scenario(tmp_path / "drawn.yaml", drawn)
        assert read_scenario(tmp_path / "drawn.yaml").turns == drawn.turns


def test_every_bundled_scenario_says_what_and_why():
    scenarios = select_scenarios()
    assert [s.name for s in scenarios if s.title and s.why] == list(bundled_files())


def test_the_published_schema_is_current():
    published = Path(__file__).parents[2] / "docs" / "scenario.schema.json"
    assert json.loads(published.read_text()) == Scenario.model_json_schema()
