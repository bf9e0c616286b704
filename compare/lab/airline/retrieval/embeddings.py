"""Search by meaning, with sentence-transformers: the optional `embeddings` extra."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from compare.lab.airline.retrieval.passages import Passage
from compare.shared.errors import InputError

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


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
