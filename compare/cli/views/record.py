"""What `compare record` tells the user to do next."""

import shlex
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

from compare.core.evidence.messages import JsonObject, ToolResult
from compare.core.system.terminal import out, plain
from compare.testing.capture.dictation import Dictation, call_to_complete
from compare.testing.recordings.tool_results import is_error


def what_to_call(dictation: Dictation) -> list[str]:
    lines = ["The program offered " + ("these tools:" if dictation.offered else "no tool.")]
    for tool in dictation.offered.values():
        lines += [f"  {call_to_complete(tool)}"]
        lines += [f"      {textwrap.shorten(tool.description, 90)}"] if tool.description else []
    if dictation.unanswered:
        lines += ["It also asked the model this. If that is a guardrail, correct and add the line:"]
        lines += [f"  {flag}" for flag in dictation.unanswered.values()]
    return [*lines, "Nothing was written. To record, give a --call for each call, in order:"]


def what_to_test(file: Path, recording: JsonObject, *, has_services: bool) -> list[str]:
    lines = [f"Wrote {file}."]
    results = (one for one in recording["messages"] if one["role"] == "tool")
    if any(is_error(ToolResult("", one["content"], "is_error" in one)) for one in results):
        lines += ["A call failed, so a test expects no effect of it. Record again if it should."]
    if not has_services:
        lines += [
            "To count effects, add --service NAME=URL for what your tools write to, "
            "or --effect TOOL --count COMMAND."
        ]
    return [*lines, "Test your program on it:"]


def print_next(lines: Iterable[str], command: Sequence[str]) -> None:
    for line in lines:
        out.print(plain(line), soft_wrap=True)
    if command:
        out.print(plain(f"  {shlex.join(command)}", "bold"), soft_wrap=True)
