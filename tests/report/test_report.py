"""The report as a reader meets it: the shipped results, in a browser, wide and on a phone."""

import csv
import json
import os
import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from compare.lab.check.rows import charged_twice
from compare.lab.impls.pasting import whole_fixes
from compare.lab.report.advice import advice
from compare.lab.report.behaviour import has_a_note
from compare.lab.report.durable import durable
from compare.lab.report.findings import findings
from compare.lab.report.page import html
from compare.lab.report.sources import PROFILES, Sources
from tests import firefox
from tests.browser import open_page

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("report")]
MARKUP = "</script><img src=x onerror=\"document.title='run'\"><b>bold</b>"
FORMULA = "=HYPERLINK(1)"
WIDE, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
IS_SEEN = """(element) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    const hits = [top + 3, bottom - 3].map((y) => document.elementFromPoint((left + right) / 2, y));
    return hits.every((hit) => element.contains(hit));
}"""
OVERFLOWS = "(boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth + 1).length"


@pytest.fixture(scope="module")
def site(cli, miniature, tmp_path_factory):
    """The shipped results, and beside them an impl that fails a scenario full of markup."""
    folder = tmp_path_factory.mktemp("report")
    env = os.environ | {"COMPARE_RESULTS": str(folder / "results")}
    turn = {"say": MARKUP, "faults": [{"do": "say", "text": MARKUP}]}
    turn["expect"] = {"reply_has": "<i>|absent"}
    scenario = {"name": "markup", "title": FORMULA, "why": MARKUP, "turns": [turn]}
    (folder / "markup.yaml").write_text(json.dumps(scenario | {"links": ["javascript:alert(1)"]}))
    impl = miniature()
    cli("check", "--impl", impl, "--scenario", folder / "markup.yaml", env=env)
    done = cli("report", "--impl", "all", "--impl", impl, "--out", folder / "site", env=env)
    assert done.returncode == 0, done.stderr
    return folder / "site"


@pytest.fixture(scope="module")
def browser_page():
    permissions = ["clipboard-read", "clipboard-write"]
    with open_page(offline=True, permissions=permissions) as page:
        page.set_default_timeout(90_000)
        expect.set_options(timeout=60_000)
        yield page
    expect.set_options(timeout=None)


@pytest.fixture
def visit(browser_page, site):
    """Opens an address, in the page that is loaded unless `fresh`. It must not fail or fetch."""
    page, troubles = browser_page, []

    def on_error(error):
        troubles.append(error)

    def on_request(request):
        if not request.url.startswith(("file:", "data:", "blob:")):
            troubles.append(request.url)

    def go(address="#choose", size=WIDE, file=site / "index.html", fresh=False):
        page.goto("about:blank" if fresh else f"{file.as_uri()}#")
        page.set_viewport_size(size)
        page.goto(file.as_uri() + address)
        return page

    page.on("pageerror", on_error)
    page.on("request", on_request)
    yield go
    page.remove_listener("pageerror", on_error)
    page.remove_listener("request", on_request)
    assert troubles == []


def entry_of(sources, name):
    return next(entry for entry in sources.entries if entry.name == name)


def open_cell(page, key):
    page.evaluate("(key) => { location.hash = `#behaviour?cell=${key}` }", key)
    impl, profile, wire, name = key.split("/")
    expect(page.locator("#cell-title")).to_have_text(f"{name} {impl}, {profile}, {wire} wire")
    expect(page.locator("#cell-parts")).to_contain_text("Reproduce it")
    return page.locator("#cell")


def rows(page):
    return page.locator("#matrix tbody th span").all_text_contents()


def text_of(lines):
    return "".join(lines.all_text_contents())


