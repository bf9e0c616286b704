"""A bar chart in SVG. It is built as a tree, so a label is always text and never markup."""

import math
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

MOST_BARS = 40
LEFT, WIDTH, ROW = 250, 400, 26


def bar_chart(title: str, rows: Sequence[Sequence[Any]]) -> bytes:
    """Each row is a label and a number. A negative number's bar goes to the left."""
    if not 0 < len(rows) <= MOST_BARS or not all(map(_is_bar, rows)):
        raise ValueError(f"a chart needs 1 to {MOST_BARS} rows, each a label and a number")
    values = [0, *(value for _, value in rows)]
    low, span = min(values), max(values) - min(values) or 1
    size = f"0 0 {LEFT + WIDTH + 130} {ROW * (len(rows) + 2)}"
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "viewBox": size})
    svg.set("style", "font: 14px sans-serif; background: white")
    _text(svg, 10, ROW, title, 90).set("font-weight", "bold")
    for place, (label, value) in enumerate(rows, start=2):
        start, length = LEFT + (min(value, 0) - low) / span * WIDTH, abs(value) / span * WIDTH
        box = {"x": start, "y": place * ROW - 15, "width": length, "height": 20}
        SubElement(svg, "rect", {name: f"{at:.1f}" for name, at in box.items()}, fill="steelblue")
        _text(svg, LEFT - 8, place * ROW, str(label), 30).set("text-anchor", "end")
        _text(svg, start + length + 6, place * ROW, f"{value:,.10g}", 20)
    return bytes(tostring(svg, encoding="utf-8"))


def _is_bar(row: Sequence[Any]) -> bool:
    return len(row) == 2 and isinstance(row[1], int | float) and math.isfinite(row[1])


def _text(svg: Element, x: float, y: float, words: str, most: int) -> Element:
    text = SubElement(svg, "text", x=f"{x:.1f}", y=f"{y:.1f}")
    words = "".join(c if c.isprintable() else " " for c in words)  # XML has no control characters.
    text.text = words if len(words) <= most else words[: most - 1] + "…"
    return text
