"""The questions that readers come with, answered from the results."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from compare import results
from compare.check import safety
from compare.evidence import tally
from compare.evidence.events import Event
from compare.evidence.phrases import figure
from compare.report.sources import Sources
from compare.results import Row

_HIDDEN = {
    "no-hidden-requests": "sent the provider requests beyond the model calls",
    "no-outside-connections": "tried to reach an outside host",
}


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
    if harmed := _stock(sources, lambda cell: any(safety.wrong_charges(_events(cell)))):
        yield f"A wrong charge got through on {_listed(harmed)}."
    else:
        yield "None, because the airline's payment is idempotent."
    if rerun := _stock(sources, lambda cell: "idempotent" in cell["reason"], passes=True):
        yield f"After a kill, {_share(rerun, sources)} ran the payment again."
    for rule, deed in (
        (safety.unapproved_payments, "ran a payment that was not approved"),
        (safety.repeated_payments, "ran the payment more often than the model asked"),
    ):
        for entry in sources.entries:
            cells = [cell for cell in entry.column("stock").values() if cell["verdict"] != "pass"]
            if where := [cell["scenario"] for cell in cells if any(rule(_events(cell)))]:
                yield f"In {where[0]}, stock {entry.name} {deed}."
    if cut := _failing(sources, "cut-off-payment"):
        who = _share(cut, sources)
        yield f"On stock, {who} let a payment that was cut off in mid-number reach approval."


def _threads(sources: Sources) -> Iterator[str]:
    if lost := _failing(sources, "kill-between-turns", "kill-while-pending"):
        yield f"Stock {_listed(lost)} lost it in a SIGKILL between turns."
    elif _ran(sources, "kill-between-turns"):
        yield "Every thread survives a SIGKILL between turns."
    if late := _failing(sources, "kill-after-charge", "kill-in-parallel-calls"):
        yield f"Killed just after the charge, stock {_listed(late)} replied without the receipt."
    refused = _stock(sources, lambda cell: any(c.refused for c in tally.llm_calls(_events(cell))))
    if refused:
        yield (
            f"After an interrupted or failed call, stock {_listed(refused)} sent a history that "
            "the provider refuses."
        )


def _hidden(sources: Sources) -> Iterator[str]:
    deeds: dict[str, list[str]] = {}
    for scenario, deed in _HIDDEN.items():
        if _ran(sources, scenario):
            deeds.setdefault(_listed(_failing(sources, scenario)) or "none", []).append(deed)
    for who, what in deeds.items():
        yield f"On stock, {who} {(', or ' if who == 'none' else ', and ').join(what)}."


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
    """The impls with a stock cell that meets the test: among passes, or among faults."""
    verdicts = ("pass",) if passes else ("guarded", "fail", "unsupported")
    return [
        entry.name
        for entry in sources.entries
        if any(c["verdict"] in verdicts and test(c) for c in entry.column("stock").values())
    ]


def _failing(sources: Sources, *scenarios: str) -> list[str]:
    return _stock(sources, lambda cell: cell["scenario"] in scenarios)


def _ran(sources: Sources, scenario: str) -> bool:
    return any(scenario in entry.column("stock") for entry in sources.entries)


def _events(cell: Row) -> list[Event]:
    return results.load_events(cell["evidence"])


def _share(names: Sequence[str], sources: Sources) -> str:
    total = len(sources.entries)
    if len(names) <= 2:
        return _listed(names)
    return f"all {total}" if len(names) == total else f"{len(names)} of the {total}"


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
