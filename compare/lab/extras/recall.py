"""How often a search returns the passage that answers a labelled question."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from compare.lab.airline.retrieval.library import Library
from compare.shared.airline import spellings
from compare.shared.airline.datafile import Record, read_file


@dataclass(frozen=True)
class Question:
    text: str
    tool: str
    fare_class: str
    source: str | None
    """The passage that answers it, or None if no passage does."""
    language: str
    group: str


@dataclass(frozen=True)
class Score:
    group: str
    language: str
    answerable: int
    recalled: int
    """The right passage was among those returned."""
    first: int
    unanswerable: int
    refused: int
    """The search rightly said that nothing matches."""


def read_questions(datos: Path, library: Library) -> list[Question]:
    records = read_file(datos, "preguntas.json", "preguntas").records("preguntas")
    return [_question(record, library) for record in records]


def measure(library: Library, questions: Sequence[Question]) -> dict[str, Any]:
    found = {question: _sources(library, question, question.fare_class) for question in questions}
    scores = []
    for group in dict.fromkeys(question.group for question in questions):
        members = [question for question in questions if question.group == group]
        for language in ("all", *sorted({question.language for question in members})):
            asked = [question for question in members if language in ("all", question.language)]
            ranks = [(q.source, found[q]) for q in asked if q.source]
            others = [found[q] for q in asked if not q.source]
            recalled = sum(source in sources for source, sources in ranks)
            first = sum([source] == sources[:1] for source, sources in ranks)
            scores.append(
                Score(group, language, len(ranks), recalled, first, len(others), others.count([]))
            )
    misses = [
        {"question": q.text, "group": q.group, "expected": q.source, "found": found[q]}
        for q in questions
        if (q.source not in found[q] if q.source else found[q])
    ]
    return {"scores": scores, "misses": misses, **_leaks(library, questions)}


def _leaks(library: Library, questions: Sequence[Question]) -> dict[str, int]:
    """Asks the rules every question under every fare, and counts passages of another fare."""
    fares = {passage.source: passage.fares for passage in library.passages["policy_rag"]}
    asked = [(q, fare) for q in questions for fare in ("", *frozenset().union(*fares.values()))]
    leaks = sum(
        bool(fares[source]) and fare not in fares[source]
        for question, fare in asked
        for source in _sources(library, question, fare, "policy_rag")
    )
    return {"leak_searches": len(asked), "leaks": leaks}


def _sources(library: Library, question: Question, fare_class: str, tool: str = "") -> list[str]:
    arguments = {"query": question.text, "fare_class": fare_class}
    result = library.search(tool or question.tool, arguments)
    return [passage["fuente"] for passage in result.get("pasajes", [])]


def _question(record: Record, library: Library) -> Question:
    given = record.fields
    question = Question(
        record.read("pregunta", spellings.text),
        record.read("herramienta", spellings.text).lower(),
        record.read("fare_class", spellings.fare_class) if given.get("fare_class") else "",
        record.read("fuente", spellings.text) if given.get("fuente") else None,
        record.read("idioma", spellings.text).lower(),
        record.read("grupo", spellings.text).lower(),
    )
    if question.tool not in library.passages:
        raise record.refusal("herramienta", f"write one of {', '.join(library.passages)}")
    if question.source not in (None, *(p.source for p in library.passages[question.tool])):
        raise record.refusal("fuente", f"{question.tool} has no {question.source}; correct it")
    return question
