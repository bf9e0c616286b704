"""One cell's timeline, and what a framework has saved for a thread."""

import json
from collections.abc import Sequence

from compare.core import results
from compare.core.evidence.phrases import call_text
from compare.core.evidence.timeline import Line, timeline
from compare.core.system.terminal import out, plain
from compare.lab.check.rows import MatrixRun
from compare.lab.run.rows import ThreadRow

STYLES = {
    "passenger": "cyan",
    "user": "cyan",
    "killed": "yellow",
    "ledger": "green",
    "error": "red",
    "fault": "yellow",
}
_INDENT = " " * 23


def print_cell(row: MatrixRun, *, with_requests: bool) -> None:
    out.print(plain(f"{row['scenario']}: {row['title']}", "bold"), soft_wrap=True)
    out.print(plain(f"{row['impl']}, {row['profile']}, {row['wire']} wire, saved {row['saved']}"))
    out.print(plain(f"{row['verdict']}. {row['reason']}\n", "bold"), soft_wrap=True)
    print_lines(timeline(results.load_events(row["evidence"])), with_requests=with_requests)


def print_lines(lines: Sequence[Line], *, with_requests: bool = False) -> None:
    for line in lines:
        text = f"{line.ms:>6} ms {line.actor:<13}" + line.text.replace("\n", "\n" + _INDENT)
        out.print(plain(text, STYLES.get(line.actor, "")), soft_wrap=True)
        if with_requests and line.request:
            out.print(plain(_INDENT + line.request, "dim"), soft_wrap=True)


def print_saved(thread: ThreadRow) -> None:
    count = len(thread["messages"])
    out.print(plain(f"{thread['impl']}, thread {thread['thread']}: {count} messages", "bold"))
    for message in thread["messages"]:
        out.print(plain(json.dumps(message, ensure_ascii=False)), soft_wrap=True)
    for call in thread["paused"]:
        out.print(plain(f"paused: {call_text(**call)}", "yellow"), soft_wrap=True)
    if thread["error"]:
        out.print(plain(f"error: {thread['error']}", "red"), soft_wrap=True)
