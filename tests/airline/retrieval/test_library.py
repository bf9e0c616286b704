import importlib.util
import json
import shutil
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compare.cli.commands.recall import command as recall
from compare.core.system.paths import DATOS
from compare.lab.airline.retrieval.library import Library
from compare.lab.airline.retrieval.passages import Passage
from compare.shared.airline.catalog import load_rules
from compare.shared.errors import InputError

BAGGAGE = "¿Cuánto equipaje puedo llevar con mi reserva SCL-BOG-001?"
FARE_NAMES = {
    "ECONOMY_BASIC": "Basic",
    "ECONOMY_STANDARD": "Standard",
    "ECONOMY_FLEX": "Flex",
    "BUSINESS": "Business",
}


@pytest.fixture(scope="module")
def library():
    return Library(DATOS)


@pytest.fixture
def own(tmp_path):
    """Makes a data folder whose only document is the given one."""

    def own(text, name="rules.md", encoding="utf-8"):
        shutil.copy(DATOS / "politica.json", tmp_path)
        folder = tmp_path / "Documentos" / "Policy"
        folder.mkdir(parents=True)
        (folder / name).write_text(text, encoding, newline="\r\n")
        return tmp_path

    return own


def search(library, query, fare="", tool="policy_rag"):
    return library.search(tool, {"query": query, "fare_class": fare})


def top(library, *arguments):
    return search(library, *arguments)["pasajes"][0]["fuente"]


def test_each_fare_gets_its_own_allowance(library):
    assert top(library, BAGGAGE, "ECONOMY_FLEX") == "baggage-2026#§1.3"
    assert top(library, "What is my baggage allowance?", "economy basic") == "baggage-2026#§1.1"
    assert top(library, BAGGAGE) == "baggage-2026#§2.1"


def test_accents_and_case_do_not_matter(library):
    assert top(library, "LIQUIDOS") == top(library, "líquidos") == "baggage-2026#§3.1"


def test_nothing_good_is_no_match(library):
    assert search(library, "¿Cuál es la capital de Mongolia?")["code"] == "no_match"


@given(
    st.lists(st.sampled_from(["maleta", "reembolso", "cambio", "asiento", *FARE_NAMES.values()])),
    st.text(st.characters() | st.sampled_from('"*^():-'), max_size=8),
    st.sampled_from([*FARE_NAMES, "", "FIRST"]),
)
def test_no_query_brings_another_fares_passage(library, words, noise, fare):
    """Judged by the fares that a passage's text names, not by the mark that the filter uses."""
    for passage in search(library, " ".join([*words, noise]), fare).get("pasajes", []):
        named = {code for code, name in FARE_NAMES.items() if name in passage["texto"]}
        assert not named or fare in named


@pytest.mark.parametrize("arguments", [{}, {"query": 3}, {"query": "maleta", "fare_class": [1]}])
def test_bad_arguments_are_a_result(library, arguments):
    assert library.search("policy_rag", arguments)["code"] == "bad_argument"


def test_the_documents_agree_with_the_fare_rules(library):
    passages = {passage.source: passage for passage in library.passages["policy_rag"]}
    for rule in load_rules(DATOS).values():
        passage, usd = passages[rule.source], rule.penalty_cents // 100
        assert passage.fares == {rule.fare_class}
        assert f" {rule.route_type}" in passage.title
        stated = f"USD {usd} " if usd else "sin penalidad" if rule.changeable else "no permite"
        assert stated in passage.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_users_document(own, encoding):
    library = Library(own("## Champán\n\n**TARIFAS:** business\nUna copa.", "Bar.MD", encoding))
    assert search(library, "champan", "BUSINESS")["pasajes"] == [
        {"fuente": "Bar#§1", "titulo": "Champán", "texto": "Una copa."}
    ]
    assert search(library, "champan", "ECONOMY_FLEX")["code"] == "no_match"
    assert search(library, "champan", "", "faq_rag")["code"] == "no_match"


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ("## A\nTarifas: BUSINES\nx", "a.md", "section 1: politica.json has no fare BUSINES"),
        ("## A\nTarifas:\nx", "a.md", "a fare is empty"),
        ("## A\nTarifas: BUSINESS\nx\nTarifas: ECONOMY_FLEX\ny", "a.md", "one `Tarifas:` line"),
        ("## 1 A\nx\n## 1 B\ny", "a.md", "twice"),
        ("only text", "a.md", "no sections"),
        ("## A\n" + "x" * 5000, "a.md", "split it"),
        ("%PDF", "a.pdf", "only Markdown"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_document_is_refused(own, text, name, cause):
    with pytest.raises(InputError, match=cause):
        Library(own(text, name))


def test_a_missing_extra_is_one_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(InputError, match="`embeddings` extra"):
        Library(DATOS, "default")


def measured(capsys, embeddings=None):
    """The floors asserted on this sit just under the figures in docs/options.md."""
    code = recall(embeddings, as_json=True)
    result = json.loads(capsys.readouterr().out)
    groups = [score for score in result["scores"] if score["language"] == "all"]
    assert all(score["answerable"] >= 50 for score in groups)
    return code, {score["group"]: score["recalled"] / score["answerable"] for score in groups}


def test_keyword_recall(capsys):
    code, shares = measured(capsys)
    assert code == 0
    assert shares["tuning"] >= 0.95
    assert shares["held-out"] >= 0.75


def test_the_measure_notices_a_leak(capsys, monkeypatch):
    monkeypatch.setattr(Passage, "applies_to", lambda *_: True)
    assert measured(capsys)[0] == 1


@pytest.mark.skipif(
    not importlib.util.find_spec("sentence_transformers"), reason="needs the embeddings extra"
)
def test_recall_with_embeddings(capsys):
    code, shares = measured(capsys, "default")
    assert code == 0
    assert shares["tuning"] >= 0.95
    assert shares["held-out"] >= 0.9
