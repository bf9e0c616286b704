import contextlib
import re
import signal
import subprocess
import sys
from importlib.util import find_spec

import psutil
import pytest
from playwright.sync_api import expect

from compare.shared.spec import MAX_MESSAGE_CHARS, REFERENCE_CASE
from tests.browser import open_page

MARKUP = "<img src=/x><b>b</b> **c** [d](/e) ${7*7} {{7}} $$f$$ &amp;"
PARROT = """
import asyncio
import agent
class Parrot(agent.Agent):
    async def answer(self, thread, message):
        if "<img" not in message:
            return await super().answer(thread, message)
        self.setup.show(message)
        await asyncio.Event().wait()
"""


@contextlib.contextmanager
def serving(*arguments):
    command = [sys.executable, "-m", "compare", "ui", "--port", "0", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as server:
        try:
            yield server, server.stdout.readline().strip()
        finally:
            server.terminate()


def send(page, message):
    page.get_by_placeholder("Write in").fill(message)
    page.get_by_role("button", name="Send", exact=True).click()


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("gradio"), reason="the ui extra is not installed")
def test_a_flight_change_side_by_side(miniature):
    parrot = miniature(name="parrot")
    (parrot / "hardening.py").write_text(PARROT)
    expect.set_options(timeout=60_000)
    with (
        open_page() as page,
        serving("--impl", miniature(), "--impl", parrot, "--payments", "blind") as (server, origin),
    ):
        requested = []
        page.context.on("request", lambda request: requested.append(request.url))
        page.goto(origin)
        left, right = (page.get_by_label(f"{name}, hardened") for name in ("sound", "parrot"))
        expect(right).to_contain_text("stand-in model")
        expect(page.get_by_label("Payment service")).to_have_value(
            "Can charge twice; cannot be asked"
        )

        send(page, " ")
        expect(page.locator(".notice")).to_contain_text("The message is empty")
        send(page, "x" * (MAX_MESSAGE_CHARS + 1))
        expect(page.locator(".notice")).to_contain_text("the limit is 100,000")

        send(page, REFERENCE_CASE[0])
        confirm = page.get_by_role("button", name="Confirm USD 130 for FL305")
        expect(confirm).to_have_count(2)
        left.get_by_text('consultar_reserva(pnr="SCL-BOG-001")').click()
        expect(left.get_by_text("precio_pagado_usd")).to_be_visible()
        expect(left.locator(".sources")).to_contain_text("§")
        expect(left.locator(".figures")).to_have_text(re.compile(r"\d LLM calls · .+ ms \(stand"))
        confirm.first.click()
        expect(left.locator(".receipt")).to_contain_text("USD 130 paid, SCL-BOG-001 is on FL305")
        expect(confirm).to_have_count(1)
        page.get_by_role("button", name="Decline USD 130 for FL305").click()
        expect(right.locator(".figures")).to_have_count(2)
        expect(confirm).to_have_count(0)
        expect(right.locator(".receipt")).to_have_count(0)

        # The first visitor's booking has moved. The second's has not.
        other = page.context.new_page()
        other.goto(origin)
        expect(other.get_by_text("No messages yet")).to_have_count(2)
        other.get_by_role("button", name="Try: Quiero").click()
        expect(other.get_by_role("button", name="Confirm USD 130")).to_have_count(2)
        expect(other.locator(".passenger")).to_have_text([REFERENCE_CASE[0]] * 2)
        expect(other.locator(".explanation").first).to_contain_text("compare ui --rag")
        send(other, "How much luggage can I bring?")
        expect(other.locator(".hint")).to_contain_text(["compare ui --rag"] * 2)

        # The parrot never ends this turn, so its words can only have come by streaming.
        send(page, MARKUP)
        expect(right.locator(".agent").last).to_have_text(MARKUP)
        expect(right.locator(".passenger").last).to_have_text(MARKUP)
        expect(page.locator(".agent *, .passenger *")).to_have_count(0)

        assert requested
        assert [url for url in requested if not url.startswith(f"{origin}/")] == []

        children = psutil.Process(server.pid).children(recursive=True)
        workers = [child for child in children if "python" in child.name()]  # Not the watcher.
        assert len(workers) >= 4  # One for each side of each visitor.
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == 130
        assert "Traceback" not in server.stderr.read()
        assert not any(worker.is_running() for worker in workers)
