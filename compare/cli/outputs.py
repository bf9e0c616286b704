"""How `check` and `test` end: the verdicts first, then the files, then the exit code."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from compare.cli.refusal import Unwritten
from compare.cli.views.junit import Verdicts, write_junit
from compare.core import results
from compare.core.evidence.runs import is_surprise
from compare.core.sweep import EXIT_CODE
from compare.core.system.terminal import print_json

V = TypeVar("V", bound=Verdicts)
_TOLD = (
    "model",
    "recording",
    "timing",
    "not_tried",
    "points_left_out",
    "skipped",
    "interrupted",
    "unmet",
)


def conclude(
    saved: V,
    draw: Callable[[V], None] | None,
    save: Path | None,
    junit: Path | None,
) -> int:
    """Without `draw` it prints JSON. A file that cannot be written costs no other output."""
    if draw:
        draw(saved)
    else:
        runs = [{k: v for k, v in run.items() if k != "evidence"} for run in saved["results"]]
        print_json({key: saved.get(key) for key in _TOLD if key in saved} | {"results": runs})
    unwritten = []
    for path, write in ((save, results.save), (junit, write_junit)):
        try:
            if path:
                write(path, saved)
        except OSError as error:
            unwritten.append(f"{path} ({error.strerror or error})")
    if unwritten:
        raise Unwritten(f"cannot write {' or '.join(unwritten)}; check the path and the free space")
    if saved.get("interrupted"):
        return EXIT_CODE
    return int(any(map(is_surprise, saved["results"])) or bool(saved.get("unmet")))
