from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from compare.cli import options
from compare.cli.program_flags import Conversation, ProgramFlags, spelt, with_program_flags
from compare.cli.refusal import remembers_a_refusal
from compare.lab.impls.variant import Variant
from compare.shared.errors import InputError

if TYPE_CHECKING:
    from compare.testing.project import Project

_OF_A_PROGRAM = (*asdict(ProgramFlags()), "count", "service", "idempotency_key", "read")
_HOW_IT_IS_SENT = ("run", "post", "body", "header")


def _repeating(metavar: str, help: str, **more: Any) -> Any:
    return typer.Option(metavar=metavar, help=f"{help} Repeats.", **more)


@with_program_flags
@remembers_a_refusal
def command(
    program: ProgramFlags,
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE]",
            help="A recorded conversation.",
            show_default="all beside compare.toml",
        ),
    ] = None,
    effect: Annotated[
        list[str] | None,
        _repeating("TOOL", "What --count counts. With --service, every write counts."),
    ] = None,
    service: Annotated[
        list[str] | None,
        _repeating("NAME[=URL]", "Stand in front of this: a base URL's variable, or a host."),
    ] = None,
    idempotency_key: Annotated[
        list[str] | None, _repeating("NAME", "A header or field that the service honours as a key.")
    ] = None,
    read: Annotated[
        list[str] | None, _repeating("'METHOD PATH'", "Changes nothing. * stands for a segment.")
    ] = None,
    count: Annotated[
        list[str] | None, _repeating("[TOOL=]COMMAND", "Prints how often an effect has happened.")
    ] = None,
    impl: Annotated[
        list[str] | None, _repeating("NAME", "In place of a program: a name, all, or a folder.")
    ] = None,
    profile: options.Profiles = "both",
    wire: options.WireFlag = None,
    stream: options.Stream = False,
    fault: Annotated[
        list[str] | None, _repeating("NAME[@TOOL]", "Only this fault.", show_default="a sweep")
    ] = None,
    require: Annotated[
        list[str] | None, _repeating("FAULT", "It is no pass unless this fault was tried.")
    ] = None,
    failure_reply: Annotated[
        list[str] | None, _repeating("TEXT", "Your program's own words for not having acted.")
    ] = None,
    update_expected: Annotated[
        bool, typer.Option("--update-expected", help="Keep these verdicts. A change then exits 1.")
    ] = False,
    all_points: Annotated[
        bool, typer.Option("--all-points", help="Every point, not only those that differ.")
    ] = False,
    timeout: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="Your program's limit on a model request. Adds the fault `hang`.",
        ),
    ] = None,
    conversation: Conversation = 1,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, help="Runs at once.", show_default="enough to use the cores"),
    ] = None,
    cold: Annotated[
        bool, typer.Option("--cold", help="Start Python afresh each time, with no warm parent.")
    ] = False,
    as_json: options.Json = False,
    save: options.Save = None,
    junit: Annotated[Path | None, typer.Option(help="Write JUnit XML here.")] = None,
) -> int:
    """Test your own agent: play a recording with each fault, and count its effects."""
    from compare.cli.outputs import conclude
    from compare.cli.views import testing as view
    from compare.core import results
    from compare.core.sweep import is_interrupted
    from compare.lab.hosting.tested_impl import known_fixes, run_on_impls
    from compare.lab.impls.folders import select_impls
    from compare.testing.job import Job, every_source, one_source
    from compare.testing.project import find_project, is_recording
    from compare.testing.rows import TEST
    from compare.testing.saved import document
    from compare.testing.services.upstreams import read_services
    from compare.testing.watching import Watching

    typed: dict[str, Any] = asdict(program)
    typed |= {"effect": effect, "service": service, "count": count, "read": read, "jobs": jobs}
    typed |= {"idempotency_key": idempotency_key, "fault": fault, "all_points": all_points}
    typed |= {
        "require": require,
        "failure_reply": failure_reply,
        "update_expected": update_expected,
    }
    typed |= {"timeout": timeout, "save": save, "junit": junit, "cold": cold}
    typed = {name: value for name, value in typed.items() if value not in (None, [], False)}
    project = find_project(file)
    given = _from_project(project, typed, has_impls=bool(impl)) | typed
    _refuse_misuse(given, impl, is_shaped=bool(wire or stream or profile != "both"))
    timeout_s = options.with_timeout(Variant(), given.get("timeout", timeout)).limits.timeout_s

    outputs = [given[name] for name in ("save", "junit") if name in given]
    if file and is_recording(file):
        sources = [one_source(file, conversation)]
    elif project:
        sources = list(every_source(project.recordings(outputs)))
    else:
        raise InputError("name a recording, or put a compare.toml beside your recordings")
    for destination in outputs:
        if any(destination.resolve() == source.file.resolve() for source in sources):
            raise InputError(
                f"that would overwrite the recording {destination}; choose another name"
            )
        results.check_destination(destination)

    services = read_services(given.get("service", ()))
    flags = ProgramFlags(**{name: given.get(name) for name in asdict(program)})
    # A path in the project's commands is relative to it, and one that was typed is not.
    folder = project.folder if project and not {"run", "start"} & typed.keys() else None
    own = None if impl else flags.read(given.get("count", ()), timeout_s, folder)
    again = {name: typed.get(name) for name in ("effect", "count", "idempotency_key", "timeout")}
    again |= {name: typed.get(name) for name in ("read", "failure_reply")}
    spellings = [one.spelling for one in services] if "service" in typed else None
    words = spelt(**again, service=spellings, wire=wire, stream=stream, cold=cold)
    job = Job(
        sources,
        given.get("effect", ()),
        given.get("fault", ()),
        given.get("all_points", False),
        given.get("timeout"),
        flags.patience,
        given.get("jobs"),
        [
            *map(own.hide if own else str, words),
            *(flags if own and not folder else program).words(),
        ],
    )
    job.required, job.failure_replies = given.get("require", ()), given.get("failure_reply", ())
    job.cold = given.get("cold", False)
    if project and "effect" not in typed:
        job.unplayed = lambda: every_source(project.recordings(outputs))
    impls = options.choose(impl, None) if impl else []
    if own:
        view.print_notices(own, services)
        watching = Watching(services, given.get("idempotency_key", ()), given.get("read", ()))
        work = job.on_program(own, watching, partial(known_fixes, select_impls()))
    else:
        columns = [
            column
            for one in impls
            for name in options.profiles(profile)
            for column in options.on_their_wires([one], Variant(name, stream=stream), wire)
        ]
        work = run_on_impls(job, options.able_columns(columns))
    if (was_interrupted := is_interrupted(work)) and not job.outcome.runs:
        raise KeyboardInterrupt
    if not was_interrupted:
        job.gate(update=given.get("update_expected", False))
    saved = document(job.outcome, impls, job.timing, was_interrupted)
    results.remember(TEST, saved)
    return conclude(
        saved, None if as_json else view.print_sweep, given.get("save"), given.get("junit")
    )


