"""One run as a conversation, and several as a table."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from compare.evidence import tally
from compare.evidence.events import Approval, Event, Replied, ToolRun
from compare.evidence.phrases import call_text, offer_text, receipt_text, usd
from compare.impls.folders import Impl
from compare.impls.variant import Variant
from compare.run.conversation import Run
from compare.system.terminal import out, plain

_MARGIN = 11


def print_labelled(label: str, text: str, style: str = "", end: str = "\n") -> None:
    """With no label, the text goes on where the last one ended."""
    # The indent keeps a model's words from passing for one of the host's lines.
    body = plain(text.replace("\n", "\n" + " " * _MARGIN), style)
    head = plain(label and label.ljust(_MARGIN), "bold")
    out.print(Text.assemble(head, body), end=end, soft_wrap=True)


def print_calls(events: Sequence[Event]) -> None:
    for event in events:
        if isinstance(event, ToolRun):
            print_labelled("tool", call_text(event.name, event.arguments), "dim")
        elif isinstance(event, Approval):
            print_labelled("approval", f"{event.name}: {event.answer}", "dim")


def print_ending(replied: Replied, *, with_text: bool = True) -> None:
    if with_text and replied.text:
        print_labelled("agent", replied.text)
    if replied.error:
        print_labelled("error", replied.error, "red")
    if replied.offer:
        print_labelled("offer", offer_text(replied.offer), "yellow")
    if replied.receipt:
        print_labelled("receipt", receipt_text(replied.receipt), "green")


def print_conversation(run: Run) -> None:
    for turn in tally.turns(run.events):
        print_labelled("passenger", turn.said.text, "cyan")
        print_calls(turn.events)
        print_ending(turn.replied)
        out.print()


def print_table(runs: Sequence[Run], lacking: Mapping[Impl, str] | None = None) -> None:
    table = Table("impl", "version", "outcome", "charged", box=box.SIMPLE_HEAD, pad_edge=False)
    table.collapse_padding = True
    table.columns[0].no_wrap = True
    for heading in ("tool\ncalls", "LLM\ncalls", "tokens\nin/out", "latency\nms"):
        table.add_column(heading, justify="right")
    for run in runs:
        row = run.describe()
        paid = [f"{usd(charge['amount_usd'])} {charge['flight_id']}" for charge in row["charges"]]
        cells = (
            run.impl.name,
            row["version"],
            _outcome(run, row),
            ", ".join(paid) or "nothing",
            sum(len(turn["tool_calls"]) for turn in row["turns"]),
            row["llm_calls"],
            f"{row['input_tokens']}/{row['output_tokens']}",
            round(sum(turn["latency_ms"] for turn in row["turns"])),
        )
        table.add_row(*map(plain, cells))
    for impl, lack in (lacking or {}).items():
        table.add_row(*map(plain, (impl.name, impl.version, "skipped", f"lacks {lack}")))
    out.print(table)
    for run in runs:
        if run.error:
            out.print(
                plain(f"{run.impl.name}: {run.error} (log: {run.log})", "red"), soft_wrap=True
            )
    out.print(plain(model_note(runs[0].variant), "dim"))
    out.print(plain("Latency is of a first conversation; `compare bench` times warm ones.", "dim"))


def model_note(variant: Variant) -> str:
    if variant.model_id:
        return f"Profile {variant.profile}, model {variant.model}."
    return f"Profile {variant.profile}, stand-in model: the figures measure frameworks, not models."


def _outcome(run: Run, row: dict[str, Any]) -> str:
    if run.error:
        return "failed"
    if row["turns"][-1]["offer"]:
        return "offered"
    return "changed" if row["charges"] else "answered"