def test_it_opens_with_the_scores_and_the_choice_and_explains_its_terms(visit, shipped):
    page, given = visit("", fresh=True), advice(shipped)
    expect(page.locator("header .warning")).to_contain_text("AutoGen is archived")
    assert page.locator("main h2").all_text_contents()[:3] == [
        "Who charges twice",
        "Choose by need",
        "Whichever you pick",
    ]
    needs = page.locator(".needs li")
    expect(page.locator("#scoreboard tbody tr").first).to_be_in_viewport()
    expect(page.locator("#choose")).to_contain_text("covers Python frameworks")
    for need, shown in zip(given.needs, needs.all_text_contents(), strict=True):
        assert need.need in shown
        assert all(given.frameworks[name].title in shown for name in need.take)
        assert re.sub(r"\]\(.*?\)|[\[`]", "", need.reason) in shown
    expect(page.locator("body > header")).to_contain_text("moves a passenger's flight")
    terms = page.locator("body > header dfn").all_text_contents()
    assert terms == ["impl", "stock", "hardened", "scenario", "turn", "thread", "wire"]
    astray = """[...document.querySelectorAll('a[href^="#"]')]
        .map((link) => link.getAttribute("href").slice(1).split("?")[0])
        .filter((id) => !document.getElementById(id))"""
    assert page.evaluate(astray) == []


def test_a_cell_has_an_address_that_back_and_reload_keep(visit):
    page = visit("#behaviour")
    link = page.get_by_label("crewai stock approval-raises: fail")
    link.click()
    cell, scrolled = page.locator("#cell"), page.evaluate("scrollY")
    expect(cell).to_contain_text("had not said yes")
    assert page.url.endswith("cell=crewai/stock/openai/approval-raises")
    page.go_back()
    expect(cell).to_be_hidden()
    expect(link).to_be_focused()
    page.go_forward()
    expect(cell).to_be_visible()
    page.reload()
    expect(cell).to_contain_text("had not said yes")
    cell.get_by_role("link", name="See the hardened run").click()
    expect(cell.locator(".verdict")).to_contain_text("It passed")
    cell.get_by_role("button", name="Close").click()
    expect(page).to_have_url(re.compile("#behaviour$"))
    expect(cell).to_be_hidden()
    assert page.evaluate("scrollY") == scrolled


def test_an_address_that_names_nothing_does_no_harm(visit):
    page = visit("#x?wire=%E0&show=constructor&left=__proto__&what=x&cell=toString/x", fresh=True)
    expect(page.locator("#cell")).to_contain_text("no such cell")
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("cell="))
    expect(page.locator("#wire")).to_have_value("openai")
    expect(page.locator("#left-name")).to_contain_text("ag2")
    assert rows(page)


def test_the_filter_shows_where_impls_differ_with_a_count_and_has_an_address(visit, shipped):
    page = visit("#behaviour")
    usual = rows(page)
    page.select_option("#show", "differ")
    assert "double-call" in usual
    assert "double-call" not in rows(page), "every impl repeats there, so none differs"
    page.select_option("#wire", "responses")
    page.select_option("#profile", "stock")
    columns = [entry.column("stock", "responses") for entry in shipped.entries]
    ran = [name for name in shipped.scenarios() if any(name in column for column in columns)]

    def outcomes(name):
        cells = (column[name] for column in columns if name in column)
        return {(c["verdict"], c["repeats"], has_a_note(c), charged_twice(c)) for c in cells}

    differing = [name for name in ran if len(outcomes(name)) > 1]
    page.reload()
    assert rows(page) == differing
    expect(page.locator("#count")).to_have_text(
        f"Showing {len(differing)} of {len(ran)} scenarios."
    )
    page.locator("#filters").get_by_text("Choose impls").click()
    page.get_by_role("checkbox", name="strands").check()
    expect(page.locator("#matrix thead")).not_to_contain_text("ag2")
    for _ in range(5):
        page.go_back()
    expect(page.locator("#show")).to_have_value("trouble")
    expect(page.locator("#matrix thead")).to_contain_text("ag2")
    assert rows(page) == usual


