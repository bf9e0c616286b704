"""Three search indexes, the cards that were shown, and the thumbs that reorder later searches.

`python3 desk.py STATE` counts the cards.
"""

import json
import re
import sqlite3
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

INDEXES = ("policies", "manuals", "tickets")
MOST_SOURCES = 4
THUMB = MOST_SOURCES + 1.0
"""What a thumb multiplies or divides a score by: enough to lift a card's last source to the top."""
FILLER = "a an and are at be can do does for how i in is it me my of on the to was what why with"
SCHEMA = """
CREATE TABLE IF NOT EXISTS cards (
    card INTEGER PRIMARY KEY, call TEXT, heard TEXT, query TEXT, answer TEXT, sources TEXT);
CREATE TABLE IF NOT EXISTS thumbs (card INT, source TEXT, vote INT, PRIMARY KEY (card, source));
"""


class Source(NamedTuple):
    name: str
    kind: str
    text: str


def words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower())) - set(FILLER.split())


class Desk:
    def __init__(self, state: Path) -> None:
        state.mkdir(parents=True, exist_ok=True)
        self.database = sqlite3.connect(state / "desk.sqlite", isolation_level=None)
        self.database.executescript(SCHEMA)
        knowledge = json.loads(Path(__file__).with_name("knowledge.json").read_bytes())
        for index in INDEXES:
            columns = "name UNINDEXED, text, tokenize = porter"
            self.database.execute(f"CREATE VIRTUAL TABLE temp.{index} USING fts5({columns})")
            rows = knowledge[index].items()
            self.database.executemany(f"INSERT INTO {index} VALUES (?, ?)", rows)

    def search(self, query: str) -> list[Source]:
        """Two indexes' scores cannot be compared, so a passage scores by its place in its own."""
        # In quotes, a word is never an operator of the search language.
        match = " OR ".join(f'"{word}"' for word in sorted(words(query))) or '""'
        votes, scored = self._votes(query), []
        for index in INDEXES:
            sql = f"SELECT name, text FROM {index} WHERE text MATCH ? ORDER BY rank LIMIT 20"
            for place, (name, text) in enumerate(self.database.execute(sql, [match]), start=1):
                score = THUMB ** max(-2, min(2, votes[name])) / place
                scored.append((score, len(words(text) & words(query)), Source(name, index, text)))
        return [source for *_, source in sorted(scored, reverse=True)[:MOST_SOURCES]]

    def thumb(self, card: int, source: str, vote: int) -> str:
        """Returns the card's query. A second thumb on one source of a card replaces the first."""
        sql = "SELECT query, sources FROM cards WHERE card = ?"
        query, sources = self.database.execute(sql, [card]).fetchone() or ("", "[]")
        if source not in json.loads(sources):
            raise ValueError(f"card {card} did not show {source}; check both, and --state")
        self.database.execute("REPLACE INTO thumbs VALUES (?, ?, ?)", (card, source, vote))
        return str(query)

    def file(self, call: str, heard: str, query: str, answer: str, sources: list[Source]) -> int:
        row = (call, heard, query, answer, json.dumps([source.name for source in sources]))
        filed = self.database.execute("INSERT INTO cards VALUES (NULL, ?, ?, ?, ?, ?)", row)
        return filed.lastrowid or 0

    def so_far(self, call: str) -> list[tuple[str, str]]:
        """The last few things heard in this call, each with the answer that was suggested."""
        sql = "SELECT heard, answer FROM cards WHERE call = ? ORDER BY card DESC LIMIT 5"
        return self.database.execute(sql, [call]).fetchall()[::-1]

    def count(self) -> int:
        return len(self.database.execute("SELECT card FROM cards").fetchall())

    def close(self) -> None:
        self.database.close()

    def _votes(self, query: str) -> dict[str, float]:
        """A thumb counts by the share of words that its question has in common with this one."""
        votes, now = defaultdict[str, float](float), words(query)
        sql = "SELECT source, vote, query FROM thumbs JOIN cards USING (card)"
        for source, vote, then in self.database.execute(sql):
            votes[source] += vote * len(now & words(then)) / len(now | words(then))
        return votes


if __name__ == "__main__":
    print(Desk(Path(sys.argv[1])).count())
