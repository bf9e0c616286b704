"""Several runs as one table of 80 columns, with the shipped results beside them."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from compare.core.evidence import tally
from compare.core.evidence.phrases import usd
from compare.core.system.terminal import out, plain
from compare.lab.impls.folders import Impl
from compare.lab.impls.variant import Variant
from compare.lab.run.conversation import PlayedConversation
from compare.lab.run.shipped import Standing, standings

_WIDTH = 80
_LEFT_ALIGNED = 3
_FEW = 2
"""Up to this many impls are named in the next command, which otherwise checks them all."""
_SHIPPED = ("stock\npassed", "paid\nonce", "harden\nlines", "\nMB")


class _Line(NamedTuple):
    cells: Sequence[str]
    remark: str = ""
    """Stands in the place of the remaining cells."""
    style: str = ""


def print_table(
    runs: Sequence[PlayedConversation], lacking: Mapping[Impl, str] | None = None
) -> None:
    lacking = lacking or {}
    shipped = standings([run.impl for run in runs])
    is_warm = any(run.warm_latency_ms is not None for run in runs)
    own = ("\nimpl", "\nversion", "\noutcome", "LLM\ncalls", "\ntokens")
    headings = [*own, "warm\nms" if is_warm else "first\nms", *_SHIPPED]
    lines = [_line(run, shipped.get(run.impl), is_warm=is_warm) for run in runs]
    lines += [
        _Line((impl.name, impl.version, "skipped"), f"lacks {lack}", "dim")
        for impl, lack in lacking.items()
    ]
    _print_lines(headings, lines)
    for run in runs:
        if run.error:
            failure = f"{run.impl.name}: {run.error} (log: {run.log})"
            out.print(plain(failure, "red"), soft_wrap=True)
    for note in (_run_note(runs, is_warm=is_warm), _shipped_note(shipped)):
        if note:
            out.print(plain(note, "dim"), width=min(_WIDTH, out.width), end="\n\n")
    out.print(plain(f"Next: {_next_command(runs, shipped)}", "bold"), soft_wrap=True)


def model_note(variant: Variant) -> str:
    if variant.model_id:
        return f"Profile {variant.profile}, model {variant.model}."
    return f"Profile {variant.profile}, stand-in model: the figures measure frameworks, not models."


def _line(run: PlayedConversation, standing: Standing | None, *, is_warm: bool) -> _Line:
    row = run.describe()
    latency = run.warm_latency_ms if is_warm else sum(t["latency_ms"] for t in row["turns"])
    if run.error:
        outcome = "failed"
    elif row["charges"]:
        outcome = usd(sum(charge["amount_usd"] for charge in row["charges"]))
    else:
        outcome = "offered" if row["turns"][-1]["offer"] else "answered"
    tokens = None if row["uncounted_calls"] else row["input_tokens"] + row["output_tokens"]
    figures = (row["llm_calls"], tokens, latency)
    cells = [run.impl.name, row["version"], outcome, *map(_figure, figures)]
    if standing is None:
        return _Line(cells, "not measured")
    shares = ((standing.passed, standing.judged), standing.paid_once)
    cells += [f"{count}/{total}" if total else "-" for count, total in shares]
    return _Line([*cells, *map(_figure, (standing.hardening_lines, standing.installed_mb))])


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.0f}"


def _print_lines(headings: Sequence[str], lines: Sequence[_Line]) -> None:
    """Laid out here because a Rich table has no cell that spans columns."""
    head = [
        _Line(cells, style="bold") for cells in zip(*(h.split("\n") for h in headings), strict=True)
    ]
    widths = [
        max(cell_len(line.cells[at]) for line in (*head, *lines) if at < len(line.cells))
        for at in range(len(headings))
    ]
    # A name that leaves too little room gets a line of its own.
    widths[0] = max(len("impl"), min(widths[0], _WIDTH - sum(widths[1:]) - len(widths) + 1))

    def show(line: _Line) -> None:
        cells = list(line.cells)
        if cell_len(cells[0]) > widths[0]:
            out.print(plain(cells[0], line.style), soft_wrap=True)
            cells[0] = ""
        padded = []
        for at, cell in enumerate(cells):
            gap = " " * (widths[at] - cell_len(cell))
            padded.append(cell + gap if at < _LEFT_ALIGNED else gap + cell)
        out.print(plain(" ".join([*padded, line.remark]).rstrip(), line.style), soft_wrap=True)

    left, right = (
        sum(w) + len(w) - 1 for w in (widths[: -len(_SHIPPED)], widths[-len(_SHIPPED) :])
    )
    titles = f"{' this run ':-^{left}} {' shipped results ':-^{right}}"
    out.print(plain(titles, "dim"), soft_wrap=True)
    for line in (*head, *lines):
        show(line)
    out.print()


def _by_value(values: Mapping[str, str]) -> str:
    """The commonest value, and then the impls that have another."""
    usual = max(values.values(), key=list(values.values()).count)
    others = [f"{name}: {value}" for name, value in values.items() if value != usual]
    return f"{usual} ({'; '.join(others)})" if others else usual


def _run_note(runs: Sequence[PlayedConversation], *, is_warm: bool) -> str:
    charges = {
        run.impl.name: " and ".join(
            f"{usd(charge['amount_usd'])} for {charge['flight_id']}"
            for charge in tally.totals(run.events)["charges"]
        )
        or "nothing"
        for run in runs
    }
    timing = (
        "Warm ms times the same conversation again, one impl at a time."
        if is_warm
        else "First ms times this conversation, cold; `compare bench` times warm ones."
    )
    if unread := sum(tally.totals(run.events)["uncounted_calls"] for run in runs):
        timing += f" The tokens of {unread} replies could not be read, so no total is shown."
    wires = _by_value({run.impl.name: run.variant.wire for run in runs})
    return f"{model_note(runs[0].variant)} Wire: {wires}. Charged: {_by_value(charges)}. {timing}"


def _shipped_note(shipped: Mapping[Impl, Standing]) -> str:
    if not shipped:
        return ""
    wires = _by_value({impl.name: standing.wire for impl, standing in shipped.items()})
    return (
        f"Shipped results are of the stock profile and the stand-in. Wire: {wires}. "
        "Passed counts the scenarios that every impl ran, less those that do not apply. Paid once "
        "counts its passes in those whose payment service can charge twice. Harden lines is the "
        "code in hardening.py, and MB is the installed size. A dash means not measured."
    )


def _next_command(runs: Sequence[PlayedConversation], shipped: Mapping[Impl, Standing]) -> str:
    """The scenario that divides these impls most evenly, else one's failure, else its check."""
    wire = next((f" --wire {standing.wire}" for standing in shipped.values()), "")
    failing = Counter(name for standing in shipped.values() for name in standing.failures)
    if dividing := [name for name, count in failing.items() if count < len(shipped)]:
        scenario = min(dividing, key=lambda name: abs(2 * failing[name] - len(shipped)))
        few = shipped if len(shipped) <= _FEW else ()
        chosen = "".join(f" --impl {impl.name}" for impl in few)
        return f"compare check{chosen} --profile stock{wire} --scenario {scenario}"
    impl = runs[0].impl
    if impl in shipped and (failures := shipped[impl].failures):
        return f"compare show --impl {impl.name} --scenario {failures[0]}{wire}"
    name = impl.name if impl.is_bundled else shlex.quote(str(impl.folder))
    return f"compare check --impl {name}"
