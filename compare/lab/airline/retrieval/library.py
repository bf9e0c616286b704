"""The three indexes behind `policy_rag`, `faq_rag` and `procedures_rag`."""

from pathlib import Path
from typing import Any

from compare.lab.airline.retrieval.indexes import (
    EmbeddingIndex,
    KeywordIndex,
    Vocabulary,
    load_model,
)
from compare.lab.airline.retrieval.passages import MAX_DOCUMENT_MB, Passage, read_passages
from compare.shared.airline import spellings
from compare.shared.airline.catalog import load_rules
from compare.shared.airline.datafile import find_file, read_text
from compare.shared.airline.problems import Problem
from compare.shared.errors import InputError

TOP = 3
MAX_QUERY_CHARS = 2000
"""The rest of a longer query is not read."""

_FOLDERS = {"policy_rag": "policy", "faq_rag": "faq", "procedures_rag": "procedures"}
# Chosen on the tuning questions of preguntas.json, never on the held-out ones.
_GOOD_KEYWORD_SCORE = 0.2
_GOOD_BLENDED_SCORE = 0.48
_KEYWORD_WEIGHT = 0.6


class Library:
    def __init__(self, datos: Path, embeddings: str | None = None) -> None:
        """`embeddings` is a sentence-transformers model's name or folder, or "default"."""
        folder = find_file(datos, "documentos")
        if not folder.is_dir():
            raise InputError(f"{folder}: not a folder; put the documents in one")
        entries = {path.name.lower(): path for path in folder.iterdir()}
        fares = {fare_class for fare_class, _ in load_rules(datos)}
        self.passages: dict[str, list[Passage]] = {
            tool: read_passages(entries[name], fares) if name in entries else []
            for tool, name in _FOLDERS.items()
        }
        if not any(self.passages.values()):
            raise InputError(f"{folder}: no documents; add .md files to policy, faq or procedures")
        glossary = entries.get("glosario.txt")
        vocabulary = Vocabulary(read_text(glossary, MAX_DOCUMENT_MB) if glossary else "")
        by_tool = self.passages.items()
        self._keywords = {tool: KeywordIndex(passages, vocabulary) for tool, passages in by_tool}
        self._meanings: dict[str, EmbeddingIndex] = {}
        if embeddings:
            model = load_model(embeddings)
            self._meanings = {tool: EmbeddingIndex(passages, model) for tool, passages in by_tool}

    def search(self, tool_name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        query, fare = arguments.get("query"), arguments.get("fare_class") or ""
        if not isinstance(query, str) or not query.strip():
            return Problem("bad_argument", "query", "").result
        try:
            fare_class = spellings.fare_class(fare) if str(fare).strip() else ""
        except ValueError:
            return Problem("bad_argument", "fare_class", "").result
        found = self._rank(tool_name, query[:MAX_QUERY_CHARS].encode(errors="replace").decode())
        allowed = [passage for passage in found if passage.applies_to(fare_class)][:TOP]
        if not allowed:
            return Problem("no_match").result
        return {
            "pasajes": [{"fuente": p.source, "titulo": p.title, "texto": p.text} for p in allowed]
        }

    def _rank(self, tool: str, query: str) -> list[Passage]:
        """The passages that match well enough, best first."""
        scores, good = self._keywords[tool].scores(query), _GOOD_KEYWORD_SCORE
        if self._meanings:
            pairs = zip(self._meanings[tool].scores(query), scores, strict=True)
            scores = [cosine + _KEYWORD_WEIGHT * keywords for cosine, keywords in pairs]
            good = _GOOD_BLENDED_SCORE
        ranked = sorted(zip(scores, self.passages[tool], strict=True), key=lambda pair: -pair[0])
        return [passage for score, passage in ranked if score >= good]
