"""What a visitor does on the page, in a browser. The tests share one server."""

from importlib.util import find_spec

import pytest
from playwright.sync_api import expect

from compare.shared.spec import MAX_MESSAGE_CHARS
from tests.browser import open_page
from tests.ui.test_page import send, serving

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not find_spec("gradio"), reason="the ui extra is not installed"),
]


@pytest.fixture(scope="module")
def site():
    expect.set_options(timeout=60_000)
    with open_page() as page, serving("--impl", "native", "--rag") as (_, origin):
        yield page, origin


@pytest.fixture
def page(site):
    page, origin = site
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(origin)
    page.evaluate("sessionStorage.clear()")
    page.reload()
    expect(page.get_by_text("No messages yet")).to_be_visible()
    return page


def say(page, message):
    turns = page.locator(".figures").count()
    send(page, message)
    expect(page.locator(".figures")).to_have_count(turns + 1)


def ask(page):
    page.get_by_role("button", name="Try: I want to change").click()
    expect(page.locator(".offer")).to_contain_text("FL305")


def choose(page, label, value):
    page.get_by_label(label, exact=True).click()
    page.get_by_role("option", name=value).click()


def test_confirm_pays_after_a_day_without_flights(page):
    ask(page)
    say(page, "What about June 20?")
    expect(page.locator(".offer")).to_have_count(1)
    page.get_by_role("button", name="Confirm USD 130 for FL305").click()
    expect(page.locator(".receipt")).to_contain_text("is on FL305")
    expect(page.locator(".agent").last).to_contain_text("Change confirmed")
    expect(page.locator(".closed")).to_contain_text("Offer paid")
    expect(page.locator(".offer")).to_have_count(0)


def test_choosing_among_flights_and_declining(page):
    ask(page)
    say(page, "Can I get the morning flight?")
    expect(page.locator(".offer")).to_contain_text("FL301")
    say(page, "Do you have anything on the 18th?")
    say(page, "the 16:00 one")
    expect(page.locator(".offer")).to_contain_text("FL315, 2026-06-18 16:00")
    expect(page.get_by_text("_rag(")).to_have_count(0)
    page.get_by_role("button", name="Decline USD 110 for FL315").click()
    expect(page.locator(".closed b")).to_have_text(["Offer replaced"] * 2 + ["Offer declined"])
    say(page, "Don't change SCL-BOG-001 to June 17, just tell me the fee")
    expect(page.locator(".agent").last).to_contain_text("I am a script")
    expect(page.locator(".offer")).to_have_count(0)


def test_text_typed_just_after_a_double_enter_stays(page):
    box = page.get_by_placeholder("Write in")
    box.press_sequentially("Hello\n\nand then")
    expect(page.locator(".figures")).to_have_count(1)
    expect(page.locator(".passenger")).to_have_text(["Hello"])
    expect(box).to_have_value("and then")
    expect(page.locator(".notice")).to_have_count(0)
    box.press("Enter")
    expect(page.locator(".passenger")).to_have_text(["Hello", "and then"])


def test_a_refused_message_is_given_back(page):
    for _ in range(2):
        send(page, "x" * (MAX_MESSAGE_CHARS + 1))
        expect(page.locator(".notice")).to_contain_text("the limit is 100,000")
        expect(page.get_by_placeholder("Write in")).to_have_value("x" * (MAX_MESSAGE_CHARS + 1))


def test_only_a_choice_that_changes_a_side_starts_afresh(page):
    ask(page)
    choose(page, "Second profile", "stock")
    say(page, "yes")
    expect(page.locator(".receipt")).to_have_count(1)
    choose(page, "Profile", "stock")
    expect(page.get_by_label("native, stock")).to_contain_text("No messages yet")


def confirm_both(page):
    confirm = page.get_by_role("button", name="Confirm USD 130 for FL305")
    for left in (2, 1):
        expect(confirm).to_have_count(left)
        confirm.first.press("Enter")
    expect(page.locator(".figures")).to_have_count(4)


@pytest.mark.parametrize(
    ("fault", "told"), [("Lose the reply", "was lost"), ("Kill the worker", "was killed")]
)
def test_stock_charges_twice_beside_hardened(page, fault, told):
    expect(page.locator(".explanation").first).to_contain_text("Hardened adds")
    page.get_by_role("button", name="Show the double charge").click()
    expect(page.locator(".offer")).to_have_count(2)
    choose(page, "At a payment", fault)
    confirm_both(page)
    stock, hardened = page.get_by_label("native, stock"), page.get_by_label("native, hardened")
    expect(stock.locator(".ledger")).to_contain_text("2 charges, USD 260. The same change was")
    expect(hardened.locator(".ledger b")).to_have_text("Ledger: 1 charge, USD 130")
    expect(page.locator(".repeats")).to_have_count(1)
    for side in (stock, hardened):
        expect(side.locator(".fault").first).to_contain_text(told)
    page.reload()
    expect(page.locator(".charge")).to_have_count(3)
    expect(page.get_by_label("At a payment")).to_have_value(fault)

    choose(page, "Payment service", "Never charges twice")
    expect(page.get_by_text("No messages yet")).to_have_count(2)
    page.get_by_role("button", name="Try: I want to change").click()
    confirm_both(page)
    expect(page.locator(".ledger b")).to_have_text(["Ledger: 1 charge, USD 130"] * 2)


