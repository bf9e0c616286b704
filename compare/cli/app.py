"""The `compare` command: finds the commands, and turns expected failures into one line."""

import importlib
import io
import os
import pkgutil
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from compare.cli import commands
from compare.shared.errors import InputError

_GROUPS = {
    "Start here": ("run", "check", "report", "test", "record"),
    "Look closer": ("show", "fix", "scenarios", "bench", "durable", "replay", "eval", "diff"),
    "Talk to an agent": ("chat", "ui", "state", "audit"),
    "Impls and their environments": ("list", "new", "lock", "upgrade", "clean"),
    "Parts on their own": ("serve", "mcp", "consent", "recall"),
}
_ALIAS = "compare-agents"
_BROKEN_PIPE = 128 + signal.SIGPIPE


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _bare_flags(super().get_params(ctx))


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _bare_flags(super().get_params(ctx))


def _bare_flags(parameters: list[Any]) -> list[Any]:
    """Typer's help puts `<bool>` beside a flag, as if it took a value."""
    for parameter in parameters:
        if isinstance(parameter, TyperOption) and parameter.is_flag:
            parameter.metavar = ""
    return parameters


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"compare {version('compare')}")
        raise typer.Exit


def build_app(arguments: list[str]) -> typer.Typer:
    app = typer.Typer(
        cls=_Group,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback()
    def about(
        version: Annotated[
            bool,
            typer.Option(
                "--version", callback=_print_version, is_eager=True, help="Show the version."
            ),
        ] = False,
    ) -> None:
        """One flight-change agent, built in several agent frameworks and compared with evidence.

        Each build is called an impl. To begin, try: compare run --impl all
        """

    found = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    groups = {name: group for group, names in _GROUPS.items() for name in names}
    names = [name for name in dict.fromkeys([*groups, *found]) if name in found]
    for name in [name for name in names if [name] == arguments[:1]] or names:
        command = importlib.import_module(f"compare.cli.commands.{name}").command
        app.command(name, cls=_Command, rich_help_panel=groups.get(name))(command)
    return app


def _run(program: str) -> int:
    try:
        return int(build_app(sys.argv[1:])(prog_name=program, standalone_mode=False) or 0)
    except ImportError as error:
        from compare.core.system import extras

        if (error.name or "").partition(".")[0] in extras.MODULES:
            extras.require("this command")
        raise


def _fail(message: str, code: int) -> int:
    from compare.core.system.terminal import err, plain

    err.print(plain("compare: " + " ".join(message.split())))
    return code


def _fill_closed_streams() -> None:
    """Or the next file to be opened would take a closed stream's number, and its output."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115


def main() -> int:
    _fill_closed_streams()
    from compare.core.system.terminal import out

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # An ASCII terminal must not end a run.
    # A background job starts with SIGINT ignored, and SIGTERM must still clean up.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    # Completion is installed for the name that was typed.
    program = _ALIAS if Path(sys.argv[0]).name == _ALIAS else "compare"
    try:
        code = _run(program)
        return _BROKEN_PIPE if out.quiet else code
    except InputError as error:
        return _fail(str(error), 2)
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except BrokenPipeError:
        out.on_broken_pipe()
        return _BROKEN_PIPE
    except OSError as error:
        return _fail(f"{error}; check the path, its permissions and the free space", 2)
    except typer.TyperException as error:
        message = error.format_message()
        return _fail(f"{message} See {program} --help.", 2) if message else 2
