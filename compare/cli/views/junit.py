"""The matrix as JUnit XML: a cell fails when its verdict is not the expected one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from compare.system.terminal import plain


def write_junit(path: Path, rows: Sequence[dict[str, Any]], title: str = "compare check") -> None:
    root = ElementTree.Element("testsuites", name=title)
    suites: dict[str, ElementTree.Element] = {}
    for row in rows:
        name = _text(f"{row['impl']}.{row['profile']}")
        if name not in suites:
            suites[name] = ElementTree.SubElement(root, "testsuite", name=name)
        case = ElementTree.SubElement(
            suites[name], "testcase", classname=name, name=_text(row.get("name", row["scenario"]))
        )
        message = _text(f"{row['verdict']} (expected {row['expected']}): {row['reason']}")
        if row["verdict"] != row["expected"]:
            tag = "error" if row["verdict"] == "error" else "failure"
            ElementTree.SubElement(case, tag, message=message)
        elif row["verdict"] != "pass":
            ElementTree.SubElement(case, "skipped", message=message)
    counted = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for element in (root, *suites.values()):
        for attribute, tag in counted.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _text(given: str) -> str:
    """Beside the control characters, XML forbids two more."""
    return plain(given).plain.translate(dict.fromkeys((0xFFFE, 0xFFFF), "\ufffd"))
