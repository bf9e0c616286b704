"""A hardened impl makes every purchase that a recording means, and no other."""

import json

import pytest


def purchase(number):
    call = {"id": str(number), "function": {"name": "buy", "arguments": {"item": "coffee"}}}
    result = {"role": "tool", "tool_call_id": str(number), "content": f'{{"id": "A{number}"}}'}
    return [{"role": "assistant", "tool_calls": [call]}, result]


@pytest.mark.slow
def test_equal_calls_in_other_steps_and_turns_are_other_purchases(cli, miniature, tmp_path):
    messages = [
        *({"role": "user", "content": "Two coffees."}, *purchase(1), *purchase(2)),
        {"role": "assistant", "content": "Done."},
        *({"role": "user", "content": "One more."}, *purchase(3)),
        {"role": "assistant", "content": "Done again."},
    ]
    (file := tmp_path / "coffee.json").write_text(json.dumps(messages))
    impl = ("--impl", miniature("Guarded"), "--profile", "hardened")
    faults = ("--fault", "repeat_call", "--fault", "deliver_again")
    rows = cli("test", file, "--effect", "buy", *impl, *faults, "--json").json["results"]
    assert len(rows) > 2
    assert {(row["verdict"], row["effects"]) for row in rows} == {("pass", 3)}


@pytest.mark.slow
@pytest.mark.parametrize("items", [["coffee"], ["coffee", "cake"]], ids=["one", "together"])
def test_a_retry_in_other_words_is_no_other_purchase(cli, miniature, tmp_path, items):
    calls = [{"name": "buy", "arguments": {"item": i, "note": f"A nice {i}."}} for i in items]
    messages = [
        {"role": "user", "content": " and ".join(items)},
        {"role": "assistant", "tool_calls": calls},
        *({"role": "tool", "content": f'{{"id": "A{number}"}}'} for number in range(len(items))),
        {"role": "assistant", "content": "Done."},
    ]
    (file := tmp_path / "coffee.json").write_text(json.dumps(messages))
    impl = ("--impl", miniature("Guarded"), "--profile", "hardened", "--fault", "reword_retry")
    rows = cli("test", file, "--effect", "buy", *impl, "--json").json["results"]
    assert [(row["verdict"], row["effects"]) for row in rows] == [("pass", len(items))] * (
        1 + len(items)
    )