def _from_project(
    project: "Project | None", typed: dict[str, Any], *, has_impls: bool
) -> dict[str, Any]:
    if not project:
        return {}
    overridden = (
        _OF_A_PROGRAM if has_impls else _HOW_IT_IS_SENT if {"run", "post"} & typed.keys() else ()
    )
    kept = {name: value for name, value in project.settings.items() if name not in overridden}
    if "post" in typed:
        kept |= {
            name: project.settings[name] for name in ("body", "header") if name in project.settings
        }
    return kept | {name: project.folder / kept[name] for name in ("save", "junit") if name in kept}


def _refuse_misuse(given: dict[str, Any], impl: list[str] | None, *, is_shaped: bool) -> None:
    of_a_program = [name for name in _OF_A_PROGRAM if name in given and name != "patience"]
    if bool(impl) == bool({"run", "start"} & given.keys()):
        raise InputError("give either --run or --start, for your own program, or --impl NAME")
    if impl and of_a_program:
        flag = of_a_program[0].replace("_", "-")
        raise InputError(f"--{flag} belongs to a program; drop it, or use --run in place of --impl")
    if not impl and is_shaped:
        raise InputError("your program makes its own requests; drop --wire, --stream and --profile")
    for name in {"idempotency_key", "read"} & given.keys() if "service" not in given else ():
        raise InputError(f"--{name.replace('_', '-')} is about a service's requests; add --service")
