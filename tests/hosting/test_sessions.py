import asyncio

from compare.core.evidence.messages import Completion, Text, ToolCall
from compare.core.system import paths
from compare.core.wire.standin import StandIn
from compare.lab.airline.desk import AirlineDesk
from compare.lab.hosting.host import Host
from compare.lab.hosting.session import Session
from compare.lab.hosting.workers import Worker
from compare.lab.impls.folders import load_impl
from compare.lab.impls.variant import Variant
from compare.shared.airline.catalog import load_catalog
from compare.shared.airline.desk import Airline
from compare.shared.protocol import Limits


async def say_at_once(folder, responder, messages):
    variant = Variant(limits=Limits(model_calls=1))
    desk = AirlineDesk(Airline(load_catalog(paths.DATOS)))
    async with (
        Host() as host,
        Worker(load_impl(folder), variant) as worker,
        Session(host, worker, variant, desk, StandIn(responder)) as session,
    ):
        return await asyncio.gather(*(session.say(f"t{i}", m) for i, m in enumerate(messages)))


async def test_a_turn_that_never_stops_calling_is_ended(miniature):
    async def loop(prompt):
        await asyncio.sleep(0.02)
        return Completion((ToolCall("", "consultar_reserva", {"pnr": "X"}),), "tool_use")

    (replied,) = await say_at_once(miniature("HasNoStepLimit"), loop, ["hola"])
    assert "model calls in one turn" in replied.error


async def test_a_slow_turn_is_not_blamed_for_the_calls_of_other_threads(miniature):
    async def answer(prompt):
        await asyncio.sleep(1.5 * (prompt.messages[0].parts[0].text == "slow"))
        return Completion((Text("ok"),), "end")

    replies = await say_at_once(miniature(), answer, ["slow", *["quick"] * 20])
    assert {replied.error for replied in replies} == {None}