def test_findings_link_to_their_cells(visit, shipped):
    page, stated = visit("#findings"), findings(shipped)
    items = page.locator(".findings li")
    assert items.locator("span").all_text_contents() == [one.sentence for one in stated]
    for item, finding in zip(items.all(), stated, strict=True):
        if cells := [cell for cell in finding.cells(shipped) if cell["wire"] == "openai"]:
            item.get_by_role("link").click()
            expect(page.locator("#matrix a")).to_have_count(len(cells))
            expect(page.locator("#matrix a").first).to_be_in_viewport()
            page.go_back()
            expect(item).to_be_in_viewport()


def test_the_panes_show_the_impls_that_they_name_after_back_and_reload(visit, shipped):
    def expect_panes(*names):
        for side, name in zip(("left", "right"), names, strict=True):
            expect(page.locator(f"#{side}")).to_have_value(name)
            expect(page.locator(f"#{side}-name")).to_contain_text(name)
            file = entry_of(shipped, name).impl.folder / "agent.py"
            assert text_of(page.locator(f"#panes .{side}")) == file.read_text()

    page = visit("#beside")
    page.select_option("#left", "pydantic-ai")
    page.select_option("#right", "crewai")
    page.goto("about:blank")
    page.go_back()
    expect_panes("pydantic-ai", "crewai")
    page.go_back()
    expect_panes("pydantic-ai", "autogen")
    page.reload()
    expect_panes("pydantic-ai", "autogen")


def test_source_wraps_has_line_numbers_and_marks_its_differences(visit):
    page = visit("#beside?left=langgraph-graph&right=langgraph-prebuilt")
    added = page.locator("#panes ins", has_text="from langchain.agents import create_agent")
    expect(added).to_have_count(1)
    sign = added.evaluate("(line) => getComputedStyle(line, '::before').content")
    assert re.fullmatch(r'"\d+(" ")?\+"', sign)
    expect(page.locator("#panes del", has_text="import ToolNode")).to_have_count(1)
    assert "AsyncSqliteSaver" in text_of(page.locator("#panes .same .left"))
    numbers = page.locator("#panes .right .line").evaluate_all(
        "(lines) => lines.map((line) => Number(line.dataset.number))"
    )
    assert numbers == list(range(1, len(numbers) + 1))
    page.select_option("#what", "Request of turn 1, stock")
    page.select_option("#right", "crewai")
    expect(page.locator("#panes ins", has_text="Current Task")).to_have_count(1)
    for size in (WIDE, PHONE):
        page.set_viewport_size(size)
        assert page.locator("#panes, #panes .line").evaluate_all(OVERFLOWS) == 0
    page.select_option("#right", "langgraph-graph")
    expect(page.locator("#panes :is(ins, del)")).to_have_count(0)


@pytest.mark.parametrize("size", [WIDE, PHONE], ids=["wide", "phone"])
def test_a_timeline_opens_on_the_step_that_went_wrong(visit, size):
    page = visit(size=size)
    cell = open_cell(page, "crewai/stock/anthropic/kill-after-charge")
    wrong = cell.locator(".wrong")
    expect(wrong).to_be_focused()
    assert wrong.evaluate(IS_SEEN)
    assert cell.locator("h4").all_text_contents() == ["Turn 1", "Turn 2"]
    expect(wrong).to_contain_text("Agent's reply")
    expect(wrong).to_contain_text("did not give the passenger the receipt")
    receipt = cell.locator("[data-actor=receipt]")
    expect(receipt).to_contain_text("Receipt, from the database")
    expect(receipt).to_contain_text("The agent did not write it")
    expect(cell.locator("[data-actor=tool]").last).to_contain_text("price the change")
    side = cell.locator("[data-actor='side request']")
    assert (side.count() > 10, side.filter(visible=True).count()) == (True, 0)
    expect(cell.locator(".fold")).to_have_count(2)
    cell.locator(".fold summary").first.click()
    expect(side.first).to_be_visible()
    assert page.locator("#cell-body").evaluate_all(OVERFLOWS) == 0


