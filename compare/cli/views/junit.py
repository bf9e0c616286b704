"""Runs as JUnit XML: one fails when its verdict is not the expected one."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import cast
from xml.etree import ElementTree

from compare.core.evidence.runs import Run, expected_of, has_failed, is_surprise
from compare.core.results import Document
from compare.core.system.terminal import plain
from compare.lab.check.rows import FuzzRun, MatrixRun, ScenarioRun, name_of
from compare.testing.rows import TEST, RecordingRun, SavedTest

Verdicts = Document[MatrixRun] | Document[FuzzRun] | SavedTest
_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


@dataclass(frozen=True)
class _Case:
    suite: str
    name: str
    tag: str | None
    """What became of it, unless it passed."""
    message: str
    text: str = ""


def write_junit(path: Path, saved: Verdicts) -> None:
    title = "compare test" if TEST.holds(saved) else "compare check"
    root = ElementTree.Element("testsuites", name=title)
    suites: dict[str, ElementTree.Element] = {}
    for case in _cases(saved):
        if (name := _text(case.suite)) not in suites:
            suites[name] = ElementTree.SubElement(root, "testsuite", name=name)
        element = ElementTree.SubElement(
            suites[name], "testcase", classname=name, name=_text(case.name)
        )
        if case.tag:
            ElementTree.SubElement(element, case.tag, message=_text(case.message)).text = _text(
                case.text
            )
        elif case.text:
            ElementTree.SubElement(element, "system-out").text = _text(case.text)
    for element in (root, *suites.values()):
        for attribute, tag in _COUNTED.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _cases(saved: Verdicts) -> Iterator[_Case]:
    if TEST.holds(saved):
        runs = saved["results"]
        are_several = len({run["recording"] for run in runs}) > 1
        yield from (_of_a_recording(run, are_several) for run in runs)
        labels = {run["label"] for run in runs}
        for one in (one for one in saved["not_tried"] if one["fault"] not in labels):
            yield _Case("not tried", one["fault"], "skipped", f"Not tried. {one['why']}")
        for one in saved.get("unmet", ()):
            yield _Case("gate", one["fault"], "failure", one["why"])
        if left := saved["points_left_out"]:
            yield _Case("not tried", f"{left} points", "skipped", "--all-points takes them too.")
    else:
        yield from map(_of_the_matrix, cast(list[ScenarioRun], saved["results"]))
    if saved.get("interrupted"):
        yield _Case("not tried", "the rest", "error", "It was interrupted before every run ended.")


def _of_the_matrix(run: ScenarioRun) -> _Case:
    suite = f"{run['impl']}.{run['profile']}"
    return _Case(suite, name_of(run), _tag(run), _message(run))


def _of_a_recording(run: RecordingRun, are_several: bool) -> _Case:
    from compare.testing.telling import blocked_lines, told_in_full

    suite = f"{run['impl']}.{run['profile']}" + (f".{run['recording']}" if are_several else "")
    message, lines = _message(run), [run["reason"], *blocked_lines([run])]
    if has_failed(run):
        message = " ".join(filter(None, [message, run["fix"], f"Repeat it: {run['repeat']}"]))
        lines = [*(text for text, _ in told_in_full(run, whole=False)), *lines[1:]]
    return _Case(suite, run["label"], _tag(run), message, "\n".join(filter(None, lines)))


def _tag(run: Run) -> str | None:
    if is_surprise(run):
        return "error" if run["verdict"] == "error" else "failure"
    return None if run["verdict"] == "pass" else "skipped"


def _message(run: Run) -> str:
    return f"{run['verdict']} (expected {expected_of(run)}): {run['reason']}"


def _text(given: str) -> str:
    """Beside the control characters, XML forbids two more."""
    return plain(given).plain.translate(dict.fromkeys((0xFFFE, 0xFFFF), "\ufffd"))
