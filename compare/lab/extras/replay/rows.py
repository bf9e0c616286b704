"""A replay as it is printed, saved and read again."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from compare.core.results import Header, Kind

Fidelity = Literal["faithful", "altered", "broken"]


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
