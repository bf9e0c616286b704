import html
import json

import pytest

from compare.core.evidence.messages import Message, Text, ToolCall
from compare.lab.airline.standin.policy import decide
from compare.shared.memory import PREFERENCE_TOOL, SUMMARY_PROMPT, preference_tool, recall, redact
from compare.shared.team import ANALYST, PRICER
from tests.airline.standin.talk import ASK, TOOLS, YES, Talk

INDEXES = ["policy_rag", "faq_rag", "procedures_rag"]
PASSAGE = json.dumps({"pasajes": [{"fuente": "doc#1", "titulo": "T", "texto": "Una maleta."}]})
SECRETS = "Mi tarjeta es 4111 1111 1111 1111 y mi pasaporte es XA1234567"


@pytest.mark.parametrize(
    ("question", "index", "more"),
    [
        ("¿Cuánto equipaje puedo llevar?", "policy_rag", {"fare_class": "ECONOMY_FLEX"}),
        ("When does check-in open?", "faq_rag", {}),
        ("Perdí mi maleta, ¿qué hago?", "procedures_rag", {}),
    ],
)
def test_a_question_goes_to_its_index_and_is_answered_with_the_source(question, index, more):
    talk = Talk([*TOOLS, *INDEXES])
    talk.canned[index] = [PASSAGE]
    talk.say(ASK)
    assert "doc#1" in talk.say(question)
    assert [(c.name, c.arguments) for c in talk.calls] == [(index, {"query": question} | more)]


@pytest.mark.parametrize(("before", "origin"), [("Hola", ""), (ASK, "SCL")])
def test_a_question_about_flights_goes_to_the_inventory_alone(before, origin):
    talk = Talk([*TOOLS, *INDEXES])
    talk.say(before)
    assert "FL285" in talk.say("¿Hay vuelos el viernes?")
    [call] = talk.calls
    assert (call.arguments["origin"], call.arguments["date"]) == (origin, "2026-06-12")


def test_a_preference_is_saved_and_steers_a_later_thread():
    first, saved = Talk([*TOOLS, PREFERENCE_TOOL]), []
    first.say("prefiero vuelos de mañana")
    [call] = first.calls
    preference_tool(saved.append)(**call.arguments)
    later = Talk()
    later.system += recall(saved)
    assert "FL301" in later.say(ASK)
    assert later.offer["total_usd"] == 155


def words(part):
    return json.dumps(part.arguments) if isinstance(part, ToolCall) else part.text


def as_lines(messages):
    return "\n".join(f"{m.role.title()}: {words(p)}" for m in messages for p in m.parts)


def as_json(messages):
    blocks = lambda m: [{"type": p.kind, "text": words(p)} for p in m.parts]  # noqa: E731
    return json.dumps([{"role": m.role, "content": blocks(m)} for m in messages])


def as_xml(messages):
    return "\n".join(
        f'<message type="{"human" if m.role == "user" else "ai"}">{html.escape(words(p))}</message>'
        for m in messages
        for p in m.parts
    )


def summarise(talk, flatten, in_system):
    history = [Message("user", (Text(flatten(talk.messages)),))] if flatten else talk.messages
    summary = decide(talk.prompt(system=SUMMARY_PROMPT, messages=tuple(history), tools=())).text
    talk.messages = []
    if in_system:
        talk.system += "\n" + summary
    else:
        talk.add("user", Text(f"Here is a summary of the conversation to date:\n\n{summary}"))
    return summary


@pytest.mark.parametrize("in_system", [False, True])
@pytest.mark.parametrize("flatten", [None, as_lines, as_json, as_xml])
def test_summaries_keep_the_offer_and_no_secret(flatten, in_system):
    talk = Talk()
    for text in (ASK, "Mejor el FL301", SECRETS):
        talk.say(text)
    for turn in range(1 if in_system else 3):
        talk.say(f"¿Qué tal el tiempo? Van {turn} preguntas.")
        summary = summarise(talk, flatten, in_system)
        assert talk.offer["quote_id"] in summary and "SCL-BOG-001" in summary
        assert "4111" not in summary and "1234567" not in summary
    talk.say(YES)
    assert talk.called == ["procesar_pago"]
    assert talk.charges == [("SCL-BOG-001", "FL301", 155)]


@pytest.mark.parametrize("flatten", [None, as_lines, as_json, as_xml])
def test_a_summary_that_swallows_the_message_being_answered(flatten):
    talk = Talk()
    for text in (ASK, YES):
        talk.hear(text)
        summarise(talk, flatten, in_system=False)
        talk.finish()
    assert talk.charges == [("SCL-BOG-001", "FL305", 130)]


def test_redaction_spares_codes_and_ids():
    kept = "SCL-BOG-001 2026-06-17 Q-123456789012 R-a123456789 reserva AB123456 USD 130"
    assert redact(kept) == kept
    assert not any(c.isdigit() for c in redact(SECRETS + " 4111111111111111 passport: 123456789"))


def test_the_pricing_agent_works_from_the_analysts_words():
    analyst, pricer = Talk(ANALYST.tools), Talk(PRICER.tools)
    for text in (ASK, YES):
        findings = analyst.say(text).replace("{", "{{").replace("}", "}}")
        pricer.say(
            text, "Current Task: {}\n\nThis is the context you're working with:\n" + findings
        )
    assert pricer.charges == [("SCL-BOG-001", "FL305", 130)]


def test_an_agent_transfers_when_it_lacks_the_next_tool():
    talk = Talk([*PRICER.tools, "transfer_to_user", f"transfer_to_{ANALYST.name}"])
    talk.hear(ASK)
    assert [call.name for call in decide(talk.prompt()).calls] == ["transfer_to_policy_analyst"]
