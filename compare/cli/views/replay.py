"""Replay results in the terminal."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from compare.core.system.terminal import err, new_bar, out, plain, progress
from compare.lab.extras.replay.differences import BROKEN
from compare.lab.extras.replay.rows import (
    BASELINE,
    DIFFERENCES,
    ReplayRow,
    Summary,
    no_call_note,
    replay_table,
)
from compare.testing.recordings.spool import Spool


def print_spool(spool: Spool) -> None:
    for skipped in spool.skipped:
        err.print(plain(f"skipped {skipped.conversation}: {skipped.reason}", "yellow"))
    quirks = ", ".join(f"{quirk} in {count}" for quirk, count in spool.quirks.most_common())
    handled = f" Quirks handled: {quirks}." if quirks else ""
    progress(f"Conversations to replay: {len(spool)}.{handled}")


@contextmanager
def counting(jobs: int, conversations: int) -> Iterator[Callable[[ReplayRow], None]]:
    """A bar on a terminal, and in a log a line as each impl and profile finishes."""
    played: dict[str, int] = {}
    with new_bar() as bar:
        task = bar.add_task("replay", total=jobs * conversations)

        def done(row: ReplayRow) -> None:
            bar.advance(task)
            job = f"{row['impl']} ({row['profile']})"
            played[job] = played.get(job, 0) + 1
            if played[job] == conversations and not err.is_terminal:
                progress(f"{job} done")

        yield done


def print_summary(summaries: Sequence[Summary], rows: Sequence[ReplayRow]) -> None:
    out.print(replay_table(summaries).without(DIFFERENCES))
    for summary in summaries:
        _print_kinds(summary, rows)
    if warning := no_call_note(rows):
        out.print(plain(warning, "yellow"), soft_wrap=True)
    note = "Replies are the recorded ones; tokens are the stand-in's estimate."
    if all(summary.impl != BASELINE for summary in summaries):
        note += f" Add --impl {BASELINE} to compare them."
    out.print(plain(note, "dim"), soft_wrap=True)


def _print_kinds(summary: Summary, rows: Sequence[ReplayRow]) -> None:
    if not summary.kinds:
        return
    out.print(plain(f"{summary.impl} ({summary.profile})", "bold"))
    for kind, count in summary.kinds.items():
        example = next(
            f"{row['conversation']}, {difference['detail']}"
            for row in rows
            if (row["impl"], row["profile"]) == (summary.impl, summary.profile)
            for difference in row["differences"]
            if difference["kind"] == kind
        )
        out.print(plain(f"  {kind} in {count}", "red" if kind in BROKEN else ""))
        out.print(plain(f"    {' '.join(example.splitlines())}", "dim"), soft_wrap=True)
    out.print()
