"""The Gradio components, and what each event does to the lobby."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Sequence
from html import escape
from typing import Any, Literal, get_args

import gradio as gr

from compare.core.faults.strike import NO_FAULT
from compare.lab.extras.ui import transcript
from compare.lab.extras.ui.lobby import Lobby, PageSettings
from compare.lab.extras.ui.side import Side
from compare.lab.impls.variant import Profile
from compare.shared.errors import InputError
from compare.shared.spec import REFERENCE_CASE, Payments

Updates = dict[Any, Any]
_Repeats = Literal["once", "multiple", "always_last"]
"""What Gradio does with an event whose last run has not ended."""
_NOBODY = "(none)"
_NO_OFFER = ("Confirm", "Decline")
_REFRESH_S = 0.08
_STANDIN = (
    "The model is a rule-based stand-in, not an LLM: the figures measure frameworks, not models."
)
_PROFILES = (
    "An <b>impl</b> is this agent built in one framework. <b>Stock</b> is how the framework's docs "
    "have you write it. <b>Hardened</b> adds the least code that makes it survive faults."
)
_PAYMENTS: dict[Payments, str] = {
    "idempotent": "Never charges twice",
    "lookup": "Can charge twice; can be asked",
    "blind": "Can charge twice; cannot be asked",
}
_FAULTS = {
    NO_FAULT: "Nothing goes wrong",
    "lose_reply": "Lose the reply",
    "kill": "Kill the worker",
}
_UNDELIVERED = "your message did not reach the agent; it is back in the box, to send again"
_EXAMPLES = (REFERENCE_CASE[0], "I want to change my flight SCL-BOG-001 from June 15 to June 17")


class Panel:
    """Where one side is shown."""

    def __init__(self, *, visible: bool) -> None:
        with gr.Column(min_width=320, visible=visible) as self.column:
            self.transcript = gr.HTML(apply_default_css=False)
            with gr.Row():
                self.buttons = [
                    gr.Button(
                        variant=variant,
                        size="md",
                        min_width=240,
                        visible=False,
                        elem_classes="answer",
                    )
                    for variant in ("primary", "secondary")
                ]

    def show(self, side: Side | None) -> Updates:
        labels = list(side.buttons()) if side else []
        # Once shown they keep their place, or another button would move under the finger.
        shown = bool(side and any(turn.replied and turn.replied.offer for turn in side.turns))
        return {
            self.column: gr.update(visible=side is not None),
            self.transcript: transcript.render(side) if side else "",
            **{
                button: gr.update(value=label, visible=shown, interactive=bool(labels))
                for button, label in zip(self.buttons, labels or _NO_OFFER, strict=True)
            },
        }


class Page:
    def __init__(self, lobby: Lobby) -> None:
        self._lobby = lobby
        with gr.Blocks(title="compare", analytics_enabled=False, fill_width=True) as self.blocks:
            self._lay_out()
            self._connect()
        self.blocks.queue(default_concurrency_limit=None)

    def _lay_out(self) -> None:
        names, variant = list(self._lobby.impls), self._lobby.setup.variant
        model = f"The model is {variant.model}." if variant.model_id else _STANDIN
        today = self._lobby.setup.catalog.today
        gr.HTML(
            f"<h1>Change a flight</h1><p>Today is {today:%A, %B} {today.day}, {today.year}. "
            f"{escape(model)} Payments are simulated.</p>",
            elem_classes="intro",
        )
        second = names[1] if len(names) == 2 else _NOBODY
        with gr.Column(elem_id="settings"):
            self._lay_out_choices(names, second)
        with gr.Row():
            self._panels = [Panel(visible=True), Panel(visible=second != _NOBODY)]
        self._days = gr.HTML(apply_default_css=False, visible=False)
        self._notice = gr.HTML(visible=False)
        self._message = gr.Textbox(
            label="Message",
            show_label=False,
            placeholder="Write in Spanish or English",
            submit_btn="Send",
            max_lines=6,
            elem_id="message",
        )
        self._message_ids = gr.Textbox(visible="hidden")
        self._settled = gr.Textbox(visible="hidden")
        self._tab = gr.Textbox(visible="hidden")
        with gr.Row(elem_id="examples"):
            self._examples = {
                gr.Button(f"Try: {text}", size="md", scale=3, min_width=300): text
                for text in _EXAMPLES
            }
            self._restart = gr.Button("New conversation", size="md")

    def _lay_out_choices(self, names: list[str], second: str) -> None:
        profile = self._lobby.setup.variant.profile
        with gr.Row():
            self._choices = [
                gr.Dropdown(choices, value=value, label=label, min_width=140, filterable=False)
                for label, choices, value in (
                    ("Impl", names, "native" if len(names) > 2 and "native" in names else names[0]),
                    ("Profile", get_args(Profile), profile),
                    ("Second impl", [_NOBODY, *names], second),
                    ("Second profile", get_args(Profile), profile),
                )
            ]
        with gr.Row(equal_height=True):
            hint = "" if self._lobby.setup.variant.rag else f"<p>{escape(transcript.NO_RAG)}</p>"
            with gr.Column(scale=4, min_width=300):
                gr.HTML(f"<p>{_PROFILES}</p>{hint}", elem_classes="explanation")
            self._choices += [
                gr.Dropdown(
                    [(text, name) for name, text in texts.items()],
                    value=value,
                    label=label,
                    min_width=180,
                    scale=scale,
                    filterable=False,
                )
                for label, texts, value, scale in (
                    ("Payment service", _PAYMENTS, self._lobby.setup.payments, 5),
                    ("At a payment", _FAULTS, NO_FAULT, 3),
                )
            ]
            self._headline = gr.Button(
                "Show the double charge, then press Confirm on each side",
                size="sm",
                variant="primary",
                scale=0,
                min_width=200,
            )

    def _connect(self) -> None:
        shown = [self._notice, self._settled, *self._view("")]

        def on(
            triggers: list[Any],
            handler: Callable[..., Any],
            inputs: list[Any],
            repeats: _Repeats = "once",
            values: str = "...values",
            more: Sequence[Any] = (),
        ) -> None:
            """Every handler is first given the tab's name, which outlives a reload."""
            gr.on(
                triggers,
                handler,
                [self._tab, *inputs],
                [*shown, *more],
                show_progress="hidden",
                api_visibility="undocumented",
                trigger_mode=repeats,
                js=f"async (_, ...values) => [await tabName(), {values}]",
            )

        on(
            [self.blocks.load],
            self._resume,
            [self._message_ids, *self._choices],
            values="leftOver(), ...values.slice(1)",
            more=self._choices,
        )
        on([self._headline.click], self._stage, self._choices[:1], more=self._choices)
        on([self._restart.click], self._enter, self._choices, "always_last")
        on([choice.change for choice in self._choices], self._choose, self._choices, "always_last")
        take = "...takeMessage(values[0])"
        on([self._message.submit], self._send, [self._message, self._message_ids], "multiple", take)
        self._settled.change(None, [self._settled], js="(news) => settle(news)")
        for button, text in self._examples.items():
            on([button.click], self._send_example, [gr.State(text)])
        for position, panel in enumerate(self._panels):
            for button in panel.buttons:
                # As an input, a button gives the label that the visitor saw.
                on([button.click], self._press, [button, gr.State(position)])

    async def _resume(self, visitor: str, kept: str, *values: Any) -> AsyncIterator[Updates]:
        """Gradio reloads the page after a network cut. The tab gets its conversation back."""
        if not self._lobby.held(visitor):
            self._lobby.enter(visitor, self._chosen(*values))
        ids = kept.split()
        lost = any(one not in self._lobby.delivered for one in ids)
        restored = self._settings(visitor) | self._settle(ids)
        async for updates in self._play(visitor, lambda _: None):
            yield updates | restored | self._tell(_UNDELIVERED if lost else "")

    async def _stage(self, visitor: str, name: str) -> AsyncIterator[Updates]:
        """Put stock beside hardened, each with an offer whose payment will lose its reply."""
        sides: tuple[tuple[str, Profile], ...] = ((name, "stock"), (name, "hardened"))
        self._lobby.enter(visitor, PageSettings(sides, "lookup", "lose_reply"))
        async for updates in self._send_example(visitor, _EXAMPLES[1]):
            yield updates | self._settings(visitor)

    def _settings(self, visitor: str) -> Updates:
        if not (held := self._lobby.held(visitor)):
            return {}
        first, second, *_ = (*held.sides, (_NOBODY, gr.skip()))
        return dict(zip(self._choices, (*first, *second, held.payments, held.fault), strict=True))

    async def _enter(self, visitor: str, *values: Any) -> Updates:
        self._lobby.enter(visitor, self._chosen(*values))
        return self._view(visitor) | self._tell("")

    async def _choose(self, visitor: str, *values: Any) -> Updates:
        self._lobby.choose(visitor, self._chosen(*values))
        return self._view(visitor) | self._tell("")

    def _chosen(
        self,
        first: str,
        profile: Profile,
        second: str,
        its_profile: Profile,
        payments: Payments,
        fault: str,
    ) -> PageSettings:
        sides = [(first, profile), (second, its_profile)]
        return PageSettings(tuple(s for s in sides if s[0] in self._lobby.impls), payments, fault)

    async def _send(self, visitor: str, message: str | None, its_id: str) -> AsyncIterator[Updates]:
        async for updates in self._play(
            visitor, lambda who: self._lobby.say(who, message or "", its_id)
        ):
            yield updates | self._settle([its_id])

    async def _send_example(self, visitor: str, text: str) -> AsyncIterator[Updates]:
        async for updates in self._play(visitor, lambda who: self._lobby.say(who, text)):
            yield updates

    async def _press(self, visitor: str, label: str, position: int) -> AsyncIterator[Updates]:
        async for updates in self._play(
            visitor, lambda who: self._lobby.press(who, position, label)
        ):
            yield updates

    async def _play(self, visitor: str, act: Callable[[str], None]) -> AsyncIterator[Updates]:
        """Do what the visitor asked, then show every change until no side is answering."""
        try:
            act(visitor)
        except InputError as error:
            yield self._tell(str(error))
            return
        view = self._view(visitor)
        yield view | self._tell("")
        busy = True
        while busy:
            await asyncio.sleep(_REFRESH_S)
            busy = any(side.busy for side in self._lobby.sides(visitor))
            if view != (view := self._view(visitor)) and busy:
                yield dict(view)
        # A slow browser may skip to the last update, so it is whole. "Still answering" goes.
        yield view | self._tell("")

    def _view(self, visitor: str) -> Updates:
        sides = self._lobby.sides(visitor)
        first, second, *_ = (*sides, None, None)
        days = transcript.render_choices(sides)
        return {
            self._days: gr.update(value=days, visible=bool(days)),
            **self._panels[0].show(first),
            **self._panels[1].show(second),
        }

    def _settle(self, ids: Sequence[str]) -> Updates:
        """Tell the browser which of the messages that it has kept did arrive."""
        delivered = [one for one in ids if one in self._lobby.delivered]
        returned = [one for one in ids if one not in delivered]
        return {self._settled: json.dumps({"delivered": delivered, "returned": returned})}

    def _tell(self, problem: str) -> Updates:
        sentence = escape(problem[:1].upper() + problem[1:])
        line = f'<div class="notice" role="alert">{sentence}.</div>' if problem else ""
        return {self._notice: gr.update(value=line, visible=bool(problem))}
