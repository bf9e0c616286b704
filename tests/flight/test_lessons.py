"""Each standalone script with a yes, with a no and with a model that never stops."""

import pytest

from compare.lab.impls.scaffold import standalone_script
from tests.flight.playing import Run, play
from tests.flight.trials import PAID, PAY, always

DECLINED = (
    "asked 1, charged 0, "
    "You did not allow the payment, so nothing was charged. You are still on CM101."
)


@pytest.mark.slow
def test_a_script_pays_after_a_yes_says_so_after_a_no_and_stops_a_loop(impl, tmp_path):
    script = standalone_script(impl).read_text()
    runs = [Run(script, typed=typed) for typed in ("y\n", "n\ny\ny\n", "")]
    *answered, endless = play(impl, [*runs, Run(script, always("loop", at=PAY))], tmp_path)
    assert [outcome.summary for outcome in answered] == [PAID, DECLINED, DECLINED]
    assert endless.strikes in (9, 10), endless  # Some frameworks offer no tools in the last call.
    assert endless.summary.startswith("asked 0, charged 0, ")
    assert "R-1" not in endless.summary
