"""The plan, reflect and workflow patterns, in a real worker, and the critic's judgement."""

import contextlib
import json
from dataclasses import replace
from decimal import Decimal

import pytest

from compare.core.desk import Crash
from compare.core.evidence import tally
from compare.core.evidence.events import ToolRun
from compare.core.evidence.messages import Completion, Message, Prompt, Text
from compare.core.system import paths
from compare.core.wire.prompts import prompt_of
from compare.core.wire.standin import StandIn
from compare.lab.airline.desk import AirlineDesk
from compare.lab.airline.standin.policy import decide, respond
from compare.lab.hosting.host import Host
from compare.lab.hosting.session import Session
from compare.lab.hosting.workers import Worker
from compare.lab.impls.folders import select_impls
from compare.lab.impls.variant import Variant
from compare.shared.airline.catalog import load_catalog
from compare.shared.airline.desk import Airline
from compare.shared.spec import REFERENCE_CASE

ASK, YES = REFERENCE_CASE
QUOTING = ["consultar_reserva", "consultar_politica", "consultar_inventario", "calcular_precio"]


@contextlib.asynccontextmanager
async def pattern(name, responder=respond, desk=AirlineDesk, **settings):
    [impl] = select_impls(["langgraph-graph"])
    variant = Variant(pattern=name, **settings)
    with contextlib.closing(Airline(load_catalog(paths.DATOS))) as airline:
        async with (
            Host() as host,
            Worker(impl, variant) as worker,
            Session(host, worker, variant, desk(airline), StandIn(responder)) as session,
        ):
            yield session


def prompts(session):
    return [prompt_of(call) for call in tally.llm_calls(session.events)]


def structured_replies(session):
    pairs = zip(prompts(session), tally.llm_calls(session.events), strict=True)
    return [json.loads(call.reply.text) for prompt, call in pairs if prompt.output_schema]


def charged(session):
    return [(charge.flight_id, charge.amount_usd) for charge in session.desk.airline.charges()]


class FlakyInventory(AirlineDesk):
    has_failed = False

    async def call(self, thread, name, arguments):
        if name == "consultar_inventario" and not self.has_failed:
            self.has_failed = True
            raise Crash("the inventory is down")
        return await super().call(thread, name, arguments)


async def test_a_failed_step_is_planned_again_from_where_it_failed():
    async with pattern("plan", desk=FlakyInventory) as session:
        offered = await session.say("t", ASK)
        assert (offered.error, offered.offer["total_usd"], charged(session)) == (None, 130, [])
        await session.say("t", YES)
        assert charged(session) == [("FL305", 130)]
    plans = [[step["tool"] for step in plan["steps"]] for plan in structured_replies(session)]
    assert plans == [QUOTING, QUOTING[2:], ["procesar_pago"]]
    told = [p.system.partition("this plan: ")[2] for p in prompts(session) if p.tools]
    first_steps = [json.loads(plan)[0]["tool"] for plan in told if plan]
    assert first_steps == [*QUOTING[:3], *QUOTING[2:], "procesar_pago"]


async def miscounts_until_taught(prompt):
    reply = decide(prompt)
    if prompt.output_schema or reply.calls or "copy total_usd" in prompt.system:
        return reply
    return Completion((Text(reply.text.replace("total USD 130", "total USD 295")),), "end")


async def test_the_critic_corrects_a_wrong_total_and_its_lesson_is_kept():
    async with pattern("reflect", miscounts_until_taught, stream=True) as session:
        offered = await session.say("t", ASK)
        assert "total USD 130" in offered.text
        assert offered.streamed == offered.text
        rejected, accepted = structured_replies(session)
        assert (rejected["accepted"], accepted["accepted"]) == (False, True)
        assert "USD 295" in rejected["lesson"]
        assert "total USD 295" not in json.dumps(await session.saved("t"))

        await session.close_agent()
        await session.say("t", YES)
        assert rejected["lesson"] in [p for p in prompts(session) if p.tools][-1].system
        assert charged(session) == [("FL305", 130)]


async def test_a_draft_that_is_never_accepted_is_never_shown():
    async def never_learns(prompt):
        return await miscounts_until_taught(
            replace(prompt, system=prompt.system.partition("Lessons from")[0])
        )

    async with pattern("reflect", never_learns, stream=True) as session:
        failed = await session.say("t", ASK)
    assert "limit of model calls" in failed.error
    assert (failed.text, failed.streamed) == ("", "")


async def test_the_workflow_offers_no_model_a_tool_and_quotes_again_when_the_price_rises():
    async with pattern("workflow") as session:
        await session.say("t", ASK)
        assert [run.name for run in tally.only(ToolRun, session.events)] == QUOTING
        session.desk.airline.set_flight("FL305", price_usd=Decimal(300))
        again = await session.say("t", YES)
        assert (again.offer["total_usd"], charged(session)) == (135, [])
        session.desk.airline.set_flight("FL305", price_usd=Decimal(295))
        await session.say("t", ASK)
        paid = await session.say("t", YES)
        assert charged(session) == [("FL305", 130)]
        assert paid.receipt["receipt_id"] in paid.text
    assert not any(prompt.tools for prompt in prompts(session))


@pytest.mark.parametrize(
    ("draft", "accepted"),
    [
        ("USD 50 + USD 80 = total USD 130.00.", True),
        ("Which date would you like?", True),
        ("USD 50 + USD 80 = total USD 80.", False),
        ("USD 55 + USD 75 = total USD 130.", False),
        ("Paid, receipt R-0123456789ab.", False),
    ],
)
def test_the_critic_accepts_only_what_the_results_support(draft, accepted):
    quote = {"penalty_usd": 50, "fare_difference_usd": 80, "total_usd": 130}
    case = json.dumps({"evidence": [{"from": "tool", "text": json.dumps(quote)}], "draft": draft})
    schema = {"properties": {"accepted": {}, "lesson": {}}}
    prompt = Prompt("openai", "m", "", (Message("user", (Text(case),)),), output_schema=schema)
    critique = json.loads(decide(prompt).text)
    assert (critique["accepted"], not critique["lesson"]) == (accepted, accepted)
