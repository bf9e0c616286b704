"""Two ways to score passages for a query.

By keyword, with SQLite's FTS5, on Spanish or English terms without accents or endings; and by
meaning, with sentence-transformers, the optional `embeddings` extra.
"""

import math
import re
import sqlite3
import threading
import weakref
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import snowballstemmer

from compare.lab.airline.retrieval.passages import Passage
from compare.shared.airline.spellings import fold
from compare.shared.errors import InputError

_FILLER = """
    a al algo alguna algun ante aqui asi como con cual cuales cuando cuanta cuantas cuanto cuantos
    de debo del desde donde e el ella en es esa ese eso esta estan este esto estoy fue gracias ha
    hacer hago han hasta hay he hola la las le les lo los mas me mi mis muy necesito ni no nos o
    otra otro para pasa pero podria por porque favor puede pueden puedes puedo que quien quiero
    quisiera saber se ser si sin sobre son soy su sus tambien te tener tengo tiene tienen tu tus un
    una uno ustedes y ya yo llevar llevo traer reserva vuelo vuelos volar viaje viajar viajo
    about am an and any are as at be been bring but by can could did do does for from get got had
    happens has have hello hi how i if im in is it its many may much must my need not of on or our
    please should take than that the there this to want was we what whats when where which who why
    will with would you your booking flight flights fly flying travel trip
"""
_STOP_WORDS = frozenset(_FILLER.split())
_SPANISH, _ENGLISH = snowballstemmer.stemmer("spanish"), snowballstemmer.stemmer("english")
_MAX_TERMS = 64
_TITLE_WEIGHT = 3

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Vocabulary:
    def __init__(self, glossary: str) -> None:
        """Each line of the glossary lists words that mean the same, between commas."""
        self._meanings: dict[str, str] = {}
        groups = [_words(line.partition("#")[0]) for line in glossary.splitlines()]
        # Whole words go in first, so that another word's stem cannot take their place.
        for forms in (lambda word: (word,), _stems):
            for group in groups:
                for form in (form for word in group for form in forms(word)):
                    self._meanings.setdefault(form, _stems(group[0])[0])

    def terms(self, text: str) -> list[str]:
        return [self._term(word) for word in _words(text) if word not in _STOP_WORDS]

    def _term(self, word: str) -> str:
        forms = (word, *_stems(word))
        return next((self._meanings[form] for form in forms if form in self._meanings), forms[1])


def _words(text: str) -> list[str]:
    # "Check-in" is one word, and codes such as SCL-BOG-001 say nothing of the subject.
    joined = re.sub(r"\b(check|wi|carry|power)[ -](in|fi|on|bank)\b", r"\1\2", fold(text))
    words = re.findall(r"[^\W_]+(?:-\w+)*", joined)
    kept = " ".join(word for word in words if not re.search(r"\d", word))
    return re.findall(r"[^\W_]{2,}", kept)


@lru_cache(maxsize=65536)
def _stems(word: str) -> tuple[str, str]:
    return _SPANISH.stemWord(word), _ENGLISH.stemWord(word)


class KeywordIndex:
    def __init__(self, passages: Sequence[Passage], vocabulary: Vocabulary) -> None:
        self._vocabulary, self._size = vocabulary, len(passages)
        self._lock = threading.Lock()
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self._db.close)
        self._db.execute("CREATE VIRTUAL TABLE passages USING fts5(title, text)")
        self._db.executemany(
            "INSERT INTO passages (rowid, title, text) VALUES (?, ?, ?)",
            (
                (row, " ".join(vocabulary.terms(p.title)), " ".join(vocabulary.terms(p.text)))
                for row, p in enumerate(passages)
            ),
        )

    def scores(self, query: str) -> list[float]:
        """For each passage, its BM25 as a share of what matching every term once would earn.

        Plain BM25 only orders passages. As a share, it also says when none is good.
        """
        scores, possible = [0.0] * self._size, 0.0
        for term in list(dict.fromkeys(self._vocabulary.terms(query)))[:_MAX_TERMS]:
            with self._lock:
                hits = self._db.execute(
                    "SELECT rowid, -bm25(passages, ?, 1) FROM passages WHERE passages MATCH ?",
                    (_TITLE_WEIGHT, f'"{term}"'),
                ).fetchall()
            # FTS5 gives no weight to a term in half the passages, which blinds a small index.
            odds = (self._size - len(hits) + 0.5) / (len(hits) + 0.5)
            fts5_weight, weight = math.log(odds) if odds > 1 else 1e-6, math.log1p(odds)
            possible += weight
            for row, bm25 in hits:
                scores[row] += bm25 / fts5_weight * weight
        return [score / (possible or 1) for score in scores]


def load_model(name: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise InputError(
            "--embeddings needs sentence-transformers; install the `embeddings` extra "
            "(see docs/options.md), or drop the option to search by keyword"
        ) from None
    try:
        return SentenceTransformer(
            DEFAULT_MODEL if name.lower() == "default" else name, device="cpu"
        )
    except Exception as error:  # The hub, the file system and torch each raise their own kinds.
        cause = str(error).strip().partition("\n")[0][:160]
        raise InputError(
            f"cannot load the model {name!r} ({cause}); give --embeddings a model's name or folder"
        ) from None


class EmbeddingIndex:
    def __init__(self, passages: Sequence[Passage], model: Any) -> None:
        self._model, self._size = model, len(passages)
        pieces = [
            (row, piece) for row, passage in enumerate(passages) for piece in _pieces(passage)
        ]
        self._rows = [row for row, _ in pieces]
        self._vectors = self._encode([piece for _, piece in pieces])
        # Every impl of a run asks the same question, and `recall` asks each under every fare.
        self._vector = lru_cache(maxsize=1024)(lambda query: self._encode([query])[0])

    def scores(self, query: str) -> list[float]:
        """For each passage, the cosine of its closest piece."""
        scores = [0.0] * self._size
        if self._size:
            cosines = (self._vectors @ self._vector(query)).tolist()
            for row, cosine in zip(self._rows, cosines, strict=True):
                scores[row] = max(scores[row], cosine)
        return scores

    def _encode(self, texts: list[str]) -> Any:
        return self._model.encode(texts, normalize_embeddings=True, show_progress_bar=False)


def _pieces(passage: Passage) -> list[str]:
    """A question is usually about one sentence, and a small model reads only a text's start."""
    sentences = re.split(r"(?<=\D[.?!])\s+|\n+", re.sub(r"(?m)^\d+\. ", "", passage.text))
    return [passage.title, f"{passage.title}. {passage.text}", *filter(None, sentences)]
