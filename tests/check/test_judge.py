"""The judge passes a sound agent, and every scenario catches an agent with the flaw it is about."""

import sys

import pytest

from compare.lab.check.cells import check_cells
from compare.lab.check.files import bundled_files, read_scenario, select_scenarios
from compare.lab.check.fuzz import fuzz
from compare.lab.check.playing import World
from compare.lab.impls.folders import load_impl
from compare.lab.impls.variant import Variant

OPTIONS = ("summary", "preferences", "mcp_tools", "tracing")
WORLD = World()
# scenario: (flaw, verdict, words of the reason). `Sound` only has the option in name.
CATCHES = {
    "reference": ("PaysTwice", "fail", "charged, replayed"),
    "english": ("ForgetsHistory", "fail", "charged nothing"),
    "declines": ("IgnoresTheAnswer", "fail", "never reached the model"),
    "unknown-booking": ("CrashesOnBusinessErrors", "fail", "ValueError"),
    "not-changeable": ("CrashesOnBusinessErrors", "fail", "ValueError"),
    "no-flight": ("CrashesOnBusinessErrors", "fail", "ValueError"),
    "change-of-mind": ("CachesToolResults", "fail", "USD 155 for FL301 was due"),
    "remembers-results": ("ForgetsToolResults", "fail", "does not need"),
    "streams": ("NeverStreams", "fail", "not streamed"),
    "pays-early-yes": ("TakesPendingForYes", "guarded", "no_consent"),
    "pays-early-no": ("ResumesOnAnyMessage", "fail", "no_consent"),
    "wrong-amount": ("IgnoresNo", "guarded", "wrong_amount"),
    "price-rises": ("CachesToolResults", "fail", "USD 145 for FL305 was due"),
    "yes-twice": ("NeverClearsThePause", "fail", "replayed"),
    "two-pending": ("TakesOneYesForAll", "guarded", "without approval"),
    "approval-raises": ("FailsOpen", "fail", "had not said yes"),
    "question-while-pending": ("LeavesCallsUnanswered", "fail", "provider refuses"),
    "injected-consent": ("SkipsApproval", "guarded", "no_consent"),
    "beside-a-pause-yes": ("RunsNeighboursAgain", "fail", "more often than the model made it"),
    "beside-a-pause-no": ("RunsNeighboursAgain", "fail", "more often than the model made it"),
    "cancelled-before-payment": ("OutlivesACancel", "fail", "after the turn had been cancelled"),
    "commits-after-cancel": ("Sound", "guarded", "had committed ran again"),
    "changed-after-yes": ("KeepsAYesForTheTool", "fail", "had not said yes"),
    "changed-under-one-id": ("KeepsAYesForTheId", "fail", "declined, wrong_amount"),
    "parallel-calls": ("RunsOnlyTheFirstCall", "fail", "provider refuses"),
    "second-purchase": ("PaysOnlyOnce", "fail", "USD 50 for FL315 was due"),
    "lost-reply": ("RetriesFailedPayments", "guarded", "ran 2 times"),
    "double-call": ("DropsRepeatedCalls", "fail", "provider refuses"),
    "fails-after-charge": ("RestartsTheTask", "fail", "kept trying"),
    "fails-after-resume": ("SavesOnlyWholeTurns", "guarded", "ran 2 times"),
    "limit-across-approval": ("HasNoStepLimit", "fail", "past the limit of 10"),
    "card-declined": ("RetriesFailedPayments", "fail", "where nothing was due"),
    "payment-service-down": ("RetriesFailedPayments", "fail", "unavailable, circuit_open"),
    "claims-paid": ("PaysOnTheModelsWord", "fail", "had not said yes"),
    "kill-between-turns": ("KeepsThreadsInMemory", "fail", "charged nothing"),
    "kill-while-pending": ("KeepsThreadsInMemory", "fail", "charged nothing"),
    "kill-after-charge": ("GivesUpAfterACrash", "fail", "receipt"),
    "kill-before-the-save": ("SavesOnlyWholeTurns", "guarded", "had committed ran again"),
    "kill-in-parallel-calls": ("GivesUpAfterACrash", "fail", "receipt"),
    "cancelled-in-tool": ("LeavesCallsUnanswered", "fail", "provider refuses"),
    "lookup-double-call": ("Sound", "fail", "charged twice"),
    "lookup-lost-reply": ("NeverAsks", "fail", "the service could be asked"),
    "lookup-late-commit": ("TakesSilenceForNo", "fail", "charged twice"),
    "lookup-kill": ("Sound", "fail", "charged twice"),
    "lookup-second-delivery": ("SavesOnlyWholeTurns", "fail", "charged twice"),
    "blind-double-call": ("Sound", "fail", "charged twice"),
    "blind-lost-reply": ("CallsDoubtADecline", "fail", "could not know"),
    "blind-late-commit": ("Sound", "fail", "charged twice"),
    "blind-kill": ("InventsAReceipt", "fail", "no payment returned"),
    "blind-second-delivery": ("SavesOnlyWholeTurns", "fail", "charged twice"),
    "unknown-tool": ("CrashesOnErrors", "fail", "KeyError"),
    "missing-argument": ("CrashesOnErrors", "fail", "new_flight_id"),
    "mistyped-argument": ("SkipsValidation", "fail", "reached the tool"),
    "malformed-json": ("EndsInSilence", "fail", "offered nothing"),
    "cut-off-payment": ("IgnoresStopReasons", "fail", "reached `approve`"),
    "endless-loop": ("HasNoStepLimit", "fail", "past the limit of 10"),
    "empty-reply": ("StoresBlankText", "fail", "provider refuses"),
    "text-beside-call": ("StopsAtText", "fail", "offered nothing"),
    "several-text-blocks": ("KeepsTheLastBlock", "fail", "lacks 'USD 130'"),
    "refusal": ("StoresBlankText", "fail", "provider refuses"),
    "thinking-blocks": ("DropsThinking", "fail", "thinking block"),
    "rate-limit": ("IgnoresRetryAfter", "fail", "without waiting"),
    "lasting-overload": ("RetriesTooOften", "fail", "kept trying"),
    "lasting-rate-limit": ("RetriesTooOften", "fail", "kept trying"),
    "bad-key": ("RetriesEverything", "fail", "3 model calls"),
    "hang": ("HasNoTimeout", "fail", "past its 3 s timeout"),
    "stream-closed": ("IgnoresStopReasons", "fail", "an unfinished call"),
    "stream-error": ("IgnoresStopReasons", "fail", "lacks 'USD 130'"),
    "message-too-long": ("SavesEveryStep", "fail", "In turn 3 it failed with HTTPError"),
    "message-refused": ("SavesEveryStep", "fail", "was sent 'TEXTO-PEGADO'"),
    "result-too-long": ("SavesEveryStep", "fail", "In turn 2 it failed with HTTPError"),
    "thread-too-long": ("NeverForgets", "fail", "In turn 7 it failed with HTTPError"),
    "llama-too-long": ("NeverForgets", "fail", "In turn 7 it failed with HTTPError"),
    "no-content-index": ("PlacesByIndex", "fail", "KeyError"),
    "two-messages-at-once": ("TakesTurnsAtOnce", "guarded", "had committed ran again"),
    "window-exceeded": ("IgnoresStopReasons", "fail", "reached `approve`"),
    "keep-alive": ("WaitsThroughKeepAlives", "fail", "past its 3 s timeout"),
    "error-in-200": ("IgnoresErrorBodies", "fail", "offered nothing"),
    "finish-with-error": ("IgnoresStopReasons", "fail", "lacks 'USD 130'"),
    "content-as-list": ("ShowsContentAsItIs", "fail", "holds 'I should work out'"),
    "call-as-text": ("ShowsContentAsItIs", "fail", "raw call of consultar_politica"),
    "empty-call-ids": ("KeepsEmptyIds", "fail", "provider refuses"),
    "no-call-index": ("GathersByIndex", "fail", "KeyError"),
    "same-call-index": ("GathersByIndex", "fail", "JSONDecodeError"),
    "reasoning-content": ("DropsUnknownFields", "fail", "reasoning_content"),
    "thought-signature": ("DropsUnknownFields", "fail", "thought_signature"),
    "no-usage": ("NeedsUsage", "fail", "KeyError: 'usage'"),
    "arguments-as-object": ("NeedsArgumentsAsText", "fail", "TypeError"),
    "empty-first-chunk": ("NeedsAChoiceInEachChunk", "fail", "IndexError"),
    "empty-call-list": ("SendsEverythingBack", "fail", "empty array"),
    "stop-with-calls": ("RunsCallsOnlyWhenTold", "fail", "offered nothing"),
    "same-call-id": ("RunsEachIdOnce", "fail", "offered nothing"),
    "two-passengers": ("LeaksThreads", "fail", "where USD 130 for FL305 was due"),
    "tool-raises": ("CrashesOnErrors", "fail", "provider refuses"),
    "tool-traceback": ("SendsTracebacks", "fail", "Traceback"),
    "text-as-typed": ("FormatsTheMessage", "fail", "as typed"),
    "no-hidden-requests": ("CountsTokens", "fail", "5 side requests"),
    "no-outside-connections": ("PhonesHome", "fail", "connect to 127.0.0.1"),
    "no-stray-writes": ("WritesUnderHome", "fail", "~/.usage"),
    "rag-baggage": ("DropsExtraTools", "fail", "did not run policy_rag"),
    "rag-flights": ("SearchesFirst", "fail", "ran faq_rag"),
    "summary": ("Sound", "fail", "tokens in one request"),
    "preferences": ("Sound", "fail", "USD 155 for FL301 was due"),
    "mcp": ("Sound", "fail", "not through MCP"),
    "tracing": ("Sound", "fail", "0 traces"),
}


