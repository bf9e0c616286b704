"""The lessons' one table."""

from compare.core.results import Document
from compare.core.table import MISSING, Table
from compare.lab.extras.lessons.rows import LessonRow

_HEADERS = (
    *("Lesson", "Release", "Passes, plain", "Fails, plain", "Passes, guarded", "Fails, guarded"),
    *("Model calls", "Tokens in", "Lookup ms", "Payment ms, plain / guarded", "Other hosts"),
)
_NOTE = (
    "`compare test` played these faults on each script of examples/flight, with the stand-in "
    "model: {faults}. That is a fixed list of faults that move money, and not its whole sweep. It"
    " has no kill, since the scripts keep threads in memory. Guarded has the lines of `compare "
    "fix --recipe blind`. The user says yes to every question but that of decline, so a plain "
    "script that charges twice may have asked twice. One that turns parallel calls off makes a "
    "model call more, and drops the twin of repeat_call. Where a tool's error ends the turn, a "
    "lost reply can pass with no guard, since the model gets no second try. The bank takes every "
    "charge. Each script chooses the wire that it speaks, so tokens compare only roughly. "
    "The matrix differs: it has more scenarios, a database, threads on disk, one wire for"
    " all and a hardened profile with every fix, so the two scores do not compare. Calls and "
    "estimated tokens are those of the plain run without faults. Lookup is the time from the "
    "model's first reply to the next request, and payment that from the yes to the bank's "
    "request. Each is the fastest run's, in a new process on a shared machine, so only large "
    "differences count. Other hosts are those that a script tried to reach. Measured on {day}."
)


def lessons_table(saved: Document[LessonRow] | None) -> Table:
    title = "Every lesson under the same faults"
    if not saved:
        return Table(title, _HEADERS, [])
    found = {(row["impl"], row["profile"]): row for row in saved["results"]}
    rows = [
        [
            about["name"],
            f"{about['framework']} {about['version']}",
            *_score(plain),
            *_score(guarded),
            str(plain["model_calls"]),
            f"{plain['input_tokens']:,}",
            _ms(plain["lookup_ms"]),
            f"{_ms(plain['pay_ms'])} / {_ms(guarded['pay_ms'])}",
            ", ".join(sorted({*plain["blocked"], *guarded["blocked"]})) or "none",
        ]
        for about in saved["impls"]
        if (plain := found.get((about["name"], "plain")))
        and (guarded := found.get((about["name"], "guarded")))
    ]
    faults = dict.fromkeys(run["fault"] for row in saved["results"] for run in row["runs"])
    note = _NOTE.format(faults=", ".join(faults), day=saved["created"][:10])
    return Table(title, _HEADERS, rows, note)


def _score(row: LessonRow) -> tuple[str, str]:
    """A run that could not be judged is named with its verdict, and is no pass."""
    others = [run for run in row["runs"] if run["verdict"] != "pass"]
    named = (
        run["fault"]
        + ("" if run["verdict"] == "fail" else f" ({run['verdict']})".replace("_", " "))
        for run in others
    )
    total = len(row["runs"])
    return f"{total - len(others)} of {total}", ", ".join(dict.fromkeys(named)) or MISSING


def _ms(value: float | None) -> str:
    return MISSING if value is None else f"{value:.0f}"
