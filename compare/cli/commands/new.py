from pathlib import Path
from typing import Annotated

import typer

from compare.shared.errors import InputError


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    source: Annotated[str, typer.Option("--from", help="The impl or script to copy.")] = "native",
    standalone: Annotated[
        bool,
        typer.Option("--standalone", help="Copy one plain script and its recording, not an impl."),
    ] = False,
) -> None:
    """Make a working impl of your own, to edit and pass as --impl DIR; or a plain script."""
    import shlex

    from compare.core.system import paths
    from compare.core.system.terminal import out, plain
    from compare.lab.impls.folders import select_impls
    from compare.lab.impls.lessons import lesson_named, lessons
    from compare.lab.impls.scaffold import copy_impl, copy_standalone, how_to_run

    where = shlex.quote(str(folder.resolve()))
    if standalone:
        script = copy_standalone(lesson_named(source), folder)
        recording = paths.FLIGHT_RECORDING.name
        commands = how_to_run(script).replace("--script flight", f"--script {where}/{recording}")
        steps = f"Copied {script.name} and {recording}. Go there:\n    cd {where}\n{commands}"
    else:
        if source in lessons() and not lessons()[source].has_impl:
            raise InputError(f"{source} has a script and no impl; add --standalone")
        chosen = select_impls([source])
        if len(chosen) != 1:
            raise InputError("--from takes one impl; name it")
        copy_impl(chosen[0], folder)
        steps = f"Copied {chosen[0].name}. Edit agent.py, then: compare check --impl {where}"
    out.print(plain(steps), soft_wrap=True)
