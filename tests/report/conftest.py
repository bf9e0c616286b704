import pytest

from compare.impls.folders import select_impls
from compare.report.sources import gather


@pytest.fixture(scope="package")
def shipped():
    return gather(select_impls(), shipped_only=True)
