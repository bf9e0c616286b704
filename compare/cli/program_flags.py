"""The flags of the commands that run a user's own program."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from compare.cli.options import spelling_out
from compare.shared.errors import InputError
from compare.shared.protocol import Limits

if TYPE_CHECKING:
    from compare.testing.programs.program import Program


def _option(metavar: str, help: str, **more: Any) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="Your program", **more)


@dataclass(frozen=True)
class ProgramFlags:
    """None stands for a flag that was not given."""

    run: Annotated[
        str | None,
        _option(
            "COMMAND",
            "Run for each message; its output is the reply. "
            "Takes {message}, {id}, {thread}, {state} and {port}.",
        ),
    ] = None
    start: Annotated[
        str | None,
        _option("COMMAND", "Lives through the conversation. Alone, it is typed each message."),
    ] = None
    protocol: Annotated[
        str | None,
        _option("NAME", "What --start speaks: langgraph, adk, ag-ui or vercel-ai."),
    ] = None
    post: Annotated[str | None, _option("URL", "Send each message to --start here.")] = None
    body: Annotated[
        str | None, _option("TEMPLATE", "The JSON to post. Blanks become JSON values.")
    ] = None
    header: Annotated[list[str] | None, _option("'NAME: VALUE'", "For --post. Repeats.")] = None
    approve: Annotated[
        str | None, _option("MESSAGE", "Send this for a yes when the program stops to ask.")
    ] = None
    decline: Annotated[str | None, _option("MESSAGE", "Send this for a no.")] = None
    reset: Annotated[str | None, _option("COMMAND", "Run before each run.")] = None
    env: Annotated[
        list[str] | None, _option("NAME", "Pass this secret, and not a dummy. Repeats.")
    ] = None
    allow: Annotated[
        list[str] | None, _option("HOST", "Let the program reach this host. Repeats.")
    ] = None
    patience: Annotated[
        float | None,
        _option(
            "SECONDS",
            "End a program that goes this long with no request.",
            min=0.1,
            max=86_400,
            show_default="30",
        ),
    ] = None

    def read(
        self,
        counts: Sequence[str] = (),
        timeout_s: float = Limits.timeout_s,
        folder: Path | None = None,
    ) -> "Program":
        from compare.testing.programs.posting import Post
        from compare.testing.programs.program import PATIENCE_S, Program
        from compare.testing.programs.protocols import protocol_named

        post = None
        if self.post is not None or self.protocol is not None:
            protocol = None if self.protocol is None else protocol_named(self.protocol)
            post = Post.read(self.post or "", self.body, self.header or (), protocol)
        elif self.body is not None or self.header:
            raise InputError("--body and --header belong to a request; add --post URL")
        return Program.read(
            self.run,
            self.start,
            counts,
            post=post,
            reset=self.reset,
            approve=self.approve,
            decline=self.decline,
            env=tuple(self.env or ()),
            allow=tuple(self.allow or ()),
            folder=folder,
            patience_s=self.patience or PATIENCE_S,
            timeout_s=timeout_s,
        )

    def words(self, folder: Path | None = None) -> list[str]:
        """The flags as they are typed, with no secret in them."""
        if self.run is None and self.start is None:
            return spelt(**asdict(self))
        hide = self.read(folder=folder).hide
        headers = self.header or []
        for name, value in os.environ.items():
            if value and name.isidentifier() and hide(value) != value:
                headers = [header.replace(value, f"${{{name}}}") for header in headers]
        return [hide(word) for word in spelt(**asdict(self) | {"header": headers})]


with_program_flags = spelling_out(ProgramFlags)

Conversation = Annotated[int, typer.Option(min=1, help="Which one, if FILE has several.")]


def spelt(**values: list[str] | str | float | None) -> list[str]:
    """Flags as they are typed, without those that were not given."""
    words = []
    for name, given in values.items():
        for value in filter(None, given if isinstance(given, list) else [given]):
            text = f"{value:g}" if isinstance(value, float) else str(value)
            flag = f"--{name.replace('_', '-')}"
            words += [flag] if value is True else [flag, text]
    return words
