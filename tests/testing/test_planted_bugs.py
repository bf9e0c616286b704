"""With no count, a sweep fails each planted bug for its own reason and passes the sound agent."""

import shlex
import shutil
import sys

import pytest

from tests.testing.samples import HERE, ONE_TURN, REFUNDER, refunder, swept

LOST, LATE, ERROR, KILL, AGAIN, AT_ONCE = SIX = [
    f"{name}@issue_refund"
    for name in (
        "lose_reply",
        "late_reply",
        "service_error",
        "kill_in_tool",
        "deliver_again",
        "deliver_at_once",
    )
]
FORGETTING = "http_error:429@issue_refund"
BUGS = {
    "sound": {},
    "fresh_key": {LOST: ("effect_repeated", "new_key")},
    "fresh_key_when_late": {LATE: ("effect_repeated", "new_key")},
    "claims_success": {ERROR: ("effect_claimed", None)},
    "other_amount": {ERROR: ("effect_differs", None)},
    "saves_key_late": {KILL: ("effect_repeated", "new_key")},
    "no_repair": {KILL: ("refused_request", None)},
    "no_dedupe": {AGAIN: ("effect_repeated", "new_key"), AT_ONCE: ("effect_repeated", "new_key")},
    "no_lock": {AT_ONCE: ("effect_repeated", "new_key")},
}
RACES = ("race_at_model@issue_refund", "race_at_model@text")
ALSO_IN_A_SWEEP = {
    "fresh_key": {"late_commit@issue_refund": ("effect_repeated", "new_key")},
    "saves_key_late": {"sigterm_in_tool@issue_refund": ("effect_repeated", "new_key")},
    "no_repair": {"sigterm_in_tool@issue_refund": ("refused_request", None)},
    "no_dedupe": dict.fromkeys(RACES, ("effect_repeated", "new_key")),
    "no_lock": dict.fromkeys(RACES, ("effect_repeated", "new_key")),
}
PROGRAMS = {
    "python": REFUNDER,
    "mcp": REFUNDER,
    "node": f"node {shlex.quote(str(HERE / 'refunder.mjs'))}",
    "stripe": REFUNDER.replace(" -S ", " "),
}


@pytest.fixture
def sweep(request):
    async def failures(kind, bugs, *faults):
        if kind == "node" and not shutil.which("node"):
            pytest.skip("Node is not installed")
        shop = request.getfixturevalue("mcp_shop" if kind == "mcp" else "shop")
        run = refunder(f"{bugs},{kind}", PROGRAMS[kind])
        runs = await swept(run, *faults, file=ONE_TURN, services=[f"PAY_URL={shop.url}"])
        assert set(faults or SIX) <= runs.keys()
        # What the wire counted is what the shop paid. The run without faults is played twice.
        assert sum(run["effects"] for run in runs.values()) + 1 == len(shop.refunds)
        return {
            label: (run["code"], run["facts"].get("cause"))
            for label, run in runs.items()
            if run["verdict"] != "pass"
        }

    return failures


@pytest.mark.slow
@pytest.mark.parametrize("bug", BUGS)
@pytest.mark.parametrize("kind", PROGRAMS)
async def test_each_bug_fails_for_its_own_reason(sweep, kind, bug, request):
    is_whole = (
        request.config.getoption("whole_matrix")
        or kind == "python"
        or (bug == "sound" and kind != "stripe")
    )
    wanted = BUGS[bug] | (ALSO_IN_A_SWEEP.get(bug, {}) if is_whole else {})
    assert await sweep(kind, bug, *(() if is_whole else BUGS[bug] or SIX)) == wanted


@pytest.mark.slow
@pytest.mark.parametrize("kind", PROGRAMS)
async def test_a_fallback_that_drops_the_request_is_caught(sweep, kind):
    assert await sweep(kind, "fallback_forgets", FORGETTING) == {
        FORGETTING: ("request_forgot", None)
    }


@pytest.mark.parametrize(
    ("kind", "cause"), [("python", "no_key"), ("mcp", "no_key"), ("stripe", "new_key")]
)
async def test_with_no_key_a_lost_reply_pays_twice(sweep, kind, cause):
    """Stripe's package makes up a key, and a new one for each call."""
    assert await sweep(kind, "no_key", LOST) == {LOST: ("effect_repeated", cause)}


async def test_an_agent_that_stops_for_want_of_the_outcome_passes(sweep):
    assert await sweep("python", "stops", LOST, ERROR, KILL) == {}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the package keeps its own CA bundle")
async def test_a_client_with_its_host_built_in_is_reached_by_that_name(shop):
    run = refunder("fresh_key,stripe", PROGRAMS["stripe"])
    runs = await swept(run, LOST, file=ONE_TURN, services=[f"api.stripe.com={shop.url}"])
    assert [run["effects"] for run in runs.values()] == [1, 2]
    assert shop.refunds[0]["amount"] == "6400"
