"""The `compare` command: finds the commands, and turns expected failures into one line."""

import importlib
import io
import os
import pkgutil
import signal
import sys

import typer

from compare.cli import commands
from shared.errors import InputError


def build_app(arguments: list[str]) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

    @app.callback()
    def about() -> None:
        """One flight-change agent in seven agent frameworks, compared with evidence."""

    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [name for name in names if [name] == arguments[:1]] or names:
        app.command(name)(importlib.import_module(f"compare.cli.commands.{name}").command)
    return app


def _fail(message: str, code: int) -> int:
    from compare.system.terminal import err, plain

    err.print(plain("compare: " + " ".join(message.split())))
    return code


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # An ASCII terminal must not end a run.
    # A background job starts with SIGINT ignored, and SIGTERM must still clean up.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        return int(build_app(sys.argv[1:])(prog_name="compare", standalone_mode=False) or 0)
    except InputError as error:
        return _fail(str(error), 2)
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        return _fail(f"{error}; check the path, its permissions and the free space", 2)
    except typer.TyperException as error:
        message = error.format_message()
        return _fail(f"{message} See compare --help.", 2) if message else 2
