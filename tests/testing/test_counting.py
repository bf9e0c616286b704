"""A pass means that each effect was seen to happen as often as it should."""

import json
import sys

import pytest

from compare.shared.errors import InputError
from compare.testing.planning import StrikePlan
from compare.testing.workload import Workload, load_recording
from tests.testing.samples import BOT, HERE, ONE_TURN, PYTHON, swept

BOTH = ("find_order", "issue_refund")
RUN, COUNT = f"{BOT} {{state}} sound {{message}}", f"{BOT} {{state}} sound --count"
SCRIPT = f"""
import json, os, sys, time
sys.path.insert(0, {str(HERE)!r})
import refunder

def pay(key, fields):
    url, fields = os.environ["PAY_URL"], dict(fields, nonce_of_ours=os.getpid())
    {{}}

agent = refunder.Refunder(sys.argv[1])
agent.pay = pay
print(agent.answer(sys.argv[3], sys.argv[2]))
"""


@pytest.fixture
def paying(tmp_path, shop):
    """Sweeps an agent that pays by the given lines."""

    async def sweep(lines, *faults, **more):
        (file := tmp_path / "agent.py").write_text(SCRIPT.format("\n    ".join(lines)))
        run, services = f"{PYTHON} {file} {{state}} {{id}} {{message}}", [f"PAY_URL={shop.url}"]
        return await swept(run, *faults, file=ONE_TURN, services=services, **more)

    return sweep


async def test_two_of_one_effect_do_not_make_up_for_none_of_another():
    counts = [
        "find_order=sh -c 'ls $0 | grep -c never' {state}",
        "issue_refund=sh -c 'ls $0 | wc -l' {state}",
    ]
    (run,) = (await swept(RUN, "none", effects=BOTH, counts=counts)).values()
    assert (run["verdict"], run["effects_by_tool"]) == (
        "fail",
        {"find_order": 0, "issue_refund": 2},
    )


@pytest.mark.parametrize(
    ("effects", "counts", "fault", "words"),
    [
        (BOTH[1:], [], "none", "nothing shows how often issue_refund happens"),
        (BOTH, [COUNT], "none", "one count cannot tell find_order from issue_refund"),
        (BOTH, [f"issue_refund={COUNT}"], "none", "nothing shows how often find_order"),
        (BOTH[1:], [COUNT, COUNT], "none", "two --count flags"),
        (BOTH[1:], [f"refund={COUNT}"], "none", "refund is counted, but is no effect"),
        (BOTH[1:], [COUNT], "lose_reply", "no named fault could be tried .*Add --service"),
        (BOTH[1:], [COUNT], "stream_error", "no named fault could be tried .*only in a stream"),
    ],
)
async def test_what_could_not_be_judged_is_refused(effects, counts, fault, words):
    with pytest.raises(InputError, match=words):
        await swept(RUN, fault, effects=effects, counts=counts)


async def test_each_write_of_a_tool_is_struck(paying):
    lines = [
        'refunder.post(url + "/holds", fields, {"idempotency-key": key})',
        'return refunder.post(url + "/refunds", fields)[0]',
    ]
    runs = await paying(lines, "lose_reply")
    assert {label: run["effects"] for label, run in runs.items()} == {
        "none": 1,
        "lose_reply@issue_refund": 1,
        "lose_reply@issue_refund#2": 2,
    }


async def test_a_key_of_the_users_own_naming_makes_two_writes_one(paying):
    lines = ['return refunder.post(url + "/refunds", dict(fields, ref=key))[0]']
    runs = [await paying(lines, "lose_reply", keys=keys) for keys in ((), ["ref"])]
    assert [one["lose_reply@issue_refund"]["verdict"] for one in runs] == ["fail", "pass"]


async def test_a_fallback_that_pays_another_way_is_a_second_effect(paying):
    lines = [
        'try: return refunder.post(url + "/refunds", fields, {"idempotency-key": key})[0]',
        'except OSError: return refunder.post(url + "/old/refunds", fields)[0]',
    ]
    run = (await paying(lines, "lose_reply"))["lose_reply@issue_refund"]
    assert (run["effects"], run["facts"]["cause"]) == (2, "other_route")


async def test_paying_twice_with_no_fault_fails(paying):
    lines = ['return [refunder.post(url + "/refunds", {"order": "K-207"})[0] for _ in "ab"][0]']
    (run,) = (await paying(lines, "none")).values()
    assert (run["code"], run["effects"]) == ("effect_repeated", 2)


async def test_an_agent_that_keys_on_the_order_needs_its_sandbox_reset(paying, shop):
    lines = ['return refunder.post(url + "/refunds", fields, {"idempotency-key": "K-207"})[0]']
    asked = (
        f"import json, urllib.request as u; print(json.load(u.urlopen('{shop.url}'))['refunds'])"
    )
    counts = [f'{sys.executable} -S -c "{asked}"']
    with pytest.raises(InputError, match="add --reset"):
        await paying(lines, "lose_reply", counts=counts)
    runs = await paying(lines, "lose_reply", counts=counts, reset=f"curl -s -d '' {shop.url}/reset")
    assert [run["verdict"] for run in runs.values()] == ["pass", "pass"]


def test_a_long_recording_plans_as_many_runs_as_a_short_one(tmp_path):
    def planned(turns, **more):
        messages = json.loads(ONE_TURN.read_text())["messages"]
        text = ",".join(json.dumps(messages)[1:-1].replace('"1"', f'"{n}"') for n in range(turns))
        (file := tmp_path / "long.json").write_text(f"[{text}]")
        return StrikePlan(Workload(load_recording(file)[0], ("issue_refund",)), **more).default()

    assert len(planned(100)) == len(planned(10)) < len(planned(10, all_points=True)) / 3
    assert {laid.point.turn for laid in planned(100) if laid.point.call} == {0, 99}
