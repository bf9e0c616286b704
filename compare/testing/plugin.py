"""The pytest plugin. Every suite loads this file, so all else is imported when a test asks for it.

@pytest.mark.compare("refund.json", effects=["issue_refund"])
def test_it_refunds_once(compare_model):
    bot = Bot()
    compare_model.play(bot.answer)
    assert bot.refunds == 1
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from compare.testing.scripted_model import ScriptedModel

_USAGE = "compare(recording, effects=(), faults=(), conversation=1)"


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{_USAGE}: what the fixture compare_model plays")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    marker = metafunc.definition.get_closest_marker("compare")
    if marker and "compare_model" in metafunc.fixturenames:
        from compare.testing.scripted_model import planned_models
        from shared.errors import InputError

        try:
            models = planned_models(metafunc.definition.path.parent, *marker.args, **marker.kwargs)
        except InputError as error:
            raise pytest.fail.Exception(f"compare: {error}", pytrace=False) from None
        metafunc.parametrize("compare_model", models.values(), ids=list(models), indirect=True)


@pytest.fixture
def compare_model(
    request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch
) -> Iterator["ScriptedModel"]:
    """A stand-in model that plays the marked recording. The test runs once for each fault."""
    if not hasattr(request, "param"):
        pytest.fail(f"compare_model needs a recording; add @pytest.mark.{_USAGE}", pytrace=False)
    with request.param() as model:
        for name, value in model.environment.items():
            monkeypatch.setenv(name, value)
        yield model
