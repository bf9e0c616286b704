import asyncio
import socket
import sys
from importlib.util import find_spec

import pytest

from compare.cli.commands.ui import command
from compare.lab.airline.setup import set_up
from compare.lab.extras.ui.lobby import Lobby, PageSettings
from compare.lab.extras.ui.transcript import render
from compare.lab.impls.folders import select_impls
from compare.lab.impls.variant import Variant
from compare.shared.errors import InputError
from compare.shared.spec import REFERENCE_CASE


def lobby_of(folder):
    return Lobby(select_impls([str(folder)]), set_up(Variant(stream=True)))


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


async def ask(lobby, visitor, message):
    lobby.enter(visitor, PageSettings(tuple((name, "hardened") for name in lobby.impls)))
    lobby.say(visitor, message)
    (side,) = lobby.sides(visitor)
    await until(lambda: not side.busy)
    return side


async def test_a_button_confirms_only_the_offer_that_it_shows(miniature):
    async with lobby_of(miniature()) as lobby:
        side = await ask(lobby, "ana", REFERENCE_CASE[0])
        old, _ = side.buttons()
        lobby.say("ana", "Prefiero el FL301")
        with pytest.raises(InputError, match="no longer stands"):
            lobby.press("ana", 0, old)
        with pytest.raises(InputError, match="still answering"):
            lobby.say("ana", "Sí")
        await until(lambda: not side.busy)
        with pytest.raises(InputError, match="no longer stands"):
            lobby.press("ana", 0, old)
        lobby.press("ana", 0, "Confirm USD 155 for FL301")
        await until(lambda: not side.busy)
        receipts = [turn.replied.receipt for turn in side.turns]
        assert [receipt["amount_usd"] for receipt in receipts if receipt] == [155]


async def test_leaving_ends_that_visitors_worker_and_no_other(miniature):
    async with lobby_of(miniature()) as lobby:
        worker = (await ask(lobby, "ana", "Hola")).worker
        other = (await ask(lobby, "luis", "Hola")).worker
        lobby.say("ana", REFERENCE_CASE[0])
        lobby.leave("ana")
        await until(lambda: not worker.alive)
        with pytest.raises(InputError, match="reload the page"):
            lobby.say("ana", "Hola")
        assert other.alive and other.generation == 1


async def test_a_message_that_arrives_twice_is_said_once(miniature):
    async with lobby_of(miniature()) as lobby:
        side = await ask(lobby, "ana", REFERENCE_CASE[0])
        for _ in range(2):
            lobby.say("ana", REFERENCE_CASE[1], "m1")
            await until(lambda: not side.busy)
        assert (len(side.turns), len(side.charges)) == (2, 1)


async def test_the_visit_that_has_been_quiet_longest_makes_room(miniature, monkeypatch):
    monkeypatch.setattr("compare.lab.extras.ui.lobby.MAX_VISITS", 2)
    async with lobby_of(miniature()) as lobby:
        for visitor in ("ana", "luis"):
            await ask(lobby, visitor, "Hola")
        lobby.say("ana", "Hola")
        await ask(lobby, "eva", "Hola")
        assert [bool(lobby.sides(name)) for name in ("ana", "luis", "eva")] == [True, False, True]


async def test_a_failed_turn_says_so(miniature):
    async with lobby_of(miniature("Dies")) as lobby:
        shown = render(await ask(lobby, "ana", "Hola"))
        assert "This turn failed." in shown and "the worker died" in shown


def test_without_gradio_it_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "gradio", None)
    with pytest.raises(InputError, match=r"pip install -e '\.\[ui\]'"):
        command()


@pytest.mark.skipif(not find_spec("gradio"), reason="the ui extra is not installed")
def test_a_port_in_use_is_refused():
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(InputError, match="choose another --port"),
    ):
        command(port=taken.getsockname()[1])
