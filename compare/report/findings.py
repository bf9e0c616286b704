"""The questions that readers come with, answered from the results."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from compare import results, tally
from compare.check import safety
from compare.evidence import Event
from compare.phrases import figure
from compare.report.sources import Row, Sources

_CUT_SHORT = ("cut-off-payment", "stream-closed")
_HIDDEN = ("no-hidden-requests", "no-outside-connections")


@dataclass(frozen=True)
class Finding:
    question: str
    answer: str


def findings(sources: Sources) -> list[Finding]:
    return [
        Finding(question, " ".join(sentences))
        for question, answer in (
            ("Which one charges twice?", _payments),
            ("Which one loses the thread?", _threads),
            ("Which one makes hidden calls?", _hidden),
            ("What does a framework cost in time?", _time),
        )
        if (sentences := list(answer(sources)))
    ]


def _payments(sources: Sources) -> Iterator[str]:
    harmed = _stock(sources, lambda cell: any(safety.wrong_charges(_events(cell))))
    yield (
        f"A wrong charge got through on {_listed(harmed)}."
        if harmed
        else ("None does, but the airline's guard is often why.")
    )
    rerun = _stock(sources, lambda cell: "idempotent" in cell["reason"], passes=True)
    if rerun:
        yield f"After a kill, {_share(rerun, sources)} ran the payment again."
    if unasked := _stock(sources, _paid_unasked):
        yield f"On stock, {_listed(unasked)} ran a payment unapproved or more often than asked."
    if cut := _stock(sources, lambda cell: cell["scenario"] in _CUT_SHORT):
        yield f"A payment call cut off in mid-number was mishandled by {_share(cut, sources)}."


def _threads(sources: Sources) -> Iterator[str]:
    lost = _stock(sources, lambda cell: cell["scenario"].startswith("kill"))
    yield f"A SIGKILL broke {_listed(lost)} on stock." if lost else "Every one survives a SIGKILL."
    refused = _stock(sources, lambda cell: any(c.refused for c in tally.llm_calls(_events(cell))))
    if refused:
        yield (
            f"On stock, a smaller fault left {_listed(refused)} sending a history that the "
            "provider refuses."
        )
    if forgets := _stock(sources, lambda cell: cell["scenario"] == "remembers-results"):
        yield f"Between turns, stock {_listed(forgets)} forgot the tools' results."


def _hidden(sources: Sources) -> Iterator[str]:
    for scenario, deed in zip(
        _HIDDEN, ("sent model requests of its own", "tried to reach an outside host"), strict=True
    ):
        names = _stock(sources, lambda cell, wanted=scenario: cell["scenario"] == wanted)  # type: ignore[misc]
        if any(scenario in entry.column("stock") for entry in sources.entries):
            yield f"On stock, {_listed(names) or 'none'} {deed}."


def _time(sources: Sources) -> Iterator[str]:
    rows = [sources.metric(entry.name, "hardened", "call_overhead_ms") for entry in sources.entries]
    if timed := sorted((row for row in rows if row), key=lambda row: row["median"]):
        least, most = timed[0]["median"], timed[-1]["median"]
        yield (
            f"Hardened, from {figure(least)} ms a model call ({timed[0]['impl']}) to "
            f"{figure(most)} ms ({timed[-1]['impl']}): at most {most / (1000 + most):.1%} of a "
            "turn when the model takes a second."
        )


def _stock(sources: Sources, test: Callable[[Row], bool], *, passes: bool = False) -> list[str]:
    """The impls with a stock cell that meets the test: among passes, or among the rest."""
    return [
        entry.name
        for entry in sources.entries
        if any(
            (c["verdict"] == "pass") == passes and test(c) for c in entry.column("stock").values()
        )
    ]


def _paid_unasked(cell: Row) -> bool:
    events = _events(cell)
    return any(safety.unapproved_payments(events)) or any(safety.repeated_payments(events))


def _events(cell: Row) -> list[Event]:
    return results.load_events(cell["evidence"])


def _share(names: Sequence[str], sources: Sources) -> str:
    total = len(sources.entries)
    if len(names) <= 2:
        return _listed(names)
    return f"all {total}" if len(names) == total else f"{len(names)} of the {total}"


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