def test_days_and_flights_are_buttons_and_the_keyboard_keeps_its_focus(page):
    expect(page.locator(".intro p")).to_contain_text("Today is Wednesday, June 10, 2026")
    box = page.get_by_placeholder("Write in")
    ask(page)
    say(page, "the 18th? The 17th is too early")
    expect(page.locator(".agent").last).to_contain_text("Which day do you want?")
    box.fill("a draft")
    page.get_by_role("button", name="Thu Jun 18").click()
    expect(page.locator(".offer")).to_contain_text("FL315")
    page.get_by_role("button", name="FL311 at").press("Enter")
    expect(page.locator(".offer")).to_contain_text("FL311")
    expect(box).to_be_focused()
    page.get_by_role("button", name="Confirm USD").press("Space")
    expect(page.locator(".receipt")).to_contain_text("is on FL311")
    expect(box).to_be_focused()
    expect(box).to_have_value("a draft")


def test_a_duplicated_tab_has_a_conversation_of_its_own(page):
    ask(page)
    say(page, "yes")
    with page.expect_popup() as opened:  # Like "Duplicate", this copies the tab's storage.
        page.evaluate("void open(location.href)")
    copy = opened.value
    expect(copy.get_by_text("No messages yet")).to_be_visible()
    say(copy, "Hello")
    copy.get_by_role("button", name="New conversation").click()
    expect(copy.get_by_text("No messages yet")).to_be_visible()
    copy.close()
    page.reload()
    expect(page.locator(".receipt")).to_contain_text("is on FL305")


def test_a_yes_sent_during_a_cut_comes_back_and_pays_once(page):
    ask(page)
    box = page.get_by_placeholder("Write in")
    with page.expect_event("load", timeout=60_000):
        page.context.set_offline(True)
        send(page, "yes")
        expect(page.get_by_text("Connection to the server was lost")).to_be_visible()
        page.context.set_offline(False)
    expect(page.locator(".notice")).to_contain_text("did not reach the agent")
    expect(box).to_have_value("yes")
    expect(page.locator(".ledger")).to_contain_text("0 charges")

    # This time it arrives, and the cut takes the answer.
    page.route("**/queue/data*", lambda route: route.abort())
    with page.expect_response("**/queue/join*"):
        box.press("Enter")
    page.wait_for_timeout(500)
    page.unroute("**/queue/data*")
    page.reload()
    expect(page.locator(".receipt")).to_have_count(1)
    expect(page.locator(".ledger")).to_contain_text("1 charge,")
    expect(box).to_have_value("")
    expect(page.locator(".notice")).to_have_count(0)


@pytest.mark.parametrize("second", ["(none)", "native"])
def test_a_phone_shows_the_box_and_both_examples_at_once(page, second):
    choose(page, "Second impl", second)
    expect(page.locator(".side")).to_have_count(1 + (second == "native"))
    page.set_viewport_size({"width": 375, "height": 667})
    page.evaluate("scrollTo(0, 0)")
    expect(page.get_by_placeholder("Write in")).to_be_in_viewport(ratio=1)
    assert page.locator(".explanation").first.bounding_box()["width"] > 300
    for example in ("Try: Quiero", "Try: I want"):
        expect(page.get_by_role("button", name=example)).to_be_in_viewport(ratio=1)


def test_a_passage_in_spanish_is_said_to_be(page):
    say(page, "How much luggage can I bring?")
    expect(page.locator(".agent")).to_contain_text("The document is in Spanish")
    expect(page.get_by_text("compare ui --rag")).to_have_count(0)


def test_a_network_cut_keeps_the_conversation_and_its_receipt(page):
    choose(page, "Profile", "stock")
    expect(page.get_by_label("native, stock")).to_be_visible()
    ask(page)
    say(page, "yes")
    with page.expect_event("load", timeout=60_000):  # Gradio reloads once it is back.
        page.context.set_offline(True)
        send(page, "Thanks")
        expect(page.get_by_text("Connection to the server was lost")).to_be_visible()
        page.context.set_offline(False)
    expect(page.locator(".receipt")).to_contain_text("is on FL305")
    expect(page.get_by_label("Profile", exact=True)).to_have_value("stock")
    expect(page.get_by_placeholder("Write in")).to_have_value("Thanks")
    say(page, "yes")
    expect(page.locator(".agent").last).to_contain_text("already done")
    page.get_by_role("button", name="New conversation").click()
    expect(page.get_by_text("No messages yet")).to_be_visible()


@pytest.mark.parametrize("width", [375, 1280])
def test_no_other_button_moves_under_a_finger_on_decline(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    ask(page)
    decline = page.get_by_role("button", name="Decline")
    decline.scroll_into_view_if_needed()
    box = decline.bounding_box()
    finger = [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]
    page.mouse.click(*finger)
    expect(page.locator(".closed")).to_contain_text("Offer declined")
    under = page.evaluate("([x, y]) => document.elementFromPoint(x, y).innerText", finger)
    assert under.strip() == "Decline"
    expect(decline).to_be_disabled()


def test_the_second_half_of_a_double_tap_presses_nothing(page):
    ask(page)
    page.get_by_role("button", name="Try: Quiero").click()
    expect(page.locator(".figures")).to_have_count(2)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    say(page, "Hello")
    expect(page.locator(".passenger")).to_contain_text(["I want", "Quiero", "Hello"])
    expect(page.locator(".passenger")).to_have_count(3)