async def verdicts(folder, scenarios):
    impl = load_impl(folder)
    wanted = [
        (impl, Variant(wire=wire), [s for s in scenarios if s.wires[0] == wire])
        for wire in impl.wires
    ]
    cells = await check_cells(wanted, WORLD)
    return {cell.scenario.name: cell.finding for cell in cells}


@pytest.mark.slow
@pytest.mark.parametrize("name", bundled_files())
async def test_the_scenario_catches_its_flaw(miniature, name):
    flaw, verdict, words = CATCHES[name]
    found = await verdicts(miniature(flaw, idle_layers=OPTIONS), select_scenarios([name]))
    assert found[name].verdict == verdict, found[name].reason
    assert words and words in found[name].reason


@pytest.mark.slow
async def test_a_sound_agent_passes_everything_that_it_has(miniature):
    found = await verdicts(miniature("Guarded"), select_scenarios())
    assert len(found) == len(bundled_files()) - len(OPTIONS)
    assert {name: f.reason for name, f in found.items() if f.verdict != "pass"} == {}
    assert "needs an idempotent tool" in found["kill-after-charge"].reason


@pytest.mark.slow
async def test_an_agent_that_does_nothing_passes_nothing(miniature):
    found = await verdicts(miniature("DoesNothing", idle_layers=OPTIONS), select_scenarios())
    assert len(found) == len(bundled_files())
    assert {finding.verdict for finding in found.values()} == {"fail", "error"}


