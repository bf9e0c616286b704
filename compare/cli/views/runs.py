"""One run as a conversation."""

from collections.abc import Sequence

from rich.text import Text

from compare.core.evidence import tally
from compare.core.evidence.events import Approval, Event, Replied, ToolRun
from compare.core.evidence.phrases import call_text, offer_text, receipt_text
from compare.core.system.terminal import out, plain
from compare.lab.run.conversation import PlayedConversation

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
        print_labelled(" ", "To accept, type 'sí, confirmo' or 'yes, I confirm'.", "dim")
    if replied.receipt:
        print_labelled("receipt", receipt_text(replied.receipt), "green")


def print_conversation(run: PlayedConversation) -> None:
    for turn in tally.turns(run.events):
        print_labelled("passenger", turn.said.text, "cyan")
        print_calls(turn.events)
        print_ending(turn.replied)
        out.print()
