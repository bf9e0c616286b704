"""A side as HTML. Gradio's Chatbot reads Markdown, so it is not used."""

import json
from collections.abc import Iterator, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from compare.core.evidence import phrases
from compare.core.evidence.events import ToolRun
from compare.core.evidence.messages import JsonObject
from compare.core.evidence.timeline import RESENT
from compare.core.system.terminal import plain
from compare.lab.airline.standin.words import understand
from compare.lab.extras.ui.choices import choices_for
from compare.lab.extras.ui.side import ShownTurn, Side
from compare.shared.airline.consent import read_answer
from compare.shared.spec import PAYMENT_TOOL

NO_RAG = (
    "Questions about baggage and other rules are answered only when the page is started with "
    "“compare ui --rag”."
)
_INCIDENTS = {
    f"lose_reply at {PAYMENT_TOOL}": "The reply to that payment was lost on its way back.",
    f"kill at {PAYMENT_TOOL}": "The worker was killed before it heard the reply to that payment.",
    RESENT: "The new worker had no turn to resume, so the message was sent again.",
}
_TEMPLATES = Environment(
    loader=PackageLoader("compare.lab.extras.ui", "."),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=lambda value: plain(value).plain,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(side: Side) -> str:
    template = _TEMPLATES.get_template("transcript.html")
    return template.render(
        side=side, phrases=phrases, sources=_sources, fate=_fate, hint=_hint, incidents=_INCIDENTS
    )


def render_choices(sides: Sequence[Side]) -> str:
    """A choice goes to both sides. It is made for one that has an offer, if either has."""
    side = max(sides, key=lambda side: bool(side.offer), default=None)
    return _TEMPLATES.get_template("choices.html").render(rows=choices_for(side) if side else {})


def _hint(side: Side, turn: ShownTurn) -> str:
    asks = not side.setup.variant.rag and understand(turn.message).intent == "question"
    return NO_RAG if asks else ""


def _fate(offer: JsonObject, following: ShownTurn | None) -> str:
    """What the next turn did with an offer."""
    if following is None or (replied := following.replied) is None:
        return "open"
    if replied.receipt and replied.receipt["quote_id"] == offer["quote_id"]:
        return "paid"
    if replied.offer:
        return "repeated" if replied.offer["quote_id"] == offer["quote_id"] else "replaced"
    return "declined" if read_answer(following.message) == "refusal" else "withdrawn"


def _sources(turn: ShownTurn) -> list[str]:
    """Those that tools returned, whatever the model says it used."""
    results = [step.result for step in turn.steps if isinstance(step, ToolRun) and step.result]
    return list(dict.fromkeys(name for result in results for name in _cited(json.loads(result))))


def _cited(result: JsonObject) -> Iterator[str]:
    return (part["fuente"] for part in (result, *result.get("pasajes", ())) if "fuente" in part)
