"""A replay as it is printed, saved and read again, and summed up as a table."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from compare.core.results import Header, Kind
from compare.core.table import MISSING, Table

Fidelity = Literal["faithful", "altered", "broken"]

BASELINE = "native"
"""The loop with no framework, against which tokens are shown."""
DIFFERENCES, TOOL_CALLS = "Differences (conversations)", "Tool calls"


class Departure(TypedDict):
    """One kind of difference: where it was first seen, and how often in all."""

    kind: str
    detail: str
    count: int


class ReplayRow(TypedDict):
    """One conversation, played through an impl in one profile."""

    impl: str
    profile: str
    wire: str
    conversation: str
    verdict: Fidelity
    differences: list[Departure]
    recorded_llm_calls: int
    recorded_tool_calls: NotRequired[int]
    tool_calls: NotRequired[int]
    llm_calls: int
    side_requests: int
    input_tokens: int
    saved: NotRequired[str]


class Unplayed(TypedDict):
    conversation: str
    reason: str


class Replayed(TypedDict):
    """What `--json` prints and the saved file both hold."""

    files: list[str]
    stream: bool
    conversations: int
    quirks: dict[str, int]
    skipped: list[Unplayed]
    note: NotRequired[str | None]
    results: list[ReplayRow]


class Replays(Header, Replayed):
    pass


REPLAY = Kind("replay", Replays)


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


def summarise(rows: Iterable[ReplayRow]) -> list[Summary]:
    groups: defaultdict[tuple[str, str, str], list[ReplayRow]] = defaultdict(list)
    for row in rows:
        groups[row["impl"], row["profile"], row["wire"]].append(row)
    return [
        _summary(key, group, groups.get((BASELINE, *key[1:]), [])) for key, group in groups.items()
    ]


def no_call_note(rows: Iterable[ReplayRow]) -> str | None:
    """Names the conversations whose verdict says nothing about tools: they hold no call to play."""
    untested = (row["conversation"] for row in rows if row.get("recorded_tool_calls") == 0)
    if not (names := list(dict.fromkeys(untested))):
        return None
    where = names[0] + (f" and {len(names) - 1} more" if names[1:] else "")
    return f"No tool call was tested in {where}: a call is replayed only if its result is recorded."


def _summary(
    key: tuple[str, str, str], rows: list[ReplayRow], baseline: list[ReplayRow]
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


def replay_table(summaries: Iterable[Summary]) -> Table:
    headers = (
        *("Impl", "Faithful", "Altered", "Broken", DIFFERENCES, TOOL_CALLS),
        *("Extra LLM calls in all", f"Input tokens, times {BASELINE}'s"),
    )
    rows = [
        (
            *(f"{s.impl}, {s.profile}", str(s.faithful), str(s.altered), str(s.broken)),
            ", ".join(f"{kind} ({count})" for kind, count in s.kinds.items()) or MISSING,
            MISSING if s.tool_calls is None else str(s.tool_calls),
            str(s.extra_llm_calls),
            f"{s.input_tokens_over_native:.3f}" if s.input_tokens_over_native else MISSING,
        )
        for s in summaries
    ]
    return Table("Recorded conversations", headers, rows)
