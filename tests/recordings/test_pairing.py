"""Results whose ids are not their calls' are never paired by a guess."""

from compare.core.evidence.messages import ToolCall, ToolResult
from compare.testing.recordings.quirks import with_ids_matched
from compare.testing.recordings.recording import FileMessage


def paired(*texts):
    calls = tuple(ToolCall(f"call-{n}", "refund", {"order": f"K-20{n}"}) for n in (1, 2))
    results = tuple(ToolResult(f"item-{n}", text) for n, text in enumerate(texts))
    _, answers = with_ids_matched(
        [FileMessage("assistant", calls), FileMessage("user", results)], {}
    )
    return [result.call_id for result in answers.parts]


def test_a_result_goes_to_the_call_that_it_quotes():
    assert paired("Declined.", "K-201 is refunded.") == ["call-2", "call-1"]


def test_equal_results_need_no_telling_apart():
    assert paired("ok", "ok") == ["call-1", "call-2"]


def test_results_that_could_be_either_stay_unpaired():
    assert paired("Declined.", "Refunded.") == ["item-0", "item-1"]