def test_a_request_is_shown_as_it_was_sent(visit, shipped, tmp_path):
    entry = entry_of(shipped, "native")
    cell = entry.column("stock", "openai")["reference"]
    first = '{"temperature":1.0,"2":1e3,"1":12345678901234567890,"a":"\\u00e9, [x]: \\"},","a":[]}'
    sent = [first, first.removesuffix("}") + ',"new":0.50}']
    said, call = cell["evidence"][:2]
    replied = cell["evidence"][-1] | {"id": said["id"]}
    evidence = [said, *(call | {"request": body} for body in sent), replied]
    own = replace(entry, cells=[cell | {"evidence": evidence}])
    (file := tmp_path / "index.html").write_text(html(Sources([own], {})))
    page = visit(file=file)
    shown = open_cell(page, "native/stock/openai/reference")
    for step in shown.locator("[data-actor=model]").all():
        step.get_by_text("Request", exact=True).click()
    listings = shown.locator(".listing")
    expect(listings).to_have_count(2)
    assert listings.first.locator(".line").all_text_contents() == [
        "{\n",
        '  "temperature": 1.0,\n',
        '  "2": 1e3,\n',
        '  "1": 12345678901234567890,\n',
        '  "a": "\\u00e9, [x]: \\"},",\n',
        '  "a": []\n',
        "}\n",
    ]
    assert shown.locator("ins").all_text_contents() == ['  "new": 0.50\n']
    shown.get_by_role("button", name="Copy the exact text").last.click()
    expect(shown.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == sent[1]


def test_a_fix_is_whole_and_stands_only_where_the_fault_was(visit, shipped):
    page, entry = visit(), entry_of(shipped, "pydantic-ai")
    cell = open_cell(page, "pydantic-ai/stock/openai/two-messages-at-once")
    (fix,) = (fix for fix in whole_fixes(entry.impl) if "two-messages-at-once" in fix.names)
    shown = cell.get_by_role("region", name="The fix")
    assert shown.locator(".listing").all_text_contents() == [
        f"{fix.code}\n",
        f"{fix.registration}\n",
    ]
    assert " import " in fix.code
    expect(shown).not_to_contain_text("once.tool(")
    expect(cell.locator(".timeline :is(.wrong, .repeat):focus")).to_be_in_viewport()
    steps = cell.get_by_role("region", name="Reproduce it")
    expect(steps).to_contain_text("pip install -e .")
    expect(steps).to_contain_text(
        "compare check --impl pydantic-ai --profile stock --wire openai --scenario two-"
    )
    # A fix is marked for `empty-reply`, which goes wrong on one wire alone.
    for key, has_fix in {
        "stock/responses/empty-reply": True,
        "stock/openai/empty-reply": False,
        "hardened/openai/empty-reply": False,
        "hardened/responses/empty-reply": False,
    }.items():
        open_cell(page, f"pydantic-ai/{key}")
        expect(shown).to_have_count(int(has_fix))
    expect(cell).to_contain_text("The stock run had a fault here, and shows the fix")


@pytest.mark.parametrize("size", [WIDE, PHONE], ids=["wide", "phone"])
def test_every_column_and_its_name_stay_in_view(visit, shipped, size):
    page = visit("#behaviour?show=all", size)
    assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
    row = page.locator("#matrix tbody tr", has_text="same-call-index")
    row.evaluate("(row) => row.scrollIntoView({ block: 'center' })")
    names, cells = page.locator("#matrix thead span"), row.locator("a")
    assert names.count() > len(shipped.entries)
    assert cells.count() == len(shipped.entries) * len(PROFILES)
    for found in (names, cells):
        assert found.evaluate_all(f"(all) => all.every({IS_SEEN})")
    assert page.locator("#matrix td").evaluate_all(OVERFLOWS) == 0
    box = page.locator("#wires .scroll")
    box.evaluate("(box) => { box.scrollIntoView(); box.scrollTo(1e4, 1e4) }")
    assert box.locator("thead th").first.evaluate(IS_SEEN)
    assert box.locator("tbody th").first.evaluate(IS_SEEN)


@pytest.mark.parametrize("size", [WIDE, PHONE], ids=["wide", "phone"])
def test_keyboard_focus_is_never_hidden(visit, size):
    page = visit("#behaviour", size)
    focused = page.locator(":focus")
    page.locator("#matrix a").last.focus()
    for _ in range(16):
        page.keyboard.press("ArrowUp")
        assert page.evaluate(f"({IS_SEEN})(document.activeElement)")
    page.keyboard.press("ArrowLeft")
    label = focused.get_attribute("aria-label")
    impl, profile, name = label.partition(":")[0].split()
    page.keyboard.press("Enter")
    expect(page.locator("#cell-title")).to_contain_text(f"{name} {impl}, {profile}")
    page.keyboard.press("Escape")
    expect(focused).to_have_attribute("aria-label", label)
    expect(page.locator('#matrix [tabindex="0"]')).to_have_count(1)
    expect(page).to_have_url(re.compile("#behaviour$"))
    page.locator("#wires table a").last.focus()
    for _ in range(30):
        page.keyboard.press("Shift+Tab")
        seen = "document.elementFromPoint(r.x + 3, r.y + r.height / 2) === document.activeElement"
        assert page.evaluate(f"((r) => {seen})(document.activeElement.getClientRects()[0])")


def test_alt_left_is_left_to_the_browser(visit):
    page = visit("#behaviour")
    page.locator("#matrix a").nth(3).focus()
    is_taken = """(altKey) => !document.activeElement.dispatchEvent(new KeyboardEvent(
        "keydown", { key: "ArrowLeft", altKey, bubbles: true, cancelable: true }))"""
    assert not page.evaluate(is_taken, True)
    expect(page.locator("#matrix a").nth(3)).to_be_focused()
    assert page.evaluate(is_taken, False)
    expect(page.locator("#matrix a").nth(2)).to_be_focused()


def test_the_wires_lead_to_the_cells_that_differ(visit):
    page = visit("#protocols")
    expect(page.locator("#wire-scores thead")).to_contain_text("On responses")
    page.locator("#wires").get_by_role("link", name="fail on responses").first.click()
    expect(page.locator("#cell-title")).to_contain_text("responses wire")
    expect(page.locator("#cell .verdict")).to_contain_text("It failed")


def test_the_durable_table_has_a_section(visit, shipped):
    table, page = durable(shipped), visit("#durability")
    assert page.locator("#durability thead th").all_text_contents() == list(table.headers)
    expect(page.locator("#durability tbody tr")).to_have_count(len(table.rows))


def test_the_sweep_is_a_picture_whose_failures_open(visit, shipped, tmp_path):
    entry = entry_of(shipped, "native")
    runs = [run for run in shipped.swept if run["impl"] == "native" and "payments" not in run]
    runs = [run | {"verdict": "pass", "repeats": 0} for run in runs if run["profile"] == "hardened"]
    runs[0] |= {"verdict": "fail", "reason": "It broke."}
    runs[1] |= {"repeats": 1}
    sources = Sources([replace(entry, cells=entry.cells[:1])], {"sweep": {"results": runs}})
    (file := tmp_path / "index.html").write_text(html(sources))
    page = visit("#swept", file=file)
    expect(page.locator(".swept")).to_have_count(2)
    paths = page.locator(".swept .passed").evaluate_all(
        "(paths) => paths.map((path) => path.getAttribute('d')).join('')"
    )
    assert (paths.count("z"), page.locator(".swept .repeat").count()) == (len(runs) - 2, 1)
    expect(page.locator(".swept").first).to_contain_text("take the payment")
    page.locator(".swept .failed").click()
    expect(page.locator("#cell .verdict")).to_contain_text("It broke.")
    expect(page.locator("#cell")).to_contain_text("--sweep --fault kill --scenario reference")


def test_timings_show_their_ties_and_whole_units(visit, shipped, tmp_path):
    def level(row):
        return row | {"median": 5.0, "ci95": [4.0, 6.0]}

    bench = shipped.documents["bench"]
    levelled = {"bench": bench | {"results": [level(row) for row in bench["results"]]}}
    entries = [replace(entry, cells=entry.cells[:1], impl=None) for entry in shipped.entries]
    (file := tmp_path / "index.html").write_text(html(Sources(entries, levelled)))
    page = visit(file=file)
    for place in ("#warm", "#cold", "#history", "#tools", "#throughput"):
        expect(page.locator(f"{place} tbody")).to_contain_text("≈a")
        expect(page.locator(f"{place} .note")).to_contain_text("≈ marks a tie")
    plots = page.locator(".plot").all_text_contents()
    assert plots and all("≈a" in plot for plot in plots)
    expect(page.locator("#requests thead")).to_contain_text("USD per 1,000 conversations")


def test_markup_stays_text(visit):
    page = visit("#behaviour?wire=anthropic", PHONE)
    page.get_by_label("sound stock markup: fail").click()
    cell = page.locator("#cell")
    for actor in ("passenger", "agent"):
        expect(cell.locator(f"[data-actor={actor}]")).to_contain_text(MARKUP)
    assert (page.locator("img").count(), cell.locator("a:not([href^='#'])").count()) == (0, 0)
    assert page.title() == "Which agent framework?"


def test_a_formula_stays_text_in_the_csv_and_markup_in_the_markdown(site):
    with (site / "check.csv").open(encoding="utf-8-sig", newline="") as file:
        titles = {row["title"] for row in csv.DictReader(file) if row["scenario"] == "markup"}
    assert titles == {f"'{FORMULA}"}
    assert r"\<i\>\|absent" in (site / "report.md").read_text()


def test_the_page_is_at_most_8_mb(site):
    assert (site / "index.html").stat().st_size <= 8_000_000


def test_whichever_you_pick_has_the_recipes_and_each_hardening(visit, shipped):
    page = visit("#whichever")
    expect(page.locator("#recipes pre:visible")).to_contain_text("once.tool(")
    expect(page.locator("#recipes .recipe")).to_have_count(3)
    links = page.locator("#hardenings a")
    assert set(links.all_text_contents()) == {entry.name for entry in shipped.entries}
    links.filter(has_text="strands").click()
    expect(page.locator("#left-name")).to_have_text("strands hardening.py")
    expect(page.locator("#left-name")).to_be_in_viewport()
    file = entry_of(shipped, "strands").impl.folder / "hardening.py"
    assert text_of(page.locator("#panes .listing:visible")) == file.read_text()


def test_a_tables_wire_is_told_on_the_page(visit):
    page = visit("#cost")
    for place in ("#scoreboard", "#requests", "#warm", "#durable"):
        expect(page.locator(f"{place} .note")).to_contain_text(re.compile(r"n the \w+ wire"))
    expect(page.locator("#wire-tokens thead")).to_contain_text("On anthropic")


def test_the_filter_says_when_a_link_chose_the_rows_and_the_matrix_comes_back_whole(visit):
    page = visit("#whichever")
    shown = page.locator("#show option:checked")
    for whole in (
        lambda: page.get_by_role("link", name="Show them all").click(),
        lambda: page.locator("body > nav").get_by_text("Behaviour").click(),
        lambda: page.select_option("#show", "all"),
    ):
        page.locator("#whichever").get_by_role("link", name="keep-alive").click()
        assert rows(page) == ["keep-alive"]
        expect(shown).to_have_text("Those that the link named")
        whole()
        expect(shown).to_have_text("All")
        expect(page.locator("#count")).to_have_text(re.compile(r"Showing (\d+) of \1 "))


def test_back_from_a_scenarios_link_returns_to_that_link(visit):
    page = visit("#whichever")
    link = page.locator("#whichever").get_by_role("link", name="keep-alive")
    link.press("Enter")
    expect(page.locator("#filters")).to_be_focused()
    page.go_back()
    expect(link).to_be_focused()
    expect(link).to_be_in_viewport()


@pytest.mark.parametrize(
    ("cell", "place"),
    [
        ("crewai/stock/openai/approval-raises", "[aria-label^='crewai stock approval-raises']"),
        ("crewai/stock/responses/reference", "#behaviour"),
    ],
    ids=["its cell", "the section, if the filter hides the cell"],
)
def test_escape_from_a_shared_link_lands_on(visit, cell, place):
    page = visit(f"#behaviour?cell={cell}")
    expect(page.locator("#cell-parts")).to_contain_text("Reproduce it")
    page.keyboard.press("Escape")
    expect(page.locator(place)).to_be_focused()
    expect(page.locator(place)).to_be_in_viewport()


def test_cells_and_buttons_are_big_enough_for_a_finger(visit):
    page = visit("#behaviour?show=all&only=reference", PHONE)
    open_cell(page, "native/stock/openai/reference")
    targets = page.locator(":is(#matrix a, button, select, summary, body > nav a):visible")
    heights = targets.evaluate_all("(all) => all.map((one) => one.getBoundingClientRect().height)")
    assert len(heights) > 20
    assert min(heights) >= 44


def test_it_says_which_project_to_clone(visit):
    expect(visit().locator("#install")).to_contain_text("a clone of the compare repository")


def test_the_cells_of_a_lost_reply_and_a_kill_offer_the_recipe(visit, shipped, tmp_path):
    entry = entry_of(shipped, "pydantic-ai")
    sound = entry.column("stock", "openai")["reference"]
    twice = {"verdict": "fail", "findings": [{"code": "charged_twice", "verdict": "fail"}]}
    faults = {"lost-reply": {"repeats": 1}, "kill-after-charge": {"repeats": 1}}
    faults |= {"lookup-kill": twice}
    cells = [sound | {"scenario": name} | fault for name, fault in faults.items()]
    cells += [sound | {"scenario": name, "profile": "hardened"} for name in faults]
    (file := tmp_path / "index.html").write_text(html(Sources([replace(entry, cells=cells)], {})))
    page = visit(file=file)
    expect(page.get_by_label("stock lookup-kill: charged twice")).to_have_text("twice")
    for name in faults:
        recipe = open_cell(page, f"pydantic-ai/stock/openai/{name}").get_by_label("The fix")
        expect(recipe).to_contain_text("from pydantic_ai")
        assert ("lookup=" in recipe.text_content()) == (name == "lookup-kill")
    recipe.get_by_role("link", name="hardening.py").click()
    expect(page.locator("#cell")).to_be_hidden()
    expect(page.locator("#panes")).to_contain_text("guarded(setup)")


def test_links_focus_and_recipes_work_in_firefox_on_a_phone(site, tmp_path):
    address = (site / "index.html").as_uri()
    link = "[...document.querySelectorAll('#whichever a')].find((a) => a.text === 'keep-alive')"
    shown = "document.querySelector('#show option:checked').text"
    parts = "document.querySelector('#cell-body').textContent"
    with firefox.open_page(tmp_path) as page:
        page.go(f"{address}#behaviour?cell=crewai/stock/openai/lookup-lost-reply", PHONE)
        page.until(f"{parts}.includes('Reproduce it')")
        assert "once.tool(" in page.evaluate(parts)
        page.press("Escape")
        page.until("document.activeElement.ariaLabel?.startsWith('crewai stock lookup-lost-reply')")
        assert page.evaluate("document.activeElement.getBoundingClientRect().height") >= 44

        page.go(f"{address}#whichever", PHONE)
        page.evaluate(f"{link}.focus()")
        page.press("Enter")
        page.until(f"{shown} === 'Those that the link named'")
        page.evaluate("history.back()")
        page.until(f"document.activeElement === {link}")
        page.go(f"{address}#behaviour?show=all", PHONE)
        page.until(f"{shown} === 'All'")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert page.errors == []


def test_an_impl_with_no_results_is_named(cli, miniature, tmp_path):
    done = cli("report", "--impl", miniature(name="unmeasured"), "--out", tmp_path)
    assert done.returncode == 2
    assert "no results for unmeasured" in done.stderr
