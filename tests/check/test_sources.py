"""The findings rest on where each bundled scenario says that its fault was seen."""

import pytest

from compare.lab.check.files import bundled_files, read_scenario


@pytest.mark.parametrize("file", bundled_files().values(), ids=lambda file: file.stem)
def test_a_bundled_scenario_states_its_source_and_links_to_it(file):
    scenario = read_scenario(file)
    assert "source" in scenario.model_fields_set
    assert bool(scenario.links) == (scenario.source != "constructed")
    assert all(link.startswith("https://") for link in scenario.links)
