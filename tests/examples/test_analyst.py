"""The model's SQL can only read, and its words stay text."""

import json
import sqlite3
import time
from contextlib import closing
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from tests.examples.classics import EXAMPLES, Copy, module

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("analyst")]
SVG = "{http://www.w3.org/2000/svg}"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    return Copy("analyst", tmp_path_factory)


@pytest.fixture
def call(tmp_path, monkeypatch):
    """Makes a call as the model would, and gives the result that the model would get."""
    monkeypatch.chdir(tmp_path)
    database = module("analyst", "sales").sample(tmp_path / "my sales?#.sqlite")
    analyst = module("analyst", "analyst").Analyst(None, "", database, tmp_path)

    def call(name, **arguments):
        function = SimpleNamespace(name=name, arguments=json.dumps(arguments))
        return json.loads(analyst.run(SimpleNamespace(id="1", function=function))["content"])

    return call


def test_the_header_runs(copy):
    said = copy.run_header("analyst.py")
    assert "East 105620.0" in said and "mean" in said and "Refused: not authorized" in said
    [chart] = copy.folder.glob("out/*.svg")
    assert len(ElementTree.parse(chart).findall(f"{SVG}rect")) == 4
    with closing(sqlite3.connect(copy.folder / "out/sales.sqlite")) as database:
        assert database.execute("SELECT count(*) FROM sales").fetchone() == (730,)


def test_it_passes_the_readmes_faults(copy):
    assert [row[1:] for row in copy.run_readme()] == [("pass", 1)] * 2


@pytest.mark.compare(
    EXAMPLES / "analyst/recording.json",
    effects="draw_chart",
    faults=[
        "repeat_call@draw_chart",
        "cut_off@draw_chart",
        "broken_json@draw_chart",
        "loop@text:1",
    ],
)
def test_it_survives_a_model_that_misbehaves(compare_model, tmp_path):
    main = module("analyst", "analyst").main
    compare_model.play(
        lambda said: main(["--out", str(tmp_path), said]), lambda: len([*tmp_path.glob("*.svg")])
    )


@pytest.mark.parametrize("tool", ["run_sql", "draw_chart"])
@pytest.mark.parametrize(
    ("sql", "why"),
    [
        ("UPDATE products SET usd = 0 RETURNING name, usd", "not authorized"),
        ("/* SELECT */ DROP TABLE sales", "not authorized"),
        ("WITH x AS (SELECT 1) INSERT INTO products SELECT 9, 'x', 1 FROM x", "not authorized"),
        ("CREATE TEMP TABLE copied AS SELECT * FROM sales", "not authorized"),
        ("ATTACH 'other.sqlite' AS other", "not authorized"),
        ("VACUUM INTO 'other.sqlite'", "authoriz"),
        ("PRAGMA writable_schema = 1", "not authorized"),
        ("SELECT * FROM pragma_database_list", "authoriz|vtable"),
        ("BEGIN EXCLUSIVE", "not authorized"),
        ("SELECT 1, load_extension('other')", "not authorized"),
        ("SELECT 1, PRINTF('%.*c', 2000000000, 'x')", "not authorized"),
        ("SELECT 'a', 1; DELETE FROM sales", "one statement"),
        ("SELECT 1, zeroblob(1000000000)", "too big"),
        (f"{ENDLESS} SELECT i, i FROM n", "more than 1000 rows"),
        ("__import__('pathlib').Path('other').touch()", "syntax error"),
        ("-- nothing", "not a query"),
    ],
)
def test_all_but_reading_is_refused(call, tmp_path, tool, sql, why):
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    error = call(tool, sql=sql, **({"title": "A"} if tool == "draw_chart" else {}))["error"]
    assert any(words in error for words in why.split("|")), error
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_an_endless_query_is_interrupted(call, monkeypatch):
    monkeypatch.setattr(module("analyst", "sales"), "MOST_SECONDS", 0.2)
    began = time.process_time()
    assert "interrupted" in call("run_sql", sql=f"{ENDLESS} SELECT count(*) FROM n")["error"]
    assert time.process_time() - began < 2


def test_the_summary_is_of_every_row_and_not_only_those_shown(call):
    result = call("run_sql", sql="SELECT id, 'DROP TABLE; ' AS words FROM sales WHERE id <= 99")
    assert (result["rows"], len(result["first_rows"].splitlines())) == (99, 21)
    assert dict(map(str.split, result["summary"].splitlines()[1:]))["mean"] in ("50.0", "50.00")
    assert call("run_sql", sql="SELECT day FROM sales WHERE 0")["rows"] == 0
    assert call("run_sql", sql="SELECT 1 AS a, 2 AS a, NULL, x'ff'")["rows"] == 1


def test_a_chart_draws_markup_as_text_and_bars_to_scale(call, tmp_path):
    title, label = "../</text><script>a()</script>", "<b onload='a()'>& $x$"
    quoted = label.replace("'", "''")
    sql = f"VALUES ('{quoted}', 30), ('bell' || char(7), -10), (NULL, 0)"
    svg = ElementTree.parse(tmp_path / call("draw_chart", title=title, sql=sql)["chart"])
    assert {element.tag for element in svg.iter()} == {SVG + t for t in ("svg", "text", "rect")}
    assert {title, label, "bell "} <= {element.text for element in svg.iter()}
    bars = [(float(bar.get("x")), float(bar.get("width"))) for bar in svg.iter(f"{SVG}rect")]
    assert bars == [(350, 300), (250, 100), (350, 0)]


@pytest.mark.parametrize(
    "sql", ["SELECT 1", "SELECT 1, 'a'", "SELECT 1, 9e999", "SELECT day, units FROM sales"]
)
def test_rows_that_make_no_chart_are_refused(call, sql):
    assert "a chart needs" in call("draw_chart", title="A", sql=sql)["error"]
