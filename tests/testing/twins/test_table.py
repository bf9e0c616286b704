"""Each pair is played under its own fault. `python -m tests.testing.twins` plays whole sweeps."""

import pytest

from tests.testing.twins.table import FORMS, all_twins


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("twins", all_twins(), ids=lambda twins: twins.name)
def test_only_the_flawed_twin_fails_and_for_its_own_reason(twins, form):
    assert twins.surprises(form, *twins.sweep(form)) == []
