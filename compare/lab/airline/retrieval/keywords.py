"""Keyword search with SQLite's FTS5."""

import math
import sqlite3
import threading
import weakref
from collections.abc import Sequence

from compare.lab.airline.retrieval.passages import Passage
from compare.lab.airline.retrieval.terms import Vocabulary

_MAX_TERMS = 64
_TITLE_WEIGHT = 3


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
