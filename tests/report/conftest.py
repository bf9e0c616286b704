import pytest

from compare.lab.impls.folders import select_impls
from compare.lab.report.sources import gather


@pytest.fixture(scope="package")
def shipped():
    return gather(select_impls(), shipped_only=True)
