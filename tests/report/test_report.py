import csv
import json
import os

import pytest
from playwright.sync_api import expect

from tests.browser import open_page

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("report")]
MARKUP = "</script><img src=x onerror=\"document.title='run'\"><b>bold</b>"
FORMULA = "=HYPERLINK(1)"


@pytest.fixture(scope="module")
def own_report(cli, miniature, tmp_path_factory):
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


@pytest.fixture
def page(own_report):
    with open_page(offline=True) as page:
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((own_report / "index.html").as_uri())
        yield page
    assert errors == []
    assert [url for url in requests if not url.startswith(("file:", "data:", "blob:"))] == []


def test_a_failing_cell_opens_its_timeline_requests_fix_and_command(page):
    page.get_by_label("crewai stock approval-raises: fail").first.click()
    cell = page.get_by_role("dialog")
    expect(cell).to_contain_text("had not said yes")
    expect(cell).to_contain_text("except HookAborted")
    expect(cell).to_contain_text("compare check --impl crewai --profile stock")
    expect(cell.locator("[data-actor=ledger]")).to_contain_text("charged")
    cell.get_by_text("Request", exact=True).first.click()
    expect(cell.locator("details[open] pre")).to_contain_text('"name": "consultar_reserva"')


def test_the_matrix_works_by_keyboard(page):
    page.locator('.matrix [tabindex="0"]').first.focus()
    first = page.evaluate("document.activeElement.dataset.scenario")
    for key in ("ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("dialog")).to_contain_text("hardened")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert page.evaluate("document.activeElement.dataset.scenario") not in (None, first)


def test_two_impls_stand_side_by_side(page):
    page.select_option("#left", "pydantic-ai")
    page.select_option("#right", "crewai")
    expect(page.locator("#left-text")).to_contain_text("DeferredToolRequests")
    page.select_option("#what", "Request of turn 1, stock")
    expect(page.locator("#right-text")).to_contain_text("Current Task")


def test_markup_stays_text_and_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.get_by_label("sound stock markup: fail").first.click()
    cell = page.get_by_role("dialog")
    for actor in ("passenger", "agent"):
        expect(cell.locator(f"[data-actor={actor}]")).to_contain_text(MARKUP)
    assert (page.locator("img").count(), cell.locator("a").count()) == (0, 0)
    assert page.title() == "Which agent framework?"


def test_a_formula_stays_text_in_the_csv_and_markup_in_the_markdown(own_report):
    with (own_report / "check.csv").open(encoding="utf-8-sig", newline="") as file:
        titles = {row["title"] for row in csv.DictReader(file) if row["scenario"] == "markup"}
    assert titles == {f"'{FORMULA}"}
    assert r"\<i\>\|absent" in (own_report / "report.md").read_text()


def test_an_impl_with_no_results_is_named(cli, miniature, tmp_path):
    done = cli("report", "--impl", miniature(name="unmeasured"), "--out", tmp_path)
    assert done.returncode == 2
    assert "no results for unmeasured" in done.stderr
