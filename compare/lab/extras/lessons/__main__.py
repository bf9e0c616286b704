"""`python -m compare.lab.extras.lessons [NAME...]` renews the table of those lessons, or of all."""

import sys
from concurrent.futures import ThreadPoolExecutor
from typing import cast, get_args

from compare.core import results
from compare.core.processes.parallel import cores
from compare.core.results import Document
from compare.core.system import paths
from compare.core.system.terminal import progress, warn
from compare.lab.extras.lessons.rows import LESSONS, Form, LessonRow
from compare.lab.extras.lessons.running import bank, measure
from compare.lab.extras.lessons.table import lessons_table
from compare.lab.impls.lessons import Lesson, lesson_named, lessons
from compare.shared.errors import InputError


def renew(lesson: Lesson, url: str) -> bool:
    """Each lesson is saved as it ends, so one that cannot run loses no other's result."""
    try:
        rows = [measure(lesson, form, url) for form in get_args(Form)]
    except InputError as error:
        warn(str(error))
        return False
    saved = cast("Document[LessonRow]", {**results.header(LESSONS, [lesson]), "results": rows})
    results.remember(LESSONS, saved, merge_on=("profile",))
    progress(f"{lesson.name}: tested")
    return True


def main() -> int | str:
    try:
        chosen = [lesson_named(name) for name in sys.argv[1:] or lessons()]
    except InputError as error:
        return str(error)
    # A test spends part of its time waiting, so there is one more than there are cores.
    with bank() as url, ThreadPoolExecutor(cores() + 1) as pool:
        ran = list(pool.map(lambda lesson: renew(lesson, url), chosen))
    print(lessons_table(results.latest(LESSONS, paths.results_dir())).markdown())
    return int(not all(ran))


if __name__ == "__main__":
    sys.exit(main())