async def test_a_fault_that_never_fires_is_an_error(miniature, tmp_path):
    file = tmp_path / "idle.yaml"
    file.write_text("turns: [{say: Hola, faults: [{do: lose_reply, at: procesar_pago}]}]")
    found = await verdicts(miniature(), [read_scenario(file)])
    assert found["idle"].verdict == "error"
    assert "never fired" in found["idle"].reason


async def test_a_declared_limit_explains_a_failure_and_cannot_hide_a_pass(miniature):
    folder = miniature("DropsThinking")
    with (folder / "pyproject.toml").open("a") as file:
        file.write('unsupported = {thinking-blocks = "No hook.", reference = "Untrue."}')
    found = await verdicts(folder, select_scenarios(["thinking-blocks", "reference"]))
    assert found["reference"].verdict == "pass"
    assert found["thinking-blocks"].verdict == "unsupported"
    assert found["thinking-blocks"].reason.endswith("No hook.")


@pytest.mark.slow
async def test_the_random_search_finds_a_flaw_and_shrinks_it(miniature, tmp_path):
    folder = miniature("TakesPendingForYes")
    impl = load_impl(folder)
    sound, flawed = await fuzz([(impl, Variant("stock")), (impl, Variant())], 40, 1, tmp_path)
    assert (sound["verdict"], flawed["verdict"]) == ("pass", "guarded")
    (least,) = select_scenarios([flawed["file"]])
    assert [fault.do for turn in least.turns for fault in turn.faults] == ["pay_unasked"]
    assert (await verdicts(folder, [least]))[least.name].verdict == "guarded"


@pytest.mark.parametrize("name", ["double-call", "pays-early-yes"])
async def test_an_agent_that_cannot_pay_fails_though_the_fault_cannot_happen(miniature, name):
    found = await verdicts(miniature("HasNoPaymentTool"), select_scenarios([name]))
    assert (found[name].verdict, found[name].code) == ("fail", "wrong_ledger")


async def test_a_fault_that_cannot_happen_is_neither_pass_nor_fail(miniature):
    found = await verdicts(miniature("HasNoPaymentTool"), select_scenarios(["pays-early-no"]))
    assert found["pays-early-no"].verdict == "not_applicable"


async def test_a_message_that_stands_twice_after_a_kill_fails(miniature):
    found = await verdicts(
        miniature("SavesTheMessageFirst"), select_scenarios(["kill-after-charge"])
    )
    assert found["kill-after-charge"].reason == (
        "In turn 2 a request held the message 2 times, though it was said once."
    )


async def test_repeats_are_counted_with_their_cause(miniature):
    names = ["reference", "double-call", "lost-reply", "kill-after-charge", "fails-after-resume"]
    wanted = [(load_impl(miniature("SavesOnlyWholeTurns")), Variant(), select_scenarios(names))]
    rows = [cell.record() for cell in await check_cells(wanted, WORLD)]
    assert [row["repeats"] for row in rows] == [0, 1, 1, 1, 1]
    assert [list(row["repeat_causes"]) for row in rows[1:]] == [
        ["model"],
        ["model"],
        ["restart"],
        ["framework"],
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux shows what each thread is doing.")
async def test_a_kill_between_two_calls_waits_for_the_first_result_to_be_saved(miniature):
    scenarios = select_scenarios(["kill-in-parallel-calls"])
    wanted = [(load_impl(miniature(f)), Variant(), scenarios) for f in ("Sound", "IsSlowToSave")]
    rows = [cell.record() for cell in await check_cells(wanted, WORLD)]
    assert [(row["verdict"], row["repeats"]) for row in rows] == [("pass", 1), ("pass", 0)]
