"""Replay results by impl: a pure function of saved rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

BASELINE = "native"
"""The loop with no framework, against which tokens are shown."""


@dataclass(frozen=True)
class Summary:
    impl: str
    profile: str
    wire: str
    faithful: int
    altered: int
    broken: int
    kinds: dict[str, int]
    """In how many conversations each kind of difference was seen, commonest first."""
    extra_llm_calls: int
    """Over the recording's, in the conversations that finished."""
    side_requests: int
    input_tokens: int
    input_tokens_over_native: float | None
    """A ratio, over the conversations that both finished. None if the baseline did not run."""
    tool_calls: int | None = None
    """How many were replayed. None for results that were saved without the count."""


def summarise(rows: Iterable[dict[str, Any]]) -> list[Summary]:
    groups: defaultdict[tuple[str, str, str], list[dict[str, Any]]] = defaultdict(list)
    for row in rows:
        groups[row["impl"], row["profile"], row["wire"]].append(row)
    return [
        _summary(key, group, groups.get((BASELINE, *key[1:]), [])) for key, group in groups.items()
    ]


def untested(rows: Iterable[dict[str, Any]]) -> list[str]:
    """The conversations whose verdict says nothing about tools, since they hold no call to play."""
    names = (row["conversation"] for row in rows if row.get("recorded_tool_calls") == 0)
    return list(dict.fromkeys(names))


def no_call_note(rows: Iterable[dict[str, Any]]) -> str | None:
    if not (names := untested(rows)):
        return None
    where = names[0] + (f" and {len(names) - 1} more" if names[1:] else "")
    return f"No tool call was tested in {where}: a call is replayed only if its result is recorded."


def _summary(
    key: tuple[str, str, str], rows: list[dict[str, Any]], baseline: list[dict[str, Any]]
) -> Summary:
    verdicts = Counter(row["verdict"] for row in rows)
    kinds = Counter(difference["kind"] for row in rows for difference in row["differences"])
    finished = [row for row in rows if row["verdict"] != "broken"]
    theirs = {r["conversation"]: r["input_tokens"] for r in baseline if r["verdict"] != "broken"}
    paired = [row for row in finished if row["conversation"] in theirs]
    base = sum(theirs[row["conversation"]] for row in paired)
    return Summary(
        *key,
        verdicts["faithful"],
        verdicts["altered"],
        verdicts["broken"],
        dict(kinds.most_common()),
        sum(max(0, row["llm_calls"] - row["recorded_llm_calls"]) for row in finished),
        sum(row["side_requests"] for row in rows),
        sum(row["input_tokens"] for row in rows),
        round(sum(row["input_tokens"] for row in paired) / base, 4) if base else None,
        sum(row["tool_calls"] for row in rows) if all("tool_calls" in r for r in rows) else None,
    )
