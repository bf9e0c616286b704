"""What a reader does with a report of three impls: goes back, narrows it, and takes a fix away."""

import re

import pytest
from playwright.sync_api import expect

from compare.core.system import paths
from compare.lab.impls.folders import select_impls
from compare.lab.report.page import html
from compare.lab.report.sources import gather
from tests.browser import open_page

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("reading")]
IMPLS = ("google-adk", "openai-agents", "strands")
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    file = tmp_path_factory.mktemp("reading") / "index.html"
    file.write_text(html(gather(select_impls(IMPLS), shipped_only=True)), encoding="utf-8")
    with open_page(offline=True, permissions=["clipboard-read", "clipboard-write"]) as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)

        def go(address=""):
            page.goto("about:blank")
            page.goto(file.as_uri() + address)
            return page

        yield go
    expect.set_options(timeout=None)
    assert errors == []


def settled_scroll(page):
    frames = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
    return page.evaluate(f"{frames}.then(() => scrollY)")


def copied(page, within, words):
    within.get_by_role("button", name=words).click()
    page.wait_for_function("() => document.activeElement.textContent === 'Copied'")
    return page.evaluate("navigator.clipboard.readText()")


@pytest.mark.parametrize("way", ["Back", "Close", "Escape"])
@pytest.mark.parametrize(("section", "table"), [("Behaviour", "matrix"), ("Findings", "wires")])
def test_leaving_a_cell_returns_to_where_the_reader_was(visit, way, section, table):
    page = visit()
    page.locator("body > nav").get_by_text(section).click()
    link = page.locator(f"#{table} a:visible").last
    link.evaluate("(link) => link.scrollIntoView({ block: 'center' })")
    was = settled_scroll(page)
    link.click()
    expect(page.locator("#cell-parts")).to_contain_text("Reproduce it")
    {
        "Back": page.go_back,
        "Close": page.get_by_role("button", name="Close").click,
        "Escape": lambda: page.keyboard.press("Escape"),
    }[way]()
    expect(page).not_to_have_url(re.compile("cell="))
    expect(link).to_be_focused()
    assert settled_scroll(page) == was


def test_a_reload_keeps_the_readers_place(visit):
    page = visit("#findings")
    page.evaluate("scrollBy(0, 2000)")
    was = settled_scroll(page)
    page.wait_for_function("(was) => history.state.scroll === was", arg=was)
    page.reload()
    assert settled_scroll(page) == was


def test_chosen_impls_narrow_every_table_and_stay_in_the_link(visit):
    page = visit()
    tables = page.locator("table")
    whole = tables.all_inner_texts()
    page.locator("#impls summary").click()
    for name in IMPLS[1:]:
        page.get_by_role("checkbox", name=name).check()
    page.locator("#whichever").get_by_role("link", name="keep-alive").click()
    page = visit("#" + page.url.partition("#")[2])
    assert sum(IMPLS[0] in text for text in whole) > 15
    for before, after in zip(whole, tables.all_inner_texts(), strict=True):
        assert IMPLS[0] not in after
        assert all((name in before) == (name in after) for name in (*IMPLS[1:], "\nfloor\t"))
    expect(page.locator("#scoreboard .narrowed")).to_contain_text("Showing 2 of 3 rows")
    expect(page.locator("#left")).to_have_value(IMPLS[1])
    page.locator("#scoreboard").get_by_role("link", name="Choose impls").click()
    for name in IMPLS[1:]:
        page.get_by_role("checkbox", name=name).uncheck()
    expect(page.locator("#scoreboard tbody tr:visible")).to_have_count(len(IMPLS))


@pytest.mark.parametrize(
    ("scenario", "lines"),
    [("lookup-lost-reply", "lookup="), ("lost-reply", "keyed=True"), ("double-call", "once.tool(")],
)
def test_a_repeated_payment_has_one_fix_to_copy(visit, scenario, lines):
    page = visit(f"#behaviour?cell=strands/stock/openai/{scenario}")
    fix = page.get_by_role("region", name="The fix")
    expect(page.locator("#cell .listing")).to_have_count(1)
    assert lines in copied(page, fix, "Copy the code")


def test_a_failure_without_a_fix_says_so(visit):
    page = visit("#behaviour?cell=openai-agents/stock/openai/no-call-index")
    expect(page.get_by_role("region", name="The fix")).to_contain_text("None is known")


def test_the_guards_file_is_in_the_page(visit):
    guard = (paths.SHARED / "once.py").read_text(encoding="utf-8")
    page = visit("#behaviour?cell=strands/stock/openai/lookup-kill")
    fix = page.get_by_role("region", name="The fix")
    assert copied(page, fix, "Copy once.py") == guard
    with page.expect_download() as saving:
        fix.get_by_role("link", name="Save once.py").click()
    assert saving.value.suggested_filename == "once.py"
    assert saving.value.path().read_text(encoding="utf-8") == guard


def test_the_replica_table_gives_reasons_and_counts_no_luck_as_a_pass(visit):
    page = visit()
    headers = page.locator("#replicas thead th").all_text_contents()
    for name in IMPLS[:2]:
        row = page.locator("#replicas tbody tr", has_text=name).locator("th, td")
        cells = dict(zip(headers, row.all_text_contents(), strict=True))
        assert cells["survivor-finishes"] == "pass"
        for race in ("both-take-the-yes", "lookup-replicas", "blind-replicas"):
            assert cells[race] != "pass"
            assert re.search(rf"{race}.*: \w+", cells["Why"])
        expect(page.locator("#durable tr", has_text=name)).to_contain_text("2 of 5, Postgres")


def test_first_streamed_text_is_defined(visit):
    expect(visit().locator("#warm")).to_contain_text("First streamed text is the time from")


@pytest.mark.parametrize("width", [1280, 360])
def test_no_box_scrolls_rows_out_of_sight(visit, width):
    page = visit()
    page.set_viewport_size({"width": width, "height": 400})
    expect(page.locator("#panes .line").first).to_be_attached()
    hiding = """[...document.querySelectorAll("main *")]
        .filter((box) => /auto|scroll/.test(getComputedStyle(box).overflowY))
        .filter((box) => box.scrollHeight > box.clientHeight + 1)
        .map((box) => box.ariaLabel)"""
    assert page.evaluate(hiding) == []
